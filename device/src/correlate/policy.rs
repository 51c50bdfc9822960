//! The family's tuning constants, and where each comes from.

/// The threads in a block. A rule of thumb.
pub const THREADS: u32 = 128;

/// The *slots*, or instructions of one thread, that a card issues while it moves a byte. Measured on an H100.
pub const SLOTS_PER_BYTE: f64 = 9.7;

/// How many times slower than several launches one may seem, and still be taken, since it needs no
/// scratch. A rule of thumb.
pub const STEPS_MARGIN: f64 = 1.2;

/// The slots of an element in the kernels for boxes, and in those for transforms. Rough measurements.
pub const BOX_SLOTS: f64 = 40.0;
/// See [`BOX_SLOTS`].
pub const FOURIER_SLOTS: f64 = 400.0;

/// The slots of an element in the other kernels for one set of taps. Pixels of fewer than four `bytes` go
/// to the tensor cores. Rough measurements.
pub fn job_slots([height, width]: [usize; 2], is_separable: bool, bytes: usize) -> f64 {
    let products = if is_separable { height + width } else { height * width };
    products as f64 * [0.25, 0.4, 1.0, 1.0][(bytes - 1) % 4]
}
