//! The family's tuning constants, and where each comes from. Those of the registers are the counts of
//! `blocks` in `kernels.rs`.

use selvedge_kernel::WARP;

/// Warps in a block. A rule of thumb: blocks are small so that several share a multiprocessor, which
/// is what overlaps their loads with their arithmetic.
pub const WARPS: u32 = 4;
/// Threads in a block.
pub const THREADS: u32 = WARPS * WARP;

/// The rows of a warp tile. A rule of thumb: each takes four registers of a lane, or eight with
/// 64-bit sums.
pub const WARP_TILE_ROWS: usize = 8;
/// Warp tiles side by side in a tile, with 32-bit sums. Tiles twice as wide were timed, and gained
/// little on some filters and lost on others.
pub const WARP_TILES_ACROSS: u32 = 2;
/// The rows of a tile that has one row of warp tiles for each warp.
pub const MIN_TILE_ROWS: u32 = WARPS * WARP_TILE_ROWS as u32;
/// The rows of a tile with 32-bit sums, where the card has the shared memory. Tiles of 32, 96 and 128
/// rows were timed, and gained little on some filters and lost on others.
pub const TILE_ROWS: u32 = 2 * MIN_TILE_ROWS;

/// The most steps in a term, which covers 9 rows of taps. Each count has its own straight-line code,
/// so more would lengthen the PTX.
pub const MAX_STEPS: usize = 5;

/// The largest input tile, at its least height, for which the taps stay in one panel. A rule of
/// thumb, which leaves room for several blocks on a multiprocessor.
pub const MAX_SINGLE_PANEL_BYTES: usize = 40 << 10;
/// The most rows of taps in one of several panels. A rule of thumb. With [`PANEL_BYTES`] it keeps the
/// input tile under [`MAX_SINGLE_PANEL_BYTES`].
pub const PANEL_ROWS: usize = 64;
/// The most bytes of an image row under one of several panels. The limit is 256, since a row's sum of
/// that many taps must fit in an `i32`. The margin below it is a rule of thumb.
pub const PANEL_BYTES: usize = 216;

/// Cycles that a warp tile takes, by which the planner chooses between the direct and the separable
/// kernel. They are rough estimates, of which only the ratios matter, and no timing of them is
/// recorded. `./dev bench --cliffs` would show a choice that is far wrong.
pub mod cycles {
    /// Direct: a step, which is one product for each row.
    pub const STEP: usize = 15;
    /// Direct: setting out on a digit of a patch.
    pub const PATCH: usize = 12;
    /// Separable: a term of the row pass, over a warp tile's height of input.
    pub const ROW_TERM: usize = 32;
    /// Separable: the column pass over those rows, which is 256 multiply-adds a lane.
    pub const COLUMN_PASS: usize = 128;
    /// Separable: the same with 64-bit sums.
    pub const COLUMN_PASS_64: usize = 320;
}

/// The longest factor of a float filter that these kernels take over, when its taps are exact. Past
/// this and [`MAX_DYADIC_SIDE`], the float kernels are as fast, or the sums would need 64 bits, whose
/// division cannot round to the nearest.
pub const MAX_DYADIC_FACTOR: usize = 9;
/// The longest side of such a filter's matrix.
pub const MAX_DYADIC_SIDE: usize = 31;
