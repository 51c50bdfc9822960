//! A safe closure and a whole kernel. This crate is compiled twice: to PTX, and for the emulator.
#![no_std]

pub mod count;

selvedge_kernel::map! {
    /// The length of a gradient, times a gain, rounded and saturated to a byte.
    pub fn magnitude(x: i16, y: i16; gain: f32) -> u8 {
        let (x, y) = (x as f32, y as f32);
        selvedge_kernel::math::cast(gain * (x * x + y * y).sqrt())
    }
}

selvedge_kernel::kernels! {
    /// Adds the count of each value among some bytes to 256 bins.
    histogram(count::Params) threads (count::THREADS) blocks 4 => count::run;
}
