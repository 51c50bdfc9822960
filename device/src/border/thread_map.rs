//! Deals out a tile of the middle or of the sides.
//!
//! ```text
//! 8 threads, 4 columns, 2 rows each    0 1 2 3
//!                                      4 5 6 7
//!                                      0 1 2 3     `step` is 2.
//!                                      4 5 6 7
//! ```

use super::{
    params::{Params, Part},
    policy::THREADS,
};
use selvedge_kernel::{hint, thread};

/// One thread's work: a column of a part, in `ROWS` of its rows.
pub(super) struct ThreadMap<const ROWS: usize> {
    pub column: i64,
    /// The index of its first row in the part.
    first: u64,
    step: u64,
}

impl<const ROWS: usize> ThreadMap<ROWS> {
    /// `None` for a thread past the part's last column.
    #[inline(always)]
    pub fn new(part: &Part, tile: u64) -> Option<Self> {
        let (down, across) = (tile / part.across.max(1), tile % part.across.max(1));
        let column = (across << part.column_bits)
            + u64::from(thread::index() & ((1 << part.column_bits) - 1));
        let step = u64::from(THREADS >> part.column_bits);
        let first = down * step * ROWS as u64 + u64::from(thread::index() >> part.column_bits);
        (column < part.columns.count).then_some(Self {
            column: part.columns.position(column),
            first,
            step,
        })
    }

    /// Its `i`th row of the frame and the same row of the image, if the image has it. The part must
    /// have no gap in its rows.
    #[inline(always)]
    pub fn image_row(&self, params: &Params, i: usize) -> Option<(i64, i64)> {
        let row = (self.first + i as u64 * self.step) as i64;
        params.spans(0, row).then_some((row, row - params.corner[0]))
    }

    /// Calls `write` for each of its rows above and below the image, in a loop that stays rolled.
    #[inline(always)]
    pub fn for_margin_rows(&self, params: &Params, part: &Part, mut write: impl FnMut(i64)) {
        let last = self.first + (ROWS as u64 - 1) * self.step;
        if part.rows.gap == 0 && params.spans(0, self.first as i64) && params.spans(0, last as i64)
        {
            return;
        }
        let mut index = self.first;
        while index < part.rows.count.min(last + 1) {
            hint::keep_rolled();
            let row = part.rows.position(index);
            if !params.spans(0, row) {
                write(row);
            }
            index += self.step;
        }
    }
}
