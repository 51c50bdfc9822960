//! Transposing copies, through shared memory, with whole vectors on both sides.
//!
//! A block takes one tile of a matrix of cells. The source is dense along a row, and the
//! destination along a column.
//!
//! ```text
//!      source              1 read          shared           2 write          destination
//! ..|a0 a1 a2 a3|..     a thread copies  a0 a1 a2 a3     a thread gathers  ..|a0 b0 c0 d0|..
//! ..|b0 b1 b2 b3|..     vectors with     b0 b1 b2 b3     a vector's units, ..|a1 b1 c1 d1|..
//! ..|c0 c1 c2 c3|..     cp.async         c0 c1 c2 c3     and stores it     ..|a2 b2 c2 d2|..
//! ..|d0 d1 d2 d3|..                      d0 d1 d2 d3                       ..|a3 b3 c3 d3|..
//!  '-row_stride-'                        '--pitch--'                       '-column_stride-'
//! ```
//!
//! A *run* is bytes that are read or written in one sweep: a row of the source, or a column of the
//! destination. Short rows that lie close are *joined* into one run, and so are short columns that
//! lie end to end. That keeps three-channel images on 16-byte accesses.
//!
//! A row keeps its misalignment in shared memory, so reading shifts nothing. Where columns start
//! anywhere in a sector, the seams between tiles move back to a sector's start, since two partial
//! writes to one sector halve the speed. A tile then also reads a *halo* of rows from the one above:
//!
//! ```text
//! sectors of a column   |       |       |       |       |       |
//! rows                  .. above ....|...... this tile .....|.. below ..
//! this block writes             |halo|..................|
//! ```

use super::vector::{SECTOR, VECTOR, misalignment};
use selvedge_kernel::{
    Global, Plain, Shared,
    offsets::{Divisor, OffsetCalculator},
    shared, shared_layout, thread, unroll,
};

/// The vectors in a cache line.
const LINE_VECTORS: u32 = 8;

/// The `log_pad_interval` of a tile with no padding.
pub const NO_PADDING: u32 = 31;

/// The parameters of `copy_tiles_*`. Strides and steps count bytes.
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
    /// The size of a cell.
    pub cell_bytes: u32,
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
    /// From one unit of a group to the next, in shared memory.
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

/// Where a byte of the tile lies in shared memory. The tile comes first, whatever its size.
#[inline(always)]
fn slot(params: &TilesParams, offset: u32) -> Shared<u8> {
    TileStorage::new(0, NO_PADDING).tile().add(padded(offset, params.log_pad_interval))
}

#[inline(always)]
const fn padded(offset: u32, log_pad_interval: u32) -> u32 {
    offset + (offset >> log_pad_interval) * VECTOR
}

/// `U` is a unit, and `PER_VECTOR` of them make a vector.
///
/// # Safety
/// - There is a block, of a multiple of 8 threads, for each tile of each matrix, and fewer than 2^31.
/// - Every cell is aligned to `U`. It lies in a view that the launch does not write, and goes to
///   bytes of its own in one that it does.
/// - Every vector that a run of the source touches is read whole. So with `joined_rows`, each vector
///   between two rows holds a byte of one.
/// - Shared memory is a [`TileStorage`] for `halo + tile[0]` rows, `pitch` apart. Unless rows are
///   joined, `pitch` is so large that no two of them share a vector there.
/// - `group`, the two steps and `first_unit` lead through the units of a run, and the halo covers
///   a sector less one unit.
#[inline(always)]
pub(super) unsafe fn copy<U: Plain + Into<u64>, const PER_VECTOR: usize>(params: &TilesParams) {
    // Find the tile.
    let (rest, down) = params.tiles[0].split(thread::block_x());
    let (matrix, across) = params.tiles[1].split(rest);
    let (row, column) = (down * params.tile[0], across * params.tile[1]);
    let rows = params.tile[0].min(params.size[0] - row);
    let columns = params.tile[1].min(params.size[1] - column);
    let (halo, is_last) = (if row == 0 { 0 } else { params.halo }, row + rows == params.size[0]);

    let (row, column, cell) = (i64::from(row), i64::from(column), i64::from(params.cell_bytes));
    let [from, to] = params.matrices.get(matrix);
    let to = params.to.byte_offset(to + column * params.column_stride + row * cell);
    let from = from + (row - i64::from(halo)) * params.row_stride + column * cell;

    // 1. Read. Joined rows that run backwards are read from the last.
    let lowest = ((halo + rows - 1) as i32 * params.pitch).min(0);
    let from = params.from.byte_offset(from + i64::from(lowest));
    read(params, from, halo + rows, columns);
    thread::sync_threads();

    // 2. Write.
    let origin = misalignment(from) + lowest.unsigned_abs() + params.first_unit;
    write::<U, PER_VECTOR>(params, &Tile { to, origin, halo, rows, columns, is_last });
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
    while item < runs * params.read_vectors.get() {
        let (run, vector) = params.read_vectors.split(item);
        let start = from.byte_offset(i64::from(run) * params.row_stride);
        // The vector's offset in the run, which is negative if the run starts within it.
        let at = (vector * VECTOR) as i32 - misalignment(start) as i32;
        if at < run_bytes as i32 {
            let offset = (misalignment(from) + run * params.pitch as u32).wrapping_add_signed(at);
            let slot = slot(params, offset).cast();
            shared::copy_async::<[u32; 4]>(slot, start.byte_offset(at.into()).cast());
        }
        item += thread::block_size();
    }
    shared::commit_copies();
    shared::wait_copies::<0>();
}

