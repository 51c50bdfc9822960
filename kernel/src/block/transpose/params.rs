//! The shape of the tiles, in both views and in shared memory.

use super::vector::VECTOR;
use crate::{
    Global, Shared,
    offsets::{Divisor, OffsetCalculator},
    shared_layout,
};

/// The `log_pad_interval` of a tile with no padding.
pub const NO_PADDING: u32 = 31;

/// The bits after the point in `group_reciprocal`.
pub const FRACTION_BITS: u32 = 28;

/// The matrices of a launch, and their tiles. Strides and steps count bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TilesParams {
    /// The first cell to read.
    pub from: Global<u8>,
    /// The first cell to write.
    pub to: Global<u8>,
    /// The matrices' offsets in both.
    pub matrices: OffsetCalculator<2>,
    /// From one row of the source to the next.
    pub row_stride: i64,
    /// From one column of the destination to the next.
    pub column_stride: i64,
    /// The rows and columns of a matrix.
    pub size: [u32; 2],
    /// The rows and columns of a whole tile. With a halo, its columns fill whole sectors.
    pub tile: [u32; 2],
    /// The tiles down and across a matrix.
    pub tiles: [Divisor; 2],
    /// The rows that a tile reads of the one above.
    pub halo: u32,
    /// The size of a cell in the source, and so in shared memory.
    pub from_cell_bytes: u32,
    /// Its size in the destination.
    pub to_cell_bytes: u32,
    /// From one row to the next in shared memory. It equals `row_stride` modulo 16, so that vectors
    /// stay aligned. It is negative only if the rows are joined.
    pub pitch: i32,
    /// Shared memory has a vector of padding after every `2^this` bytes, which spreads a column over
    /// the banks.
    pub log_pad_interval: u32,
    /// Whether the rows lie so close that a tile is read as one run.
    pub joined_rows: bool,
    /// Whether the columns lie end to end, so that a tile is written as one run.
    pub joined_columns: bool,
    /// The most vectors that a run of the source touches.
    pub read_vectors: Divisor,
    /// The runs that a whole tile is written in.
    pub write_runs: Divisor,
    /// A run of the destination is a series of groups of this many units: cells, or joined columns.
    pub group: Divisor,
    /// `1 / group`, rounded up. It divides exactly while `group * (group + 16)` is below
    /// `2^FRACTION_BITS`.
    pub group_reciprocal: u32,
    /// From one unit of a group to the next, in shared memory. In groups of one, it is `group_step`.
    pub unit_step: i32,
    /// From one group to the next, in shared memory.
    pub group_step: i32,
    /// Where in a cell the destination's first unit lies: at the end, if the cell is reversed.
    pub first_unit: u32,
}

shared_layout! {
    /// A block's shared memory, for a tile that reaches over `tile_bytes` and starts anywhere in a
    /// vector.
    pub struct TileStorage(tile_bytes: u32, log_pad_interval: u32) {
        tile: [u8; padded((tile_bytes + VECTOR).next_multiple_of(VECTOR), log_pad_interval)],
    }
}

/// The tile comes first in shared memory, whatever its size.
#[inline(always)]
pub(super) fn tile() -> Shared<u8> {
    TileStorage::new(0, NO_PADDING).tile()
}

/// Where a byte of the tile lies, from where it would with no padding.
#[inline(always)]
pub(super) fn slot(params: &TilesParams, unpadded: Shared<u8>) -> Shared<u8> {
    tile().add(padded(unpadded.address() - tile().address(), params.log_pad_interval))
}

#[inline(always)]
const fn padded(offset: u32, log_pad_interval: u32) -> u32 {
    offset + (offset >> log_pad_interval) * VECTOR
}
