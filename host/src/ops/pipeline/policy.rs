//! The planner's tuning constants, and the ways to run that a test can force.

use crate::ops::variant::Variant;
use std::ops::RangeInclusive;

/// The most rows, and the most columns, of an image. A limit: positions in the border must stay within the
/// reach of an `Edge`.
pub(super) const MAX_SIDE: usize = 1 << 28;

/// The powers of two by which the row and the column make up for tiny planes.
pub(super) const TINY_SCALES: [i32; 2] = [100, 49];
/// The size of the largest tap of a factor or a matrix, for a rolling kernel. A limit: under those scales nothing
/// overflows, and what underflows is below 2^-66 of that tap. No sum of integers becomes infinite, to meet a
/// padded zero.
pub(super) const LARGEST_TAP: RangeInclusive<f32> = 1e-10..=1e8;

/// The fewest output rows of a band, unless the image has fewer. A rule of thumb.
pub(super) const MIN_BAND_ROWS: usize = 4;
/// What it costs to start a band, besides its halo, in rows. From the SASS.
pub(super) const BAND_START_ROWS: usize = 3;
/// A long band has the root of this, times its overhead, times the rows that a warp takes in all. On an H200,
/// values from 2.5 to 7 were within 3% of each other.
pub(super) const BAND_BALANCE: f64 = 4.0;
/// The waves of bands that are half as long, and then a quarter. On an H200, half as many cost up to 8%.
pub(super) const TAPER_WAVES: [f64; 2] = [1.0, 1.25];
/// If a warp's rows are fewer than so many long bands, one wave of equal bands takes them. A rule of thumb.
pub(super) const ONE_WAVE_BANDS: f64 = 1.5;

/// The shapes of tile that are tried: its rows, its columns, and its block's threads. Rules of thumb.
pub(super) const TILE_ROWS: [u32; 5] = [8, 16, 32, 48, 64];
pub(super) const TILE_COLUMNS: [u32; 6] = [8, 16, 32, 64, 128, 256];
pub(super) const BLOCK_THREADS: [u32; 3] = [64, 128, 256];

/// The instructions of a thread in the tile kernel, from its SASS. For a column of groups: to start it, for each
/// row, and for each plane or sum of that row.
pub(super) const GROUP_SLOTS: [f64; 3] = [60.0, 50.0, 10.0];
/// For a cell: to start and store it, to start a line of taps, and for each tap.
pub(super) const CELL_SLOTS: [f64; 3] = [90.0, 25.0, 39.0];
/// The clocks that a warp alone takes for an instruction, and that it waits for a row of input. Rules of thumb.
pub(super) const LATENCIES: [f64; 2] = [2.5, 700.0];

/// A way to run a fused filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "internals"), allow(dead_code))]
pub enum FusedVariant {
    /// A rolling kernel, if one takes the taps, with tapering bands whose unit has so many rows.
    Bands(u32),
    /// The tile kernel.
    Tiles,
    /// The tile kernel, with these rows, columns and threads, each rounded up to what it can take.
    Tile([u32; 3]),
}

impl Variant for FusedVariant {}
