//! Which kernel moves the bytes.

use super::tiles;
use crate::{
    runtime::{Geometry, Kernel},
    tensor::Joint,
};
use selvedge_device::{
    arch::Global,
    copy::{
        CHUNK, ROW_CHUNKS_PER_THREAD, RowsParams, Source, THREADS, TilesParams, UNITS_PER_THREAD,
        UnitsParams, kernels,
    },
    walk::{Divisor, Walk},
};

/// Below this, a row is mostly ends, and gains nothing from whole chunks.
const SHORTEST_ROW: usize = 48;

pub(super) enum Plan {
    Rows(&'static Kernel<RowsParams>, Geometry, RowsParams),
    Tiles(&'static Kernel<TilesParams>, Geometry, TilesParams),
    Units(&'static Kernel<UnitsParams>, Geometry, UnitsParams),
}

impl Plan {
    /// For a copy from the first view to the second, or a fill of the second with `pattern`.
    pub fn new(mut cells: Joint<2>, element_bytes: usize, pattern: Option<[u32; 4]>) -> Self {
        // A cell is the longest run that is dense on both sides.
        let dense = cells.axes().first().is_some_and(|axis| axis.1 == [element_bytes as i64; 2]);
        let cell_bytes = element_bytes * if dense { cells.remove(0).0 } else { 1 };
        let unit = cells.alignment(0, cell_bytes).min(cells.alignment(1, cell_bytes));

        if cell_bytes < SHORTEST_ROW
            && pattern.is_none()
            && let Some(plan) = tiles::plan(cells, cell_bytes, unit.min(8))
        {
            return plan;
        }
        let view = Global::at(if pattern.is_some() { 0 } else { cells.addresses[0] });
        let from = Source { view, pattern: pattern.unwrap_or_default() };
        let (to, axes) = (Global::at(cells.addresses[1]), cells.axes().iter().copied());

        if cell_bytes >= SHORTEST_ROW && unit < CHUNK as usize {
            let chunks = most_chunks(cell_bytes, cells.alignment(1, 0));
            let count = chunks * cells.len() as u32;
            let (rows, chunks) = (Walk::new(axes), Divisor::new(chunks));
            let params = RowsParams { from, to, rows, row_bytes: cell_bytes as i64, chunks, count };
            return Self::Rows(&kernels::copy_rows, cover(count, ROW_CHUNKS_PER_THREAD), params);
        }
        let walk = Walk::new([(cell_bytes / unit, [unit as i64; 2])].into_iter().chain(axes));
        let count = (cell_bytes / unit * cells.len()) as u32;
        let kernel = match unit {
            1 => &kernels::copy_units_1,
            2 => &kernels::copy_units_2,
            4 => &kernels::copy_units_4,
            8 => &kernels::copy_units_8,
            _ => &kernels::copy_units_16,
        };
        let params = UnitsParams { from, to, walk, count };
        Self::Units(kernel, cover(count, UNITS_PER_THREAD), params)
    }
}

/// The most chunks that a run can touch, when it starts at a multiple of `alignment`.
pub(super) fn most_chunks(bytes: usize, alignment: usize) -> u32 {
    (bytes + CHUNK as usize - alignment).div_ceil(CHUNK as usize) as u32
}

fn cover(items: u32, per_thread: u32) -> Geometry {
    let blocks = items.div_ceil(THREADS * per_thread);
    Geometry { grid: [blocks, 1, 1], threads: THREADS, shared_bytes: 0 }
}
