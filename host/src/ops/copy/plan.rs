//! Which kernel moves the bytes.

use super::tiles::Matrices;
use crate::{Result, tensor::Joint};
use selvedge_device::copy::{
    RowsParams, Source, UnitsParams, kernels,
    policy::{ROW_VECTORS_PER_THREAD, SHORTEST_ROW, THREADS, UNITS_PER_THREAD, WIDEST_TILE_UNIT},
};
use selvedge_kernel::{
    Geometry, Global, Kernel,
    block::transpose::{TilesParams, VECTOR, most_vectors},
    offsets::{Divisor, OffsetCalculator},
};

/// One launch of a copy or a fill.
pub(super) enum Move {
    Rows(&'static Kernel<RowsParams>, Geometry, RowsParams),
    Tiles(&'static Kernel<TilesParams>, Geometry, TilesParams),
    Units(&'static Kernel<UnitsParams>, Geometry, UnitsParams),
}

impl Move {
    /// For a copy from the first view to the second, or a fill of the second with `pattern`.
    pub fn new(
        mut cells: Joint<2>,
        element_bytes: usize,
        pattern: Option<[u32; 4]>,
    ) -> Result<Self> {
        // A cell is the longest run that is dense on both sides.
        let dense = cells.axes().first().is_some_and(|axis| axis.1 == [element_bytes as i64; 2]);
        let cell_bytes = element_bytes * if dense { cells.remove(0).0 } else { 1 };
        let unit = cells.alignment(0, cell_bytes).min(cells.alignment(1, cell_bytes));

        let tile_unit = unit.min(WIDEST_TILE_UNIT);
        if cell_bytes < SHORTEST_ROW
            && pattern.is_none()
            && let Some(matrices) =
                Matrices::for_tiles(cells, cell_bytes / tile_unit, [tile_unit; 2])
        {
            let (geometry, params) = matrices.launch();
            return Ok(Self::Tiles(kernels::TILES.get(tile_unit)?, geometry, params));
        }
        let view = Global::at(if pattern.is_some() { 0 } else { cells.addresses[0] });
        let from = Source { view, pattern: pattern.unwrap_or_default() };
        let (to, axes) = (Global::at(cells.addresses[1]), cells.axes().iter().copied());

        if cell_bytes >= SHORTEST_ROW && unit < VECTOR as usize {
            let vectors = most_vectors(cell_bytes, cells.alignment(1, 0));
            let count = vectors * cells.len() as u32;
            let (rows, vectors) = (OffsetCalculator::new(axes), Divisor::new(vectors));
            let params =
                RowsParams { from, to, rows, row_bytes: cell_bytes as i64, vectors, count };
            return Ok(Self::Rows(
                &kernels::copy_rows,
                cover(count, ROW_VECTORS_PER_THREAD),
                params,
            ));
        }
        let offsets =
            OffsetCalculator::new([(cell_bytes / unit, [unit as i64; 2])].into_iter().chain(axes));
        let count = (cell_bytes / unit * cells.len()) as u32;
        let params = UnitsParams { from, to, offsets, count };
        Ok(Self::Units(kernels::UNITS.get(unit)?, cover(count, UNITS_PER_THREAD), params))
    }
}

fn cover(items: u32, per_thread: u32) -> Geometry {
    let blocks = items.div_ceil(THREADS * per_thread);
    Geometry::new([blocks, 1, 1], THREADS)
}
