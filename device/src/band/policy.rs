//! The family's tuning constants, and where each comes from.

use selvedge_kernel::WARP;

/// Warps in a block. A rule of thumb.
pub const WARPS: u32 = 4;
/// The threads in a block.
pub const THREADS: u32 = WARPS * WARP;
/// The bytes of input that a block takes between two barriers, less halos. Measured.
pub const CHUNK_BYTES: u32 = 12 << 10;

/// The most column taps of a rolling kernel. Past it, the tensor cores apply them sooner.
pub const MAX_ROLLING_HEIGHT: usize = 17;

/// The output rows whose sums a warp of a matrix kernel holds at once. The limit is the registers:
/// each row has three sets of sums, and a row of pixels.
pub const MATRIX_ROWS: usize = 4;

/// What it costs to start a strip, in rows. A rule of thumb.
pub const STRIP_START_ROWS: u32 = 6;
/// The least and the most rows that the planner aims at for a strip. Rules of thumb.
pub const STRIP_ROWS: [f64; 2] = [16.0, 2048.0];
