//! Deals out a rectangle whose width is known only at run time.
//!
//! ```text
//! 8 threads, 3 columns    0 1 2     Threads 6 and 7 are idle.
//!                         3 4 5
//!                         0 1 2     `row_step` is 2.
//! ```

use crate::{math, thread};

/// A thread's part of a rectangle. It keeps to one column at a time, so that only its row changes in
/// the inner loop.
pub(super) struct ThreadMap {
    pub first_column: u32,
    pub column_step: u32,
    pub first_row: u32,
    pub row_step: u32,
}

impl ThreadMap {
    #[inline(always)]
    pub fn new<const THREADS: u32>(width: u32) -> Self {
        let column_step = width.clamp(1, THREADS);
        let first_row = math::divide_small(thread::index(), column_step);
        let first_column = thread::index() - first_row * column_step;
        let row_step = math::divide_small(THREADS, column_step);
        Self { first_column, column_step, first_row, row_step }
    }

    #[inline(always)]
    pub fn has_work(&self) -> bool {
        self.first_row < self.row_step
    }
}
