//! The columns of units in which a block moves its tiles.
//!
//! ```text
//! 8 threads, 3 columns    0 1 2     A thread takes a few pairs of rows of a column.
//!                         0 1 2     Threads 6 and 7 are idle.
//!                         3 4 5
//!                         3 4 5
//! ```
//!
//! A unit's address is its row's plus its column's. Every turn has the same columns, so a block lists them
//! once, in shared memory.

use super::schedule::Block;
use crate::correlate::policy::THREADS;
use core::mem::transmute;
use selvedge_kernel::{Global, Shared, hint, math, shared, thread};

/// The address of a row or a column that is not in the tensor. It makes the sum of the two negative.
pub(super) const NOWHERE: i64 = -1 << 61;

/// The unit at a row and a column, if it is in the tensor.
#[inline(always)]
pub(super) fn locate(row: i64, column: i64) -> (Global<u8>, bool) {
    let address = row + column;
    (Global::at(address as u64), address >= 0)
}

/// Where a list lies: 16 bytes, and 16 more for each column.
#[derive(Clone, Copy)]
pub(super) struct Columns(pub u32);

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Column {
    /// Its offset in a row of the tensor.
    pub global: i64,
    /// And in a row of the tile.
    pub tile: u32,
    /// Whatever else its user needs.
    pub note: u32,
}

/// A thread's rows of a column. There is an even number.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub column: Column,
    /// Their addresses, and the end of those.
    pub entries: [Shared<[i64; 2]>; 2],
    /// The first one's unit in the tile.
    pub tile: Shared<u8>,
}

/// A tile in shared memory, with an even number of rows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Area {
    /// Where it lies.
    pub at: u32,
    /// Its rows.
    pub rows: u32,
    /// The bytes from one to the next.
    pub pitch: u32,
}

impl Columns {
    #[inline(always)]
    fn entry(self, index: u32) -> Shared<[u32; 4]> {
        shared::base::<u8>().add(self.0).cast().add(index)
    }

    /// Writes the list. `kind` tells its user how to move these units.
    #[inline(always)]
    pub unsafe fn list(
        self,
        block: &Block,
        area: &Area,
        [count, kind]: [u32; 2],
        column: impl Fn(u32) -> Column,
    ) {
        if thread::index() == 0 {
            let at_once = count.clamp(1, THREADS);
            let parts = math::divide_small(THREADS, at_once);
            let rows = 2 * math::divide_small(area.rows / 2 + parts - 1, parts);
            let reciprocal = math::divide_small(0xffff, at_once) + 1;
            self.entry(0).store([count, kind, rows, reciprocal]);
        }
        block.share_out(
            count,
            self.0 / 16,
            #[inline(always)]
            |index| self.entry(index + 1).store(transmute::<Column, [u32; 4]>(column(index))),
        );
    }

    /// Visits this thread's rows, whose addresses are in `table`, with the list's kind.
    #[inline(always)]
    pub unsafe fn for_each(self, area: &Area, table: Shared<i64>, visit: impl Fn(Rows, u32)) {
        let [count, kind, rows, reciprocal] = self.entry(0).load();
        let own = hint::pin(thread::index());
        let part = (own * reciprocal) >> 16;
        let (mut index, first) = (own - part * count, part * rows);
        let entries = [table.add(first).cast(), table.add((first + rows).min(area.rows)).cast()];
        while (index < count) & (first < area.rows) {
            hint::keep_rolled();
            let column = transmute::<[u32; 4], Column>(self.entry(index + 1).load());
            let tile = shared::base::<u8>().add(area.at + first * area.pitch + column.tile);
            visit(Rows { column, entries, tile }, kind);
            index = hint::pin(index + THREADS);
        }
    }
}

impl Rows {
    /// Visits each pair: whether and where its units lie in the tensor, and where they lie in the tile.
    #[inline(always)]
    pub unsafe fn in_pairs(
        self,
        pitch: u32,
        visit: impl Fn([(Global<u8>, bool); 2], [Shared<u8>; 2]),
    ) {
        let Self { column, entries: [mut entry, end], mut tile } = self;
        loop {
            hint::keep_rolled();
            let ([first, second], next) = (entry.load(), tile.add(pitch));
            visit([locate(first, column.global), locate(second, column.global)], [tile, next]);
            (entry, tile) = (entry.add(1), Shared::at(hint::pin(next.address() + pitch)));
            if entry.address() >= end.address() {
                return;
            }
        }
    }

    /// The same for each row.
    #[inline(always)]
    pub unsafe fn one_by_one(self, pitch: u32, visit: impl Fn((Global<u8>, bool), Shared<u8>)) {
        let (mut entry, mut tile) = (self.entries[0].cast::<i64>(), self.tile);
        while entry.address() < self.entries[1].address() {
            hint::keep_rolled();
            visit(locate(entry.load(), self.column.global), tile);
            (entry, tile) = (entry.add(1), tile.add(pitch));
        }
    }
}
