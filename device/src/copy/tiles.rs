//! Transposing copies. A block reads a tile into shared memory in whole chunks, then assembles
//! whole chunks of the destination from it.
//!
//! A tile is a matrix of cells, each a few units that are dense on both sides (one element, or one
//! pixel). The source is dense along a row, and the destination along a column.

use super::{CHUNK, SECTOR, misalignment};
use crate::{
    arch::{Global, Plain, shared, thread},
    unroll,
    walk::{Divisor, Walk},
};

/// The parameters of `copy_tiles_*`. Strides and steps count bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TilesParams {
    /// The first cell to read.
    pub from: Global<u8>,
    /// The first cell to write.
    pub to: Global<u8>,
    /// The matrices' places in both.
    pub matrices: Walk<2>,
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
    /// If columns start anywhere in a sector, tiles meet at a sector's start instead of a row's,
    /// and each reads this many rows of the one above. Two writes to one sector are slow.
    pub halo: u32,
    /// The size of a cell.
    pub cell_bytes: u32,
    /// From one row to the next in shared memory. It equals `row_stride` modulo 16, so that chunks
    /// stay aligned. It is negative only if the rows are joined.
    pub pitch: i32,
    /// See [`skewed`].
    pub skew: u32,
    /// Whether the rows lie so close that a tile is read as one run.
    pub joined_rows: bool,
    /// Whether the columns lie end to end, so that a tile is written as one run.
    pub joined_columns: bool,
    /// The most chunks that a run of the source touches.
    pub read_chunks: Divisor,
    /// The runs that a whole tile is written in.
    pub write_runs: Divisor,
    /// A run of the destination is a series of groups of this many units.
    pub group: Divisor,
    /// From one unit of a group to the next, in shared memory.
    pub unit_step: i32,
    /// From one group to the next, in shared memory.
    pub group_step: i32,
    /// Where in a cell the destination's first unit lies: at the end, if the cell is reversed.
    pub first_unit: u32,
}

/// Leaves a chunk of padding after every `2^skew` bytes, to spread a column over the banks.
#[inline(always)]
pub fn skewed(offset: u32, skew: u32) -> u32 {
    offset + (offset >> skew) * CHUNK
}

/// # Safety
/// Every cell is aligned to `U` and lies in its view, and shared memory holds a skewed tile.
#[inline(always)]
pub(super) unsafe fn copy<U: Plain + Into<u64>, const PER_CHUNK: usize>(params: &TilesParams) {
    let (rest, down) = params.tiles[0].split(thread::block_x());
    let (matrix, across) = params.tiles[1].split(rest);
    let (row, column) = (down * params.tile[0], across * params.tile[1]);
    let rows = params.tile[0].min(params.size[0] - row);
    let columns = params.tile[1].min(params.size[1] - column);

    let (halo, is_last) = (if row == 0 { 0 } else { params.halo }, row + rows == params.size[0]);

    let (row, column, cell) = (i64::from(row), i64::from(column), i64::from(params.cell_bytes));
    let [from, to] = params.matrices.offsets(matrix);
    let to = params.to.byte_offset(to + column * params.column_stride + row * cell);
    let from = from + (row - i64::from(halo)) * params.row_stride + column * cell;
    // Rows that run backwards are read from the last.
    let lowest = ((halo + rows - 1) as i32 * params.pitch).min(0);
    let from = params.from.byte_offset(from + i64::from(lowest));
    read(params, from, halo + rows, columns);
    thread::sync_threads();

    let origin = misalignment(from) + lowest.unsigned_abs() + params.first_unit;
    write::<U, PER_CHUNK>(params, &Tile { to, origin, halo, rows, columns, is_last });
}

/// A tile that is in shared memory.
struct Tile {
    /// Where its first cell goes.
    to: Global<u8>,
    /// Where the first unit of its halo is.
    origin: u32,
    halo: u32,
    rows: u32,
    columns: u32,
    /// Whether it reaches the bottom of its matrix.
    is_last: bool,
}

