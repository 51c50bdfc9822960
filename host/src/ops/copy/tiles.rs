//! The shape of the tiles of a copy or a cast that transposes, mirrors or picks out small cells.
//!
//! `kernel/src/block/transpose/mod.rs` draws them.

use crate::tensor::Joint;
use selvedge_device::copy::policy::{
    BYTE_COLUMN_BYTES, BYTES_PER_THREAD, COLUMN_BYTES, FEWEST_THREADS, LONGEST_COLUMN,
    NARROWING_THREADS, OUTPUT_TILE_BYTES, PADDED_JOINED_STEP, PADDED_STEP, PADDED_THIN_STEP,
    ROW_STEP, SMALLEST_MATRIX, THREADS, TILE_BYTES, WIDE_UNIT,
};
use selvedge_kernel::{
    Geometry, Global,
    block::transpose::{self, FRACTION_BITS, NO_PADDING, TileStorage, TilesParams, most_vectors},
    offsets::{Divisor, OffsetCalculator},
};

const VECTOR: usize = transpose::VECTOR as usize;
const SECTOR: usize = transpose::SECTOR as usize;
/// A cache line, and also one word in each bank of shared memory.
const LINE: usize = 128;

// The longest group is one of two joined columns of bytes.
const _: () = assert!((TILE_BYTES / 2 + VECTOR).pow(2) < 1 << FRACTION_BITS);

/// Matrices of cells, dense along a row in the source and along a column in the destination.
/// Sizes and strides count bytes.
pub(in crate::ops) struct Matrices {
    batch: Joint<2>,
    height: usize,
    width: usize,
    row_stride: i64,
    column_stride: i64,
    from_cell: usize,
    to_cell: usize,
    from_unit: usize,
    to_unit: usize,
    /// Whether a cell's units swap ends, as BGR does to RGB.
    is_reversed: bool,
}

impl Matrices {
    /// The cells as matrices, if tiles suit them. A cell is `cell_units` units. `units` are the
    /// bytes in one, in the source and in the destination, and all in each view is aligned to them.
    pub fn for_tiles(cells: Joint<2>, cell_units: usize, units: [usize; 2]) -> Option<Self> {
        Self::find(cells, cell_units, units).filter(Self::suit_tiles)
    }

    fn find(mut batch: Joint<2>, mut cell_units: usize, units: [usize; 2]) -> Option<Self> {
        let (&(len, [from, to]), [from_unit, to_unit]) = (batch.axes().first()?, units);
        let is_reversed = cell_units == 1
            && [-from, to] == units.map(|unit| unit as i64)
            && len * from_unit.max(to_unit) <= 2 * VECTOR
            && len * from_unit.min(to_unit) <= VECTOR;
        if is_reversed {
            batch.remove(0);
            batch.addresses[0] -= ((len - 1) * from_unit) as u64;
            cell_units = len;
        }
        let [from_cell, to_cell] = units.map(|unit| unit * cell_units);
        if batch.axes().first()?.1[1] != to_cell as i64 {
            return None;
        }
        let (height, [row_stride, _]) = batch.remove(0);
        let across =
            batch.axes().iter().position(|axis| axis.1[0].unsigned_abs() == from_cell as u64);
        let (width, [_, column_stride]) = across.map_or((1, [0; 2]), |axis| {
            if batch.axes()[axis].1[0] < 0 {
                batch.flip(axis);
            }
            batch.remove(axis)
        });
        Some(Self {
            batch,
            height,
            width,
            row_stride,
            column_stride,
            from_cell,
            to_cell,
            from_unit,
            to_unit,
            is_reversed,
        })
    }

    /// Whether rows become columns, as they do not in a mirror or a pick of channels.
    pub fn transposes(&self) -> bool {
        self.width > 1
    }

    /// Whether every vector from a matrix's first row to its last holds one of its cells.
    fn has_close_rows(&self) -> bool {
        (self.row_stride.unsigned_abs() as usize) < self.width * self.from_cell + VECTOR
    }

    fn has_dense_columns(&self) -> bool {
        self.to_cell == self.to_unit && self.column_stride == (self.height * self.to_cell) as i64
    }

    fn suit_tiles(&self) -> bool {
        // Without a transpose, only narrow units gain from being gathered into vectors.
        let is_narrow = self.from_unit.min(self.to_unit) < WIDE_UNIT;
        let gains = self.transposes() || (is_narrow && self.has_close_rows());
        gains
            && (self.width * self.from_cell >= VECTOR || self.has_close_rows())
            && (self.height * self.to_cell >= 2 * VECTOR || self.has_dense_columns())
            && self.width * self.height * self.to_cell >= SMALLEST_MATRIX * self.to_unit
    }

