//! The shapes of the sums that a warp holds.

use super::policy::MATRIX_ROWS;
use selvedge_kernel::mma::FragmentC;

/// The outputs of a band, in `matrix.rs` and `rolling.rs`.
pub const BAND_OUTPUTS: u32 = 8;
/// The outputs of a product there, which are in one row.
pub(super) const ROW_WIDTH: u32 = 16 * BAND_OUTPUTS;

/// A warp's sums there.
pub(super) type Tile = [FragmentC<f32>; MATRIX_ROWS];

/// The column of that tile that a lane's sum is for.
#[inline(always)]
pub(super) const fn column(lane: u32, sum: usize) -> u32 {
    2 * lane + sum as u32 / 2 * (ROW_WIDTH / 2) + sum as u32 % 2
}

/// The columns of a tile in `separable.rs`, and the depth of a step in every kernel.
pub const TILE_WIDTH: u32 = 16;
/// The rows of such a tile, which are a *group*.
pub const GROUP_ROWS: u32 = 8;

/// A warp's sums for one group. Those of a tile are columns `2g` and `2g + 1`, on rows `2t` and `2t + 1`.
pub(super) type Sums<const TILES: usize> = [FragmentC<f32>; TILES];
