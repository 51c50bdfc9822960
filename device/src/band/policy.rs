//! The family's tuning constants, and where each comes from.

use selvedge_kernel::WARP;

/// Warps in a block. A rule of thumb.
pub const WARPS: u32 = 4;
/// The threads in a block.
pub const THREADS: u32 = WARPS * WARP;
/// About the bytes of shared memory for the input of a chunk, of 8-bit and of 16-bit pixels. Measured.
pub const CHUNK_BYTES: [u32; 2] = [13 << 10, 16 << 10];

/// The most column taps of a rolling kernel. Past it, the tensor cores apply them sooner.
pub const MAX_ROLLING_HEIGHT: usize = 9;

/// The output rows whose sums a warp of a matrix kernel holds at once. The limit is the registers:
/// each row has three sets of sums, and a row of pixels.
pub const MATRIX_ROWS: usize = 4;

/// What it costs to start a strip, in rows. A rule of thumb.
pub const STRIP_START_ROWS: u32 = 8;
/// A long strip has the root of this, times the rows that starting it costs, times the rows for each
/// block that the device runs at once. Measured: from 3 to 28 the time changes by up to 7%.
pub const STRIP_BALANCE: f64 = 7.0;
/// The most rows that the planner aims at for a strip. A rule of thumb.
pub const MAX_STRIP_ROWS: f64 = 2048.0;
/// How many times the strips of two units, and those of one, would fill the device. Measured.
pub const TAPER_WAVES: [f64; 2] = [0.5, 1.0];
/// What the same work costs more on a multiprocessor that has one block fewer. A rule of thumb.
pub const FEWER_BLOCKS_COST: f64 = 1.12;

/// The most shared memory for a block. Any more leaves a multiprocessor just one, or fits only some cards.
pub const MAX_SHARED_BYTES: u32 = 99 << 10;

/// The fewest taps for an `f32` output, in which every rounding shows. The promised error grows with
/// the taps, and under this it leaves the halves too little room.
pub const LEAST_TAPS_TO_F32: u32 = 49;

/// The most products that a sum of so many taps may go through. Each loses about a quarter of
/// `f32::EPSILON` of it, and together they may use half of the promised error.
#[cfg(not(target_arch = "nvptx64"))]
pub fn max_roundings(taps: u32) -> u32 {
    (2.0 * (2.0 + f64::from(taps).sqrt())) as u32
}

// The planner's costs, which are a scheduler's clocks for 128 outputs.

/// Of a matrix product. On an H100 it adds to those of other instructions, and is measured. Cards
/// for graphics have a quarter or half of that rate, by their data sheets.
pub fn product_clocks(compute_capability: (u32, u32)) -> f64 {
    if matches!(compute_capability, (8, 0) | (9 | 10, _)) { 8.0 } else { 24.0 }
}

/// Of loading, rounding and storing. Measured.
pub const STRIP_INSTRUCTIONS: u32 = 30;
/// What an idle warp costs, as a share of a busy one. A rule of thumb.
pub const IDLE_WARP_COST: f64 = 0.5;

/// Of the `filter` family's kernels, for so many multiply-adds an output. Measured on an H100.
pub fn multiply_add_clocks(terms: u32) -> f64 {
    110.0 + 5.0 * f64::from(terms)
}
