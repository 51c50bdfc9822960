//! The shape of the tiles of a copy that transposes, mirrors or picks out small cells.
//!
//! `device/src/copy/tiles.rs` draws them.

use crate::tensor::Joint;
use selvedge_device::copy::{
    self, NO_PADDING, TileStorage, TilesParams, most_vectors,
    policy::{
        BYTE_COLUMN_BYTES, BYTES_PER_THREAD, COLUMN_BYTES, FEWEST_THREADS, ROW_STEP,
        SMALLEST_MATRIX, THREADS, TILE_BYTES, WIDE_UNIT,
    },
};
use selvedge_kernel::{
    Geometry, Global,
    offsets::{Divisor, OffsetCalculator},
};

const VECTOR: usize = copy::VECTOR as usize;
const SECTOR: usize = copy::SECTOR as usize;

/// Matrices of cells, dense along a row in the source and along a column in the destination.
/// Sizes and strides count bytes.
pub(super) struct Matrices {
    batch: Joint<2>,
    height: usize,
    width: usize,
    row_stride: i64,
    column_stride: i64,
    cell: usize,
    unit: usize,
    /// Whether a cell's units swap ends, as BGR does to RGB.
    is_reversed: bool,
}

impl Matrices {
    /// The cells as matrices, if tiles suit them. Everything is aligned to `unit`.
    pub fn for_tiles(cells: Joint<2>, cell: usize, unit: usize) -> Option<Self> {
        Self::find(cells, cell, unit).filter(Self::suit_tiles)
    }

    fn find(mut batch: Joint<2>, mut cell: usize, unit: usize) -> Option<Self> {
        let &(len, [from, to]) = batch.axes().first()?;
        let is_reversed = cell == unit && [-from, to] == [cell as i64; 2] && len * cell <= VECTOR;
        if is_reversed {
            batch.remove(0);
            batch.addresses[0] -= ((len - 1) * cell) as u64;
            cell *= len;
        }
        if batch.axes().first()?.1[1] != cell as i64 {
            return None;
        }
        let (height, [row_stride, _]) = batch.remove(0);
        let across = batch.axes().iter().position(|axis| axis.1[0].unsigned_abs() == cell as u64);
        let (width, [_, column_stride]) = across.map_or((1, [0; 2]), |axis| {
            if batch.axes()[axis].1[0] < 0 {
                batch.flip(axis);
            }
            batch.remove(axis)
        });
        Some(Self { batch, height, width, row_stride, column_stride, cell, unit, is_reversed })
    }

    /// Whether every vector from a matrix's first row to its last holds one of its cells.
    fn has_close_rows(&self) -> bool {
        (self.row_stride.unsigned_abs() as usize) < self.width * self.cell + VECTOR
    }

    fn has_dense_columns(&self) -> bool {
        self.cell == self.unit && self.column_stride == (self.height * self.cell) as i64
    }

    fn suit_tiles(&self) -> bool {
        // Without a transpose, only narrow units gain from being gathered into vectors.
        let gains = self.width > 1 || (self.unit < WIDE_UNIT && self.has_close_rows());
        gains
            && (self.width * self.cell >= VECTOR || self.has_close_rows())
            && (self.height * self.cell >= 2 * VECTOR || self.has_dense_columns())
            && self.width * self.height * self.cell >= SMALLEST_MATRIX * self.unit
    }

    /// The rows and columns of a tile. A column is whole sectors.
    fn tile(&self) -> [usize; 2] {
        let round = |count: usize| (count / VECTOR).max(1) * VECTOR;
        let column_bytes = if self.cell == 1 { BYTE_COLUMN_BYTES } else { COLUMN_BYTES };
        let rows_per_sector = (SECTOR >> self.cell.trailing_zeros()).max(1);
        let rows = match self.height * self.cell <= COLUMN_BYTES {
            true => self.height,
            false => (column_bytes / self.cell).next_multiple_of(rows_per_sector).min(self.height),
        };
        let columns = round(TILE_BYTES / (rows * self.cell));
        if columns < self.width {
            return [rows, columns];
        }
        let row_bytes = self.pitch(self.width).unsigned_abs() as usize;
        let fitting = TILE_BYTES / row_bytes.max(self.width * self.cell) / ROW_STEP * ROW_STEP;
        [self.height.min(rows.max(fitting)), self.width]
    }

