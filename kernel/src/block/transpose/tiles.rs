//! A block's way through its tile.

use super::{
    output::OutputVector,
    params::{FRACTION_BITS, TilesParams, slot, tile},
    vector::{SECTOR, VECTOR, misalignment},
};
use crate::{Global, Plain, Shared, shared, thread, unroll};

/// The vectors in a cache line.
const LINE_VECTORS: u32 = 8;

/// Reads the block's tile, and has one thread `visit` each vector of the destination that it goes
/// to. `U` is a unit of the destination, and `N` of them make a vector.
///
/// # Safety
/// - There is a block, of a multiple of 8 threads, for each tile of each matrix, and fewer than 2^31.
/// - Every cell is aligned to its units. It lies in a view that the launch does not write, and goes to
///   bytes of its own in one that it does.
/// - Every vector that a run of the source touches is read whole. So with `joined_rows`, each vector
///   between two rows holds a byte of one.
/// - Shared memory is a `TileStorage` for `halo + tile[0]` rows, `pitch` apart. Unless rows are
///   joined, `pitch` is so large that no two of them share a vector there.
/// - `group`, its reciprocal, the two steps and `first_unit` lead through the units of a run, and the halo covers
///   a sector less one unit.
#[inline(always)]
pub unsafe fn for_each_vector<U: Plain + Into<u64>, const N: usize>(
    params: &TilesParams,
    visit: impl Fn(&OutputVector<U, N>),
) {
    // Find the tile.
    let (rest, down) = params.tiles[0].split(thread::block_x());
    let (matrix, across) = params.tiles[1].split(rest);
    let (row, column) = (down * params.tile[0], across * params.tile[1]);
    let rows = params.tile[0].min(params.size[0] - row);
    let columns = params.tile[1].min(params.size[1] - column);
    let (halo, is_last) = (if row == 0 { 0 } else { params.halo }, row + rows == params.size[0]);

    let (row, column) = (i64::from(row), i64::from(column));
    let (from_cell, to_cell) = (i64::from(params.from_cell_bytes), i64::from(params.to_cell_bytes));
    let [from, to] = params.matrices.get(matrix);
    let to = params.to.byte_offset(to + column * params.column_stride + row * to_cell);
    let from = from + (row - i64::from(halo)) * params.row_stride + column * from_cell;

    // 1. Read. Joined rows that run backwards are read from the last.
    let lowest = ((halo + rows - 1) as i32 * params.pitch).min(0);
    let from = params.from.byte_offset(from + i64::from(lowest));
    read(params, from, halo + rows, columns);
    thread::sync_threads();

    // 2. Write.
    let origin = tile().add(misalignment(from) + lowest.unsigned_abs() + params.first_unit);
    write(params, &Tile { to, origin, halo, rows, columns, is_last }, visit);
}

/// A tile that is in shared memory.
struct Tile {
    /// Where its first cell goes.
    to: Global<u8>,
    /// Where the first unit of its halo is, but for the padding.
    origin: Shared<u8>,
    halo: u32,
    rows: u32,
    columns: u32,
    /// Whether it reaches the bottom of its matrix.
    is_last: bool,
}

#[inline(always)]
unsafe fn read(params: &TilesParams, from: Global<u8>, rows: u32, columns: u32) {
    let row_bytes = columns * params.from_cell_bytes;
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
            let slot = slot(params, tile().add(offset)).cast();
            shared::copy_async::<[u32; 4]>(slot, start.byte_offset(at.into()).cast());
        }
        item += thread::block_size();
    }
    shared::commit_copies();
    shared::wait_copies::<0>();
}

#[inline(always)]
unsafe fn write<U: Plain + Into<u64>, const N: usize>(
    params: &TilesParams,
    tile: &Tile,
    visit: impl Fn(&OutputVector<U, N>),
) {
    let Tile { to, origin, halo, rows, columns, is_last } = *tile;
    let (runs, cells) = if params.joined_columns { (1, rows * columns) } else { (columns, rows) };
    let (bytes, unit) = (cells * params.to_cell_bytes, size_of::<U>() as u32);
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
        let first = ((line * LINE_VECTORS + item % LINE_VECTORS) * N as u32) as i32
            - (misalignment(start) / unit) as i32;
        item += thread::block_size();
        if run >= runs || first >= units {
            continue;
        }
        let skipped = ((halo * params.to_cell_bytes - borrowed) / unit) as i32;
        let slots = slots(params, origin.add(run * params.from_cell_bytes), skipped + first);
        let target = start.cast::<U>().offset(first.into());
        visit(&OutputVector::new(params, slots, origin, target, first, units));
    }
}

/// Follows a run of the destination through shared memory, for `N` units from number `first`, which
/// is above `-N`.
#[inline(always)]
fn slots<const N: usize>(params: &TilesParams, run: Shared<u8>, first: i32) -> [Shared<u8>; N] {
    let (len, &TilesParams { unit_step, group_step, .. }) = (params.group.get(), params);
    // Counted from `N` groups earlier, since a divisor takes no negative number.
    let (group, in_group) = params.group.split((N as u32 * len).wrapping_add_signed(first));
    let start = run.offset((group as i32 - N as i32) * group_step + in_group as i32 * unit_step);
    let mut slots = [start; N];
    unroll!(N, |i| slots[i] = start.offset(i as i32 * unit_step));
    if len > 1 && in_group + N as u32 > len {
        // Dividing for each unit takes fewer instructions than counting, and none waits for another.
        let (reciprocal, jump) = (params.group_reciprocal, group_step - len as i32 * unit_step);
        unroll!(N, |i| if i > 0 {
            let groups = (in_group * reciprocal + i as u32 * reciprocal) >> FRACTION_BITS;
            slots[i] = slots[i].offset(groups as i32 * jump);
        });
    }
    slots
}
