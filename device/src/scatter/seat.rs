//! Holds whole lines of the output in shared memory while their updates stream past.
//!
//! A line is all the elements along the axis at one position off it. A tile is a few neighbouring
//! lines. A block takes one tile and either all of its updates or one piece of them.

use super::{Indices, Rule, index::read, number::Number};
use crate::{
    arch::{Global, Shared, shared, thread},
    unroll,
    walk::Divisor,
};

/// The most updates that a thread has in flight. Only 32-bit types have the registers for all.
pub const TILE_BATCH: usize = 8;

/// Marks an update that is past the end or has a bad index.
pub const NO_SLOT: u32 = u32::MAX;

/// A view of three axes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Strided {
    /// Of the first element.
    pub address: u64,
    /// The step from one group of lines to the next.
    pub group: i64,
    /// The step from one line to the next.
    pub line: i64,
    /// The step along a line.
    pub along: i32,
}

/// A scatter of at most three axes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Tiles {
    /// How to read the indices.
    pub indices: Indices,
    /// The indices.
    pub index: Strided,
    /// Their row-major places in their tensor.
    pub places: Strided,
    /// The updates.
    pub updates: Strided,
    /// What a tile starts from, unless it takes only a piece.
    pub data: Strided,
    /// Where it goes.
    pub out: Strided,
    /// The lines in a group.
    pub lines: u32,
    /// The updates of a line.
    pub count: u32,
    /// The updates of a line in each piece.
    pub piece: u32,
    /// The pieces of a line.
    pub pieces: Divisor,
    /// The tiles in a group.
    pub tiles: Divisor,
    /// The log of the lines in a tile.
    pub line_bits: u32,
    /// The log of the threads for each line.
    pub thread_bits: u32,
    /// The log of the copies of each element, over which threads spread their updates.
    pub copy_bits: u32,
    /// Whether memory runs across the lines, so that neighbouring threads should too.
    pub across: bool,
    /// The reduction.
    pub rule: Rule,
}

/// A thread's share of its block's work.
pub struct Seat<'a, T> {
    of: &'a Tiles,
    group: u32,
    /// Threads past the last line repeat the first, and change nothing.
    line: u32,
    active: bool,
    pub piece: u32,
    /// The piece's first update, and the one past its last.
    pub start: u32,
    pub end: u32,
    /// The thread's number among those of its line, and how many they are.
    turn: u32,
    pub threads: u32,
    /// The first copy of its line's first element, and the step to the next element.
    first_slot: u32,
    slot_step: u32,
    pub slots: Shared<T>,
    first_bad: u32,
}