#[inline(always)]
unsafe fn write<U: Plain + Into<u64>, const PER_VECTOR: usize>(params: &TilesParams, tile: &Tile) {
    let Tile { to, origin, halo, rows, columns, is_last } = *tile;
    let (runs, cells) = if params.joined_columns { (1, rows * columns) } else { (columns, rows) };
    let (bytes, unit) = (cells * params.cell_bytes, size_of::<U>() as u32);
    // Masks of a run's address, which give how far its start and its end move back to a seam.
    let back_at_start = if halo > 0 { SECTOR - 1 } else { 0 };
    let back_at_end = if params.halo > 0 && !is_last { SECTOR - 1 } else { 0 };
    // A run that may start within a vector, or grow by its seams, reaches into more vectors.
    let address_bits = to.address() as u32 | if runs > 1 { params.column_stride as u32 } else { 0 };
    let is_ragged = address_bits & (back_at_start | (VECTOR - 1)) & !back_at_end != 0;
    let reach = if is_ragged { bytes + SECTOR } else { bytes };

    let mut item = thread::index();
    loop {
        // Eight neighbouring threads write a cache line's worth, and the next eight of the next run.
        let (line, run) = params.write_runs.split(item / LINE_VECTORS);
        if line * LINE_VECTORS * VECTOR >= reach {
            return;
        }
        let start = to.byte_offset(i64::from(run) * params.column_stride);
        let borrowed = start.address() as u32 & back_at_start;
        let units = ((borrowed + bytes - (start.address() as u32 & back_at_end)) / unit) as i32;
        let start = start.byte_offset(-i64::from(borrowed));
        // The vector's first unit in the run, which is negative if the run starts within it.
        let first = ((line * LINE_VECTORS + item % LINE_VECTORS) * PER_VECTOR as u32) as i32
            - (misalignment(start) / unit) as i32;
        item += thread::block_size();
        if run >= runs || first >= units {
            continue;
        }
        let skipped = (halo * params.cell_bytes - borrowed) / unit + first.max(0) as u32;
        let mut cursor = Cursor::new(params, origin + run * params.cell_bytes, skipped);
        let target = start.cast::<U>().offset(first.into());
        // A whole vector is one store. The ends of a run go a unit at a time.
        if first >= 0 && first + PER_VECTOR as i32 <= units {
            let mut halves = [0u64; 2];
            unroll!(PER_VECTOR, |i| {
                let bit = i * size_of::<U>() * 8;
                halves[bit / 64] |= cursor.next::<U>(params).into() << (bit % 64);
            });
            target.cast().store(halves);
        } else {
            unroll!(PER_VECTOR, |i| if ((first + i as i32) as u32) < units as u32 {
                target.add(i as u64).store(cursor.next(params));
            });
        }
    }
}

/// Follows a run of the destination through shared memory.
struct Cursor {
    offset: i32,
    in_group: i32,
}

impl Cursor {
    #[inline(always)]
    fn new(params: &TilesParams, run_offset: u32, unit: u32) -> Self {
        let (group, in_group) = params.group.split(unit);
        let (group, in_group) = (group as i32, in_group as i32);
        let offset = run_offset as i32 + group * params.group_step + in_group * params.unit_step;
        Self { offset, in_group }
    }

    #[inline(always)]
    unsafe fn next<U: Plain>(&mut self, params: &TilesParams) -> U {
        let slot = slot(params, self.offset as u32);
        let last = params.group.get() as i32 - 1;
        let wraps = self.in_group == last;
        self.offset +=
            if wraps { params.group_step - last * params.unit_step } else { params.unit_step };
        self.in_group = if wraps { 0 } else { self.in_group + 1 };
        slot.cast::<U>().load()
    }
}
