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
/// The rows of an unrolled kernel's tile in a large batch of narrow images, where most tiles pay for
/// an edge. On an H100, 5x5 taps on images of 224x224 take 178 µs with 64 rows, 169 with 96, and 189
/// with 112, which leave room for a block fewer.
pub const NARROW_TILE_ROWS: u32 = 3 * MIN_TILE_ROWS;
/// The most tiles across such an image. Three gained as much as one.
pub const NARROW_TILES_ACROSS: u64 = 3;
/// The fewest of those tiles for each multiprocessor. A rule of thumb: with fewer, its last is a
/// large part of its work.
pub const NARROW_TILES_EACH: u64 = 16;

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
/// The most steps of the column pass in shared memory at once. The limit is 8, for the same reason.
/// The margin is a rule of thumb, which keeps the tile near the others' size.
pub const COLUMN_PANEL_STEPS: u32 = 6;

/// Cycles that a warp tile takes, by which the planner chooses between the direct kernel, the
/// separable one and two passes. Only their ratios matter. They are fitted to an H100's times on 16
/// million elements, for factors of 9 to 63 taps, and are within a tenth or so of those.
pub mod cycles {
    /// Direct: a step, which is one product for each row.
    pub const STEP: usize = 15;
    /// Direct: setting out on a digit of a patch.
    pub const PATCH: usize = 12;
    /// Separable: a term of the row pass, over a warp tile's height of input.
    pub const ROW_TERM: usize = 32;
    /// Separable: the column pass over those rows, which is 256 multiply-adds a lane.
    pub const COLUMN_PASS: usize = 128;
    /// Direct and two passes: dividing 64-bit sums.
    pub const DIVISION_64: usize = 300;
    /// Two passes: setting out on the column pass.
    pub const COLUMNS: usize = 350;
    /// Two passes: a digit of a step of the column pass.
    pub const COLUMN_STEP: usize = 25;
    /// Two passes: writing a plane, and reading it.
    pub const PLANE: usize = 170;
    /// Loading, dividing and storing, which count only against the band kernels. This and the next
    /// two are fitted to an H200's times for OpenCV's Gaussians of 3 to 9 taps.
    pub const TILE: usize = 165;
    /// The same in an unrolled kernel.
    pub const UNROLLED_TILE: usize = 87;
    /// The cycles in a unit of the band kernels' costs, which is a scheduler's clock for 128 outputs.
    pub const PER_CLOCK: f64 = 3.0;
}

/// The longest factor of a float filter that these kernels take over, when its taps are exact. Past
/// this and [`MAX_DYADIC_SIDE`], the float kernels are as fast.
pub const MAX_DYADIC_FACTOR: usize = 9;
/// The longest side of such a filter's matrix.
pub const MAX_DYADIC_SIDE: usize = 31;
