//! The columns of a row that one thread takes.
//!
//! A thread has up to four, along the fastest axis. Either way, neighbouring threads read
//! neighbouring memory. With two threads:
//!
//! ```text
//! column     0  1  2  3  4  5  6  7
//! packed    t0 t0 t0 t0 t1 t1 t1 t1     one access, where rows are dense and aligned
//! striped   t0 t1 t0 t1 t0 t1 t0 t1     an access for each column, at any stride and alignment
//! ```
//!
//! Where all of a launch's views are packed, a kernel can count on that, and take more of them.
//!
//! Rows are named by number. [`NO_KEY`] names none: it loads as zeros, and is not stored.

use super::params::{RowParams, VIEWS, view::INPUT};
use crate::scatter::{
    policy::ROW_COLUMNS,
    vectors::{Words, each, load_words, store_whole},
};
use core::mem::transmute_copy;
use selvedge_kernel::{Global, Number, block::rank::NO_KEY, hint, thread, unroll};

/// A thread's worker among those of its block, and its unit. Threads that only fill a warp or the
/// last strip of columns have none.
#[inline(always)]
pub fn place(params: &RowParams) -> Option<(u32, u32)> {
    let map = &params.columns;
    let (worker, lane) = map.lanes.split(thread::index());
    let unit = (thread::block_z() * thread::grid_y() + thread::block_y()) * map.lanes.get() + lane;
    (worker < map.workers && unit < map.units).then_some((worker, unit))
}

/// The thread's unit and its worker's rows, where each worker has `ITEMS` of its own. A thread with
/// no place has unit 0 of no rows.
#[inline(always)]
pub fn own_rows<const ITEMS: usize>(params: &RowParams) -> (u32, [u32; ITEMS]) {
    let place = place(params);
    let ((worker, unit), rows) =
        (place.unwrap_or((0, 0)), if place.is_some() { params.rows } else { 0 });
    let row =
        |i: usize| (thread::block_x() * ITEMS as u32 + i as u32) * params.columns.workers + worker;
    (unit, each!(|i| if row(i) < rows { row(i) } else { NO_KEY }))
}

pub struct Columns<'a> {
    pub params: &'a RowParams,
    pub unit: u32,
    /// The first column's address in row 0 of each view.
    firsts: [u64; VIEWS],
    /// How many it has.
    count: u32,
    /// Whether every view with columns is packed. It is a constant of each kernel.
    are_packed: bool,
}

impl<'a> Columns<'a> {
    #[inline(always)]
    pub fn new(params: &'a RowParams, unit: u32) -> Self {
        let map = &params.columns;
        let (offsets, mut firsts) = (map.offsets.get(unit), [0; VIEWS]);
        unroll!(VIEWS, |view| {
            firsts[view] = params.views[view].address.wrapping_add_signed(offsets[view]);
        });
        let (left, mut count) = (map.line_len - map.line_units.split(unit).1, 1);
        unroll!(ROW_COLUMNS - 1, |j| count +=
            u32::from((j as u32 + 1) * map.line_units.get() < left));
        Self { params, unit, firsts, count, are_packed: false }
    }

    #[inline(always)]
    pub fn packed(params: &'a RowParams, unit: u32) -> Self {
        Self { are_packed: true, ..Self::new(params, unit) }
    }

    /// The same where `view` has the layout of `model`, so that it keeps no address in registers.
    #[inline(always)]
    pub fn laid_out_as(&self, view: usize, model: usize) -> Self {
        let (views, mut firsts) = (&self.params.views, self.firsts);
        let first = hint::pin_i64(firsts[model] as i64) as u64;
        firsts[view] = first.wrapping_add(views[view].address.wrapping_sub(views[model].address));
        Self { firsts, ..*self }
    }

    /// The one column of a row that has no more.
    #[inline(always)]
    pub fn only(params: &'a RowParams) -> Self {
        let firsts = each!(|view| params.views[view].address);
        Self { params, unit: 0, firsts, count: 1, are_packed: false }
    }

    #[inline(always)]
    pub fn has_view(&self, view: usize) -> bool {
        self.params.views[view].address != 0
    }

    #[inline(always)]
    pub fn has(&self, column: usize) -> bool {
        column == 0 || (column as u32) < self.count
    }

    #[inline(always)]
    pub fn at<T>(&self, view: usize, row: u32, column: usize) -> Global<T> {
        let strides = &self.params.views[view];
        let offset = i64::from(row).wrapping_mul(strides.row_stride);
        Global::at(self.firsts[view])
            .byte_offset(offset)
            .byte_offset(column as i64 * strides.column_stride)
    }

    /// With an access for each column.
    #[inline(always)]
    pub unsafe fn load_striped<T: Number, const N: usize, const ITEMS: usize>(
        &self,
        view: usize,
        rows: [u32; ITEMS],
    ) -> [[T; N]; ITEMS] {
        let (mut bits, mut values) = ([[0; N]; ITEMS], [[T::default(); N]; ITEMS]);
        unroll!(ITEMS, |i| unroll!(N, |j| if (rows[i] != NO_KEY) & self.has(j) {
            bits[i][j] = self.at::<T>(view, rows[i], j).load().bits();
        }));
        // Unpinned, each narrow one would be packed beside its load, and so wait for it.
        let pinned = |bits| if size_of::<T>() < 4 { hint::pin(bits as u32).into() } else { bits };
        unroll!(ITEMS, |i| unroll!(N, |j| values[i][j] = T::with_bits(pinned(bits[i][j]))));
        values
    }

    #[inline(always)]
    pub unsafe fn load<T: Number, const N: usize, const ITEMS: usize>(
        &self,
        view: usize,
        rows: [u32; ITEMS],
    ) -> [[T; N]; ITEMS] {
        if !self.are_packed && !self.params.views[view].is_packed {
            return self.load_striped(view, rows);
        }
        // Rows that are read only once leave the cache to the partials that are made of them.
        let is_read_once = view == INPUT && self.params.table_rows.address() == 0;
        let words = match self.are_packed && is_read_once && self.params.levels.makes_next {
            true => self.load_packed::<[T; N], true, ITEMS>(view, rows),
            false => self.load_packed::<[T; N], false, ITEMS>(view, rows),
        };
        // Unpacking waits for its load, so all loads come first.
        let mut values = [[T::default(); N]; ITEMS];
        unroll!(ITEMS, |i| values[i] = transmute_copy(&words[i]));
        values
    }

    #[inline(always)]
    unsafe fn load_packed<V, const STREAMING: bool, const ITEMS: usize>(
        &self,
        view: usize,
        rows: [u32; ITEMS],
    ) -> [Words; ITEMS] {
        let mut words = [Words::default(); ITEMS];
        unroll!(ITEMS, |i| if rows[i] != NO_KEY {
            words[i] = load_words::<V, STREAMING>(self.at(view, rows[i], 0));
        });
        words
    }

    #[inline(always)]
    pub unsafe fn store<T: Number, const N: usize>(&self, view: usize, row: u32, values: [T; N]) {
        if row == NO_KEY {
            return;
        }
        if self.are_packed {
            // Nothing here reads it again, so it leaves the cache to a gathered table.
            return store_whole::<_, true>(self.at(view, row, 0), values);
        }
        if self.params.views[view].is_packed {
            return store_whole::<_, false>(self.at(view, row, 0), values);
        }
        unroll!(N, |j| if self.has(j) {
            self.at(view, row, j).store(values[j]);
        });
    }
}
