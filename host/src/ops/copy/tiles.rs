//! The shape of a transposing copy's tiles.

use super::plan::{Plan, alignment, most_chunks};
use crate::{runtime::Geometry, tensor::Joint};
use selvedge_device::{
    arch::Global,
    copy::{CHUNK, THREADS, TilesParams, kernels, skewed},
    walk::{Divisor, Walk},
};

const TILE_BYTES: usize = 16 << 10;

/// A smaller matrix would leave most of a block idle.
const SMALLEST_MATRIX_BYTES: usize = 2 << 10;

/// A plan, if the source is dense along one axis and the destination along another.
pub(super) fn plan(mut cells: Joint<2>, cell: usize, unit: usize) -> Option<Plan> {
    let chunk = CHUNK as usize;
    let across = cells.axes().iter().position(|axis| axis.1[0].unsigned_abs() == cell as u64)?;
    if across == 0 || cells.axes()[0].1[1] != cell as i64 {
        return None;
    }
    if cells.axes()[across].1[0] < 0 {
        cells.flip(across);
    }
    let (width, [_, column_stride]) = cells.remove(across);
    let (height, [row_stride, _]) = cells.remove(0);

    let close_rows = (0..(width * cell + chunk) as i64).contains(&row_stride);
    let dense_columns = cell == unit && column_stride == (height * cell) as i64;
    let thin = (width * cell < chunk && !close_rows) || (height * cell < 32 && !dense_columns);
    if thin || width * height * cell < SMALLEST_MATRIX_BYTES {
        return None;
    }

    // A tile's column fills two lines of the destination (one, for bytes), ragged ends included.
    let aligned = alignment(&cells, 1, column_stride as usize) == chunk;
    let column_bytes = if !aligned {
        240
    } else if cell == 1 {
        128
    } else {
        256
    };
    let mut rows = if height * cell <= 256 { height } else { round(column_bytes / cell, 16) };
    let columns = width.min(round(TILE_BYTES / (rows * cell), 16));

    let joined_rows = columns == width && close_rows;
    let pitch = if joined_rows {
        row_stride as usize
    } else {
        // Room for the ragged chunk at either end, unless there is none.
        let start = alignment(&cells, 0, row_stride as usize | (columns * cell));
        let room = columns * cell + if start == chunk { 0 } else { 2 * chunk - 2 };
        room + (row_stride - room as i64).rem_euclid(chunk as i64) as usize
    };
    if columns == width {
        rows = height.min(rows.max(TILE_BYTES / pitch.max(columns * cell) / 128 * 128));
    }
    let joined_columns = rows == height && dense_columns;

    let run_bytes = columns * cell + if joined_rows { (rows - 1) * pitch } else { 0 };
    let start = alignment(&cells, 0, row_stride as usize | (columns * cell));
    // Neighbouring threads read rows this far apart. Skewed, it is an odd number of chunks.
    let thread_step = (chunk / unit * pitch).trailing_zeros();
    let skew = if joined_columns || thread_step <= 4 { 31 } else { thread_step.min(31) };
    let (group, unit_step, group_step) =
        if joined_columns { (rows, pitch, unit) } else { (cell / unit, unit, pitch) };

    let tiles = [height.div_ceil(rows), width.div_ceil(columns)];
    let params = TilesParams {
        from: Global::at(cells.addresses[0]),
        to: Global::at(cells.addresses[1]),
        matrices: Walk::new(cells.axes().iter().copied()),
        row_stride,
        column_stride,
        size: [height as u32, width as u32],
        tile: [rows as u32, columns as u32],
        tiles: tiles.map(|count| Divisor::new(count as u32)),
        cell_bytes: cell as u32,
        pitch: pitch as u32,
        skew,
        joined_rows,
        joined_columns,
        read_chunks: Divisor::new(most_chunks(run_bytes, start)),
        write_runs: Divisor::new(if joined_columns { 1 } else { columns as u32 }),
        group: Divisor::new(group as u32),
        unit_step: unit_step as u32,
        group_step: group_step as u32,
    };
    let end = ((rows - 1) * pitch + columns * cell + chunk).next_multiple_of(chunk);
    let geometry = Geometry {
        grid: [(tiles[0] * tiles[1] * cells.len()) as u32, 1, 1],
        threads: THREADS,
        shared_bytes: skewed(end as u32, skew),
    };
    let kernel = match unit {
        1 => &kernels::copy_tiles_1,
        2 => &kernels::copy_tiles_2,
        4 => &kernels::copy_tiles_4,
        _ => &kernels::copy_tiles_8,
    };
    Some(Plan::Tiles(kernel, geometry, params))
}

/// Rounds down to a multiple of `step`, but not below it.
fn round(count: usize, step: usize) -> usize {
    (count / step).max(1) * step
}
