//! Fused filters of each arity and width, for the tests of `fused!`.
#![forbid(unsafe_code)]

use selvedge_kernel::{bf16, f16, fused, map, math};

fused! {
    /// The longest groups, with both defaults.
    pub fn bytes(grey: u8) -> u8 {}

    /// Groups of bytes that are short enough to be moved at the edges, from two images.
    pub fn masked(grey: u8, mask: i8) -> i16 {
        prologue -> u8 {
            grey ^ mask as u8
        }
        epilogue(sum: f32) -> f32 {
            sum - f32::from(mask)
        }
    }

    /// Planes that may not be finite.
    pub fn singles(height: f32) -> f32 {}

    /// Pixels of two bytes a channel, with both defaults.
    pub fn words(pair: [u16; 2]) -> [f16; 2] {}

    /// Pixels that straddle words.
    pub fn colours([r, g, b]: [u8; 3]) -> [u8; 3] {
        epilogue(sums: [f32; 3]) {
            [sums[0] + b as f32, sums[1] + g as f32, sums[2] + r as f32].map(math::cast)
        }
    }

    /// The most inputs and outputs, of every width.
    pub fn everything(a: [u8; 2], b: i16, [c]: [f64; 1], d: bf16; gain: f32, offset: i8) -> ([f32; 2], i32, [i8; 3], f64) {
        prologue -> [i32; 2] {
            [i32::from(a[0]) * i32::from(b) + i32::from(offset), (a[1] as f32 + c as f32 - d.to_f32()) as i32]
        }
        epilogue(first: [f32; 2], second: [f32; 2]) {
            let difference = (first[1] - second[0]) as i32;
            ([first[0] * gain, second[1]], difference, [a[1] as i8, b as i8, offset], c + f64::from(second[0]))
        }
    }
}

map! {
    /// The unsharp mask's epilogue, as a step of its own.
    pub fn sharpen(pixel: u8, blurred: f32; amount: f32, threshold: f32) -> f32 {
        let detail = pixel as f32 - blurred;
        pixel as f32 + if detail.abs() < threshold { 0.0 } else { amount * detail }
    }

    /// A prologue, likewise.
    pub fn product(a: u8, b: u8) -> f32 {
        a as f32 * b as f32
    }
}