    /// The rows and columns of a tile. A column is whole sectors, and whole lines if that is short.
    fn tile(&self) -> [usize; 2] {
        let Self { height, width, from_cell, to_cell, .. } = *self;
        let round = |count: usize| (count / VECTOR).max(1) * VECTOR;
        let tile_bytes = TILE_BYTES.min(OUTPUT_TILE_BYTES * from_cell / to_cell);
        let column_bytes = if to_cell == 1 { BYTE_COLUMN_BYTES } else { COLUMN_BYTES };
        let rows_to_fill = |bytes: usize| (bytes >> to_cell.trailing_zeros()).max(1);
        let fills_lines = rows_to_fill(LINE) * to_cell <= LONGEST_COLUMN;
        let row_step = rows_to_fill(if fills_lines { LINE } else { SECTOR });
        let rows = match height * to_cell <= COLUMN_BYTES {
            true => height,
            false => (column_bytes / to_cell).next_multiple_of(row_step).min(height),
        };
        let columns = round(tile_bytes / (rows * from_cell));
        if columns < width {
            return [rows, columns];
        }
        let row_bytes = self.pitch(width).unsigned_abs() as usize;
        let fitting = tile_bytes / row_bytes.max(width * from_cell) / ROW_STEP * ROW_STEP;
        [height.min(rows.max(fitting)), width]
    }

    fn joins_rows(&self, columns: usize) -> bool {
        columns == self.width && self.has_close_rows()
    }

    /// Of the start and the end of every row of every tile.
    fn row_alignment(&self, columns: usize) -> usize {
        self.batch.alignment(0, self.row_stride as usize | (columns * self.from_cell))
    }

    fn pitch(&self, columns: usize) -> i32 {
        if self.joins_rows(columns) {
            return self.row_stride as i32;
        }
        let ragged_ends = if self.row_alignment(columns) == VECTOR { 0 } else { 2 * (VECTOR - 1) };
        let room = (columns * self.from_cell + ragged_ends) as i64;
        (room + (self.row_stride - room).rem_euclid(VECTOR as i64)) as i32
    }

    /// Padding spreads a warp's reads over the banks, and costs three instructions a unit. It goes by
    /// the power of two in the step between neighbouring threads' reads.
    fn log_pad_interval(&self, pitch: i32, joined_columns: bool) -> u32 {
        let per_vector = VECTOR / self.to_unit;
        let (step, least) = if joined_columns && self.height < 2 * per_vector {
            // A vector spans columns, so the nearest threads to share a row lie along it.
            let columns = (per_vector >> self.height.trailing_zeros()).max(1);
            (columns * self.from_unit, PADDED_JOINED_STEP)
        } else if self.transposes() && !(self.to_cell / self.to_unit).is_power_of_two() {
            // Vectors start anywhere in a cell, which spreads them already.
            return NO_PADDING;
        } else {
            // Four neighbouring columns share a warp. With fewer, more of it goes down each.
            let least = if self.width > 2 { PADDED_STEP } else { PADDED_THIN_STEP };
            (per_vector * pitch.unsigned_abs() as usize, least)
        };
        match step.trailing_zeros() {
            power if power < least.ilog2() => NO_PADDING,
            power => power.clamp(LINE.ilog2(), NO_PADDING),
        }
    }

    pub fn launch(&self) -> (Geometry, TilesParams) {
        let Self { batch, height, width, from_cell, to_cell, from_unit, to_unit, .. } = *self;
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
        let halo = if is_ragged { (SECTOR - to_unit).div_ceil(to_cell) } else { 0 };
        let tile_bytes = (halo + rows - 1) * pitch.unsigned_abs() as usize + columns * from_cell;
        let run_bytes = if joined_rows { tile_bytes } else { columns * from_cell };

        let log_pad_interval = self.log_pad_interval(pitch, joined_columns);
        let (group, unit_step, group_step) = match self.is_reversed {
            _ if joined_columns => (rows, pitch, from_unit as i32),
            _ if from_cell == from_unit => (1, pitch, pitch),
            true => (from_cell / from_unit, -(from_unit as i32), pitch),
            false => (from_cell / from_unit, from_unit as i32, pitch),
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
            from_cell_bytes: from_cell as u32,
            to_cell_bytes: to_cell as u32,
            pitch,
            log_pad_interval,
            joined_rows,
            joined_columns,
            read_vectors: Divisor::new(most_vectors(run_bytes, self.row_alignment(columns))),
            write_runs: Divisor::new(if joined_columns { 1 } else { columns as u32 }),
            group: Divisor::new(group as u32),
            group_reciprocal: (1u32 << FRACTION_BITS).div_ceil(group as u32),
            unit_step,
            group_step,
            first_unit: if self.is_reversed { (from_cell - from_unit) as u32 } else { 0 },
        };
        let threads = tile_bytes.max(rows * columns * to_cell).div_ceil(BYTES_PER_THREAD);
        let most_threads = if to_cell < from_cell { NARROWING_THREADS } else { THREADS };
        let geometry = Geometry::new(
            [(tiles[0] * tiles[1] * batch.len()) as u32, 1, 1],
            (threads.next_power_of_two() as u32).clamp(FEWEST_THREADS, most_threads),
        )
        .shared(TileStorage::new(tile_bytes as u32, log_pad_interval).bytes());
        (geometry, params)
    }
}