impl<'a, T: Number> Seat<'a, T> {
    #[inline(always)]
    pub unsafe fn new(of: &'a Tiles) -> Self {
        let (rest, tile) = of.tiles.split(thread::block_x());
        let (group, piece) = of.pieces.split(rest);
        let (thread, lines, threads) = (thread::index(), 1 << of.line_bits, 1 << of.thread_bits);
        let (own, turn, first_slot, slot_step) = if of.across {
            (thread & (lines - 1), thread >> of.line_bits, thread & (lines - 1), lines)
        } else {
            let own = thread >> of.thread_bits;
            (own, thread & (threads - 1), own * of.indices.len as u32, 1)
        };
        let line = (tile << of.line_bits) + own;
        let start = piece * of.piece;
        Self {
            of,
            group,
            line: if line < of.lines { line } else { 0 },
            active: line < of.lines,
            piece,
            start,
            end: if of.indices.cancelled() { start } else { of.count.min(start + of.piece) },
            turn,
            threads,
            first_slot: first_slot << of.copy_bits,
            slot_step: slot_step << of.copy_bits,
            slots: shared::base(),
            first_bad: u32::MAX,
        }
    }

    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.of.pieces.get() == 1
    }

    /// Element `along` of the thread's line in a view.
    #[inline(always)]
    pub fn element(&self, view: &Strided, along: u32) -> Global<u8> {
        let line = i64::from(self.group) * view.group + i64::from(self.line) * view.line;
        let along = i64::from(along as i32) * i64::from(view.along);
        Global::<u8>::at(view.address).byte_offset(line).byte_offset(along)
    }

    /// Visits the thread's share of its line's elements, with the first copy of each.
    #[inline(always)]
    pub fn for_each_element(&self, mut visit: impl FnMut(u32, Shared<T>)) {
        let len = if self.active { self.of.indices.len as u32 } else { 0 };
        let mut along = self.turn;
        while along < len {
            visit(along, self.slots.add(self.first_slot + along * self.slot_step));
            along += self.threads;
        }
    }

    /// Starts the tile. A barrier must follow.
    #[inline(always)]
    pub unsafe fn fill(&self) {
        let data = &self.of.data;
        if !self.is_whole() {
            let slots = (self.of.indices.len as u32) << (self.of.line_bits + self.of.copy_bits);
            let mut slot = thread::index();
            while slot < slots {
                self.slots.add(slot).store(self.of.rule.identity());
                slot += thread::block_size();
            }
        } else if const { size_of::<T>() >= 4 } {
            self.for_each_element(|along, slot| match size_of::<T>() {
                4 => shared::copy_async::<u32>(slot.cast(), self.element(data, along).cast()),
                _ => shared::copy_async::<u64>(slot.cast(), self.element(data, along).cast()),
            });
            shared::commit_copies();
            shared::wait_copies::<0>();
        } else if self.active {
            let last = self.of.indices.len as u32 - 1;
            let mut first = self.turn;
            while first <= last {
                let along = |i: usize| first + i as u32 * self.threads;
                let mut values = [T::with_bits(0); TILE_BATCH];
                unroll!(TILE_BATCH, |i| {
                    values[i] = self.element(data, along(i).min(last)).cast().load();
                });
                unroll!(TILE_BATCH, |i| if along(i) <= last {
                    self.slots.add(self.first_slot + along(i) * self.slot_step).store(values[i]);
                });
                first = along(TILE_BATCH);
            }
        }
    }

    /// The thread's next `N` updates from `start` on, and their slots.
    #[inline(always)]
    pub unsafe fn load<const N: usize>(&mut self, start: u32) -> ([T; N], [u32; N]) {
        let Tiles { indices, index, updates, .. } = self.of;
        let along = |i: usize| start + self.turn + i as u32 * self.threads;
        let clamped = |i: usize| along(i).min(self.end - 1);
        let mut values = [T::with_bits(0); N];
        unroll!(N, |i| values[i] = read::<T, false>(self.element(updates, clamped(i))));
        let loaded = indices.load::<N, false>(|i| self.element(index, clamped(i)));

        let end = if self.active { self.end } else { 0 };
        let first_slot = self.first_slot + (self.turn & ((1 << self.of.copy_bits) - 1));
        let (mut slots, mut bad) = ([NO_SLOT; N], u32::MAX);
        unroll!(N, |from_end| {
            let i = N - 1 - from_end;
            // A line is short, so that all but the check can be done in 32 bits.
            let raised = indices.len.wrapping_add_signed(loaded[i]);
            let (target, valid) = ((raised as u32).min(loaded[i] as u32), raised < 2 * indices.len);
            let slot = first_slot.wrapping_add(target.wrapping_mul(self.slot_step));
            slots[i] = if valid & (along(i) < end) { slot } else { NO_SLOT };
            bad = if valid { bad } else { along(i) };
        });
        self.first_bad = self.first_bad.min(bad);
        (values, slots)
    }

    /// Reports the first bad index that was loaded.
    #[inline(always)]
    pub unsafe fn report(&self) {
        if self.active && self.first_bad < self.end {
            let place = self.element(&self.of.places, self.first_bad).address();
            self.of.indices.report(place as i64, self.element(&self.of.index, self.first_bad));
        }
    }
}