#[inline(always)]
unsafe fn read(params: &TilesParams, from: Global<u8>, rows: u32, columns: u32) {
    let row_bytes = columns * params.cell_bytes;
    let (runs, run_bytes) = match params.joined_rows {
        true => (1, (rows - 1) * params.pitch.unsigned_abs() + row_bytes),
        false => (rows, row_bytes),
    };
    let mut item = thread::index();
    while item < runs * params.read_chunks.get() {
        let (run, chunk) = params.read_chunks.split(item);
        let start = from.byte_offset(i64::from(run) * params.row_stride);
        let at = (chunk * CHUNK) as i32 - misalignment(start) as i32;
        if at < run_bytes as i32 {
            let offset = (misalignment(from) + run * params.pitch as u32).wrapping_add_signed(at);
            let slot = shared::base::<u8>().add(skewed(offset, params.skew));
            shared::copy_async::<[u32; 4]>(slot.cast(), start.byte_offset(at.into()).cast());
        }
        item += thread::block_size();
    }
    shared::commit_copies();
    shared::wait_copies::<0>();
}

#[inline(always)]
unsafe fn write<U: Plain + Into<u64>, const PER_CHUNK: usize>(params: &TilesParams, tile: &Tile) {
    let Tile { to, origin, halo, rows, columns, is_last } = *tile;
    let (runs, cells) = if params.joined_columns { (1, rows * columns) } else { (columns, rows) };
    let (bytes, unit) = (cells * params.cell_bytes, size_of::<U>() as u32);
    // The bits of a run's address that move its start back, and those that move its end.
    let back_at_start = if halo > 0 { SECTOR - 1 } else { 0 };
    let back_at_end = if params.halo > 0 && !is_last { SECTOR - 1 } else { 0 };
    let address_bits = to.address() as u32 | if runs > 1 { params.column_stride as u32 } else { 0 };
    let is_ragged = address_bits & (back_at_start | (CHUNK - 1)) & !back_at_end != 0;
    let reach = if is_ragged { bytes + SECTOR } else { bytes };

    let mut item = thread::index();
    loop {
        // Eight neighbouring threads write one line, and the next eight a line of the next run.
        let (line, run) = params.write_runs.split(item / 8);
        if line * 8 * CHUNK >= reach {
            return;
        }
        let start = to.byte_offset(i64::from(run) * params.column_stride);
        let borrowed = start.address() as u32 & back_at_start;
        let units = ((borrowed + bytes - (start.address() as u32 & back_at_end)) / unit) as i32;
        let start = start.byte_offset(-i64::from(borrowed));
        let first =
            ((line * 8 + item % 8) * PER_CHUNK as u32) as i32 - (misalignment(start) / unit) as i32;
        item += thread::block_size();
        if run >= runs || first >= units {
            continue;
        }
        let skipped = (halo * params.cell_bytes - borrowed) / unit + first.max(0) as u32;
        let mut cursor = Cursor::new(params, origin + run * params.cell_bytes, skipped);
        let target = start.cast::<U>().offset(first.into());
        if first >= 0 && first + PER_CHUNK as i32 <= units {
            let mut halves = [0u64; 2];
            unroll!(PER_CHUNK, |i| {
                let bit = i * size_of::<U>() * 8;
                halves[bit / 64] |= cursor.next::<U>(params).into() << (bit % 64);
            });
            target.cast().store(halves);
        } else {
            unroll!(PER_CHUNK, |i| if ((first + i as i32) as u32) < units as u32 {
                target.add(i as u64).store(cursor.next(params));
            });
        }
    }
}

/// Follows a run of the destination through shared memory.
struct Cursor {
    offset: i32,
    place_in_group: i32,
}

impl Cursor {
    #[inline(always)]
    fn new(params: &TilesParams, run_offset: u32, unit: u32) -> Self {
        let (group, place_in_group) = params.group.split(unit);
        let (group, place_in_group) = (group as i32, place_in_group as i32);
        let offset =
            run_offset as i32 + group * params.group_step + place_in_group * params.unit_step;
        Self { offset, place_in_group }
    }

    #[inline(always)]
    unsafe fn next<U: Plain>(&mut self, params: &TilesParams) -> U {
        let slot = shared::base::<u8>().add(skewed(self.offset as u32, params.skew));
        let last = params.group.get() as i32 - 1;
        let wraps = self.place_in_group == last;
        self.offset +=
            if wraps { params.group_step - last * params.unit_step } else { params.unit_step };
        self.place_in_group = if wraps { 0 } else { self.place_in_group + 1 };
        slot.cast::<U>().load()
    }
}