    fn joins_rows(&self, columns: usize) -> bool {
        columns == self.width && self.has_close_rows()
    }

    /// Of the start and the end of every row of every tile.
    fn row_alignment(&self, columns: usize) -> usize {
        self.batch.alignment(0, self.row_stride as usize | (columns * self.cell))
    }

    fn pitch(&self, columns: usize) -> i32 {
        if self.joins_rows(columns) {
            return self.row_stride as i32;
        }
        let ragged_ends = if self.row_alignment(columns) == VECTOR { 0 } else { 2 * (VECTOR - 1) };
        let room = (columns * self.cell + ragged_ends) as i64;
        (room + (self.row_stride - room).rem_euclid(VECTOR as i64)) as i32
    }

    pub fn launch(&self) -> (Geometry, TilesParams) {
        let Self { batch, height, width, cell, unit, .. } = *self;
        let [rows, columns] = self.tile();
        let (pitch, joined_rows) = (self.pitch(columns), self.joins_rows(columns));
        let joined_columns = rows == height && self.has_dense_columns();
        let starts = batch
            .axes()
            .iter()
            .fold(batch.addresses[1] | self.column_stride as u64, |bits, axis| {
                bits | axis.1[1] as u64
            });
        let is_ragged = rows < height && !starts.is_multiple_of(SECTOR as u64);
        let halo = if is_ragged { (SECTOR - unit).div_ceil(cell) } else { 0 };
        let tile_bytes = (halo + rows - 1) * pitch.unsigned_abs() as usize + columns * cell;
        let run_bytes = if joined_rows { tile_bytes } else { columns * cell };

        // Neighbouring threads read rows this far apart. With padding, it is an odd number of vectors.
        let thread_step = ((VECTOR / unit) as i32 * pitch).trailing_zeros();
        let log_pad_interval = if joined_columns || thread_step <= VECTOR.ilog2() {
            NO_PADDING
        } else {
            thread_step.min(NO_PADDING)
        };
        let (group, unit_step, group_step) = match self.is_reversed {
            _ if joined_columns => (rows, pitch, unit as i32),
            true => (cell / unit, -(unit as i32), pitch),
            false => (cell / unit, unit as i32, pitch),
        };
        let tiles = [height.div_ceil(rows), width.div_ceil(columns)];
        let params = TilesParams {
            from: Global::at(batch.addresses[0]),
            to: Global::at(batch.addresses[1]),
            matrices: OffsetCalculator::new(batch.axes().iter().copied()),
            row_stride: self.row_stride,
            column_stride: self.column_stride,
            size: [height as u32, width as u32],
            tile: [rows as u32, columns as u32],
            tiles: tiles.map(|count| Divisor::new(count as u32)),
            halo: halo as u32,
            cell_bytes: cell as u32,
            pitch,
            log_pad_interval,
            joined_rows,
            joined_columns,
            read_vectors: Divisor::new(most_vectors(run_bytes, self.row_alignment(columns))),
            write_runs: Divisor::new(if joined_columns { 1 } else { columns as u32 }),
            group: Divisor::new(group as u32),
            unit_step,
            group_step,
            first_unit: if self.is_reversed { (cell - unit) as u32 } else { 0 },
        };
        let geometry = Geometry::new(
            [(tiles[0] * tiles[1] * batch.len()) as u32, 1, 1],
            (tile_bytes.div_ceil(BYTES_PER_THREAD).next_power_of_two() as u32)
                .clamp(FEWEST_THREADS, THREADS),
        )
        .shared(TileStorage::new(tile_bytes as u32, log_pad_interval).bytes());
        (geometry, params)
    }
}
