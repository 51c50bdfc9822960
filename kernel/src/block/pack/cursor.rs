//! Reads the window of one cell from the staging, with no gather.

use super::{
    cells::Cell,
    gather::{Column, QUAD, Window, read_staged},
};
use crate::{Plain, Shared, unroll};

/// The most rows that a [`Cursor`] reads.
pub const CURSOR_ROWS: usize = 3 * QUAD;

/// A column of a cell's window, as it moves to the right. Past the window it repeats the last entries
/// of the tables, which reach no output.
#[derive(Clone, Copy)]
pub struct Cursor<E> {
    /// The table's entries for its rows.
    rows: [[u32; QUAD]; CURSOR_ROWS / QUAD],
    /// Its entry in the table of pixels.
    entry: Shared<u32>,
    last_entry: Shared<u32>,
    /// Its channel of its image's first pixel, and of the border's constant.
    corner: Shared<E>,
    constant: Shared<E>,
}

impl<E: Plain> Cursor<E> {
    #[inline(always)]
    pub(super) unsafe fn new(window: &Window<'_>, cell: &Cell) -> Self {
        let ([_, quads, pixels], Column { image, pixel, channel }) = (window.size, cell.left);
        let table = window.memory.tables.cast::<[u32; QUAD]>();
        let across = table.add(quads).cast::<u32>();
        Self {
            rows: [0, 1, 2].map(|i| table.add((cell.quad + i).min(quads - 1)).load()),
            entry: across.add(pixel.min(pixels - 1)),
            last_entry: across.add(pixels - 1),
            corner: window.staged.pixel::<E>(image, 0, 0).add(channel),
            constant: window.memory.constant.cast::<E>().add(channel),
        }
    }

    /// Calls `put` with each of the first `count` rows, and its element.
    ///
    /// # Safety
    /// See the [module](super).
    #[inline(always)]
    pub unsafe fn read(&self, count: usize, mut put: impl FnMut(usize, E)) {
        let top = self.corner.address() + self.entry.load();
        unroll!(CURSOR_ROWS, |i| if i < count {
            put(i, read_staged(top + self.rows[i / QUAD][i % QUAD], self.constant));
        });
    }

    /// Moves on by a pixel.
    #[inline(always)]
    pub fn advance(&mut self) {
        self.entry = Shared::at(self.entry.add(1).address().min(self.last_entry.address()));
    }
}
