//! Loads the vectors of a tile that lie between the left and the right edge of the image.
//!
//! Everything here is unsafe on the conditions of `InputTile::load`, and on one more: the vectors
//! asked for lie between those edges.

use super::super::thread_map::ThreadMap;
use super::{
    super::{
        image::Tile,
        realign::{Pieces, realign_pieces},
    },
    input::InputTile,
};
use crate::{Global, hint, shared, unroll};
use core::ops::Range;

/// Rows that a thread has in flight when it must pass them through its registers. It is a rule of
/// thumb: each takes eight registers.
const ROWS_IN_FLIGHT: usize = 5;

/// Loads the `vectors` of each row, but skips the rows of a constant border.
#[inline(always)]
pub(super) unsafe fn load<const THREADS: u32>(input: &InputTile<'_>, vectors: Range<u32>) {
    let map = ThreadMap::new::<THREADS>(vectors.end - vectors.start);
    let mut vector = vectors.start + map.first_column;
    while (vector < vectors.end) & map.has_work() {
        // Few tiles are wide enough to come round again, so nothing is worth hoisting.
        let tile = Tile { top: hint::pin_i64(input.tile.top), ..input.tile };
        let input = &InputTile { tile, ..*input };
        let (first_row, row_step) = (hint::pin(map.first_row), hint::pin(map.row_step));
        let column = Column { vector, first_row, row_step };
        match (input.rows_inside(), input.is_aligned()) {
            (true, true) => column.copy(input),
            (true, false) => column.realign(input),
            (false, _) => column.resolve_rows(input),
        }
        vector += map.column_step;
    }
}

/// One thread's work: one vector of every `row_step`th row of the tile.
pub(super) struct Column {
    pub vector: u32,
    pub first_row: u32,
    pub row_step: u32,
}

impl Column {
    /// For rows that are aligned, and inside the image.
    #[inline(always)]
    pub unsafe fn copy(&self, input: &InputTile<'_>) {
        let (tile, step) = (&input.tile, i64::from(self.row_step) * input.stride());
        let mut from = input.address_of(self.first_row, self.vector * 16);
        let mut offset = self.first_row * tile.pitch + self.vector * 16;
        while offset < tile.rows * tile.pitch {
            shared::copy_with_line::<[u32; 4]>(tile.shared.add(offset).cast(), from.cast());
            (offset, from) = (offset + self.row_step * tile.pitch, from.offset(step));
        }
    }

    /// For rows inside the image, at any alignment.
    #[inline(always)]
    unsafe fn realign(&self, input: &InputTile<'_>) {
        let (byte, mut row, row_step) = (self.vector * 16, self.first_row, self.row_step);
        let mut from = input.address_of(row, byte);
        let (tile, step) = (&input.tile, i64::from(row_step) * input.stride());
        // The assembler waits for each load before it starts many more, so ask for all up front.
        let (mut ahead, mut hinted) = (row, from);
        while ahead < tile.rows {
            hint::prefetch_l2(hinted);
            (ahead, hinted) = (ahead + row_step, hinted.offset(step));
        }
        while row < tile.rows {
            // A row past the last repeats the one before, which costs less than leaving it out.
            let mut loaded = [(row, 0, [[0; 2]; 3]); ROWS_IN_FLIGHT];
            unroll!(ROWS_IN_FLIGHT, |i| {
                if i > 0 && row + row_step < tile.rows {
                    (row, from) = (row + row_step, from.offset(step));
                }
                loaded[i] = (row, from.address() as u32, load_pieces(from));
            });
            unroll!(ROWS_IN_FLIGHT, |i| {
                let (row, address, pieces) = loaded[i];
                let to = tile.shared.add(row * tile.pitch + byte);
                to.cast().store(realign_pieces(pieces, address));
            });
            (row, from) = (row + row_step, from.offset(step));
        }
    }

    /// For rows that may lie above or below the image, at any alignment.
    #[inline(always)]
    unsafe fn resolve_rows(&self, input: &InputTile<'_>) {
        let (tile, mut row) = (&input.tile, self.first_row);
        let in_first_row = input.image.offset(tile.left + i64::from(self.vector * 16));
        while row < tile.rows {
            hint::keep_rolled();
            if let Some(y) = input.source_row(row) {
                let from = in_first_row.offset(y * input.stride());
                let to = tile.shared.add(row * tile.pitch + self.vector * 16).cast::<[u32; 4]>();
                if from.address() & 15 == 0 {
                    shared::copy_with_line::<[u32; 4]>(to, from.cast());
                } else {
                    to.store(realign_pieces(load_pieces(from), from.address() as u32));
                }
            }
            row += self.row_step;
        }
    }
}

#[inline(always)]
unsafe fn load_pieces(from: Global<u8>) -> Pieces {
    let piece = |address: u64| Global::<[u32; 2]>::at(address & !7);
    let (first, last) = (piece(from.address()), piece(from.address() + 15));
    [first.load_readonly(), first.add(1).load_readonly(), last.load_readonly()]
}
