//! Maps a block's threads onto a tile of the output, and onto that tile's updates.
//!
//! A *line* is the output along the indexed axis, at one position off that axis. An index can move
//! an update only within its line, so a *tile* of a few whole lines in shared memory holds every
//! target of their updates. A block takes one tile, and one *share* of each line's updates. Unless
//! tiles are too few to fill the GPU, there is only one share.
//!
//! Neighbouring threads follow memory. With two lines, `a` and `b`, of four threads each:
//!
//! ```text
//!               lines lie apart                  lines are interleaved
//!
//! update         0  1  2  3  4  5 ..               a  b
//!          a    t0 t1 t2 t3 t0 t1 ..          0   t0 t1
//!          b    t4 t5 t6 t7 t4 t5 ..          1   t2 t3
//!                                             2   t4 t5 ..
//!
//! shared        a0 a1 a2 .. b0 b1 b2 ..       a0 b0 a1 b1 a2 b2 ..
//! ```
//!
//! A *slot* is an element's total in that shared memory. Where many updates meet in a small tile, each
//! element has several *replicas* side by side, `a0 a0 a1 a1 ..`, and threads take them in turn.

use super::{
    arithmetic::{Arithmetic, Term},
    index::{Indices, WITH_LINE, read},
    policy::TILE_ITEMS,
    reduction::Reduction,
    vectors::each,
};
use selvedge_kernel::{
    Global, Shared, block::rank::NO_KEY, hint, offsets::Divisor, shared, shared_layout, thread,
    unroll,
};

/// A view of three axes: batches of lines.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    /// Of the first element.
    pub address: u64,
    /// The stride from one batch to the next.
    pub batch: i64,
    /// The stride from one line to the next.
    pub line: i64,
    /// The stride along a line.
    pub along: i32,
}

/// A scatter of at most three axes, cut into tiles.
///
/// # Safety
/// A kernel that takes it requires:
/// - Blocks have `1 << (log_lines + log_threads)` threads. There are `tiles * shares` of them for
///   each batch, and fewer than 2^31 in all.
/// - Shared memory is a [`TileStorage`] of `indices.len << (log_lines + log_replicas)` slots, and
///   `indices.len` is not 0. With one share, `log_replicas` is 0.
/// - `count` is below 2^31, and `shares` is `count / share_len`, rounded up.
/// - For each batch and each of `lines`, views of the launch hold `count` aligned elements of
///   `index` and `updates`, which it does not write, and `indices.len` of `data` and `out`.
/// - The elements of `out` are distinct. `data` is `out`, or shares nothing with it.
/// - With several shares, the elements of `out` are totals, which are wider than narrow updates.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TileParams {
    /// How to read the indices.
    pub indices: Indices,
    /// The indices.
    pub index: Lines,
    /// Their ordinals, which stand in the place of addresses.
    pub ordinals: Lines,
    /// The updates.
    pub updates: Lines,
    /// What a tile starts from, if there is one share.
    pub data: Lines,
    /// Where it goes.
    pub out: Lines,
    /// The lines in a batch.
    pub lines: u32,
    /// The updates of a line.
    pub count: u32,
    /// The updates of a line in each share.
    pub share_len: u32,
    /// The shares of a line.
    pub shares: Divisor,
    /// The tiles in a batch.
    pub tiles: Divisor,
    /// The log of the lines in a tile.
    pub log_lines: u32,
    /// The log of the threads for each line.
    pub log_threads: u32,
    /// The log of the replicas of each element.
    pub log_replicas: u32,
    /// Whether neighbours in memory belong to neighbouring lines, rather than to one.
    pub interleaved: bool,
    /// How updates combine.
    pub reduction: Reduction,
}

impl TileParams {
    #[inline(always)]
    fn slots(&self) -> u32 {
        (self.indices.len as u32) << (self.log_lines + self.log_replicas)
    }

    /// For filling and writing up to `most` elements of each line, from element `first` on.
    #[inline(always)]
    pub(super) fn window(&self, first: u32, most: u32) -> Self {
        let skip = |view: Lines| {
            let bytes = i64::from(first) * i64::from(view.along);
            Lines { address: view.address.wrapping_add_signed(bytes), ..view }
        };
        let mut window = Self { data: skip(self.data), out: skip(self.out), ..*self };
        window.indices.len = most.min(self.indices.len as u32 - first).into();
        window
    }
}

shared_layout! {
    /// A block's shared memory.
    pub struct TileStorage(slots: u32, total_bytes: u32) {
        tile: [u8; slots * total_bytes],
    }
}

/// A thread's part of its block's work.
pub struct ThreadMap<'a, T: Term> {
    /// It may be swapped for a [window](TileParams::window) of itself, and back.
    pub(super) of: &'a TileParams,
    batch: u32,
    /// Threads past the last line load from the first, and are not `active`: they change nothing.
    line: u32,
    active: bool,
    /// The share's number, its first update, and the one past its last.
    pub share: u32,
    pub start: u32,
    pub end: u32,
    /// The thread's number among those of its line, and how many they are.
    in_line: u32,
    pub threads: u32,
    /// The slot of its line's first element, and the stride to that of the next element.
    first_slot: u32,
    slot_stride: u32,
    pub slots: Shared<T::Total>,
    /// The first of its updates that had a bad index.
    first_bad: u32,
}

impl<'a, T: Term> ThreadMap<'a, T> {
    #[inline(always)]
    pub unsafe fn new(of: &'a TileParams) -> Self {
        let (rest, tile) = of.tiles.split(thread::block_x());
        let (batch, share) = of.shares.split(rest);
        let (thread, lines, threads) = (thread::index(), 1 << of.log_lines, 1 << of.log_threads);
        let (line_in_tile, in_line, first_slot, slot_stride) = if of.interleaved {
            (thread & (lines - 1), thread >> of.log_lines, thread & (lines - 1), lines)
        } else {
            let line = thread >> of.log_threads;
            (line, thread & (threads - 1), line * of.indices.len as u32, 1)
        };
        let line = (tile << of.log_lines) + line_in_tile;
        let start = share * of.share_len;
        Self {
            of,
            batch,
            // Otherwise a register would keep the line as it was, for the active threads.
            line: hint::pin(if line < of.lines { line } else { 0 }),
            active: line < of.lines,
            share,
            start,
            end: if of.indices.cancelled() { start } else { of.count.min(start + of.share_len) },
            in_line,
            threads,
            first_slot: first_slot << of.log_replicas,
            slot_stride: slot_stride << of.log_replicas,
            slots: TileStorage::new(of.slots(), size_of::<T::Total>() as u32).tile().cast(),
            first_bad: u32::MAX,
        }
    }

    /// Whether the block takes all the updates of its tile.
    #[inline(always)]
    pub fn owns_tile(&self) -> bool {
        self.of.shares.get() == 1
    }

    /// Element `along` of the thread's line in a view.
    #[inline(always)]
    pub fn element(&self, view: &Lines, along: u32) -> Global<u8> {
        let line = i64::from(self.batch) * view.batch + i64::from(self.line) * view.line;
        let along = i64::from(along as i32) * i64::from(view.along);
        Global::<u8>::at(view.address).byte_offset(line).byte_offset(along)
    }

    /// Visits the thread's elements of its line, with the first replica of each.
    #[inline(always)]
    pub fn for_each_element(&self, mut visit: impl FnMut(u32, Shared<T::Total>)) {
        let len = if self.active { self.of.indices.len as u32 } else { 0 };
        let mut along = self.in_line;
        while along < len {
            visit(along, self.slots.add(self.first_slot + along * self.slot_stride));
            along += self.threads;
        }
    }

    /// Fills the tile with the data if the block owns it, and else with the reduction's identity.
    /// A barrier must follow.
    #[inline(always)]
    pub unsafe fn fill_tile(&self) {
        let data = &self.of.data;
        if !self.owns_tile() {
            let slots = self.of.slots();
            let mut slot = thread::index();
            while slot < slots {
                self.slots.add(slot).store(self.of.reduction.identity());
                slot += thread::block_size();
            }
        } else if const { !T::IS_NARROW } {
            self.for_each_element(|along, slot| match size_of::<T>() {
                4 => shared::copy_with_line::<u32>(slot.cast(), self.element(data, along).cast()),
                _ => shared::copy_with_line::<u64>(slot.cast(), self.element(data, along).cast()),
            });
            shared::commit_copies();
            shared::wait_copies::<0>();
        } else if self.active {
            // Narrow elements are widened on their way, so they go through registers.
            let last = self.of.indices.len as u32 - 1;
            let mut first = self.in_line;
            while first <= last {
                let along = |i: usize| first + i as u32 * self.threads;
                let mut values = [T::with_bits(0); TILE_ITEMS];
                unroll!(TILE_ITEMS, |i| {
                    values[i] = self.element(data, along(i).min(last)).cast().load();
                });
                unroll!(TILE_ITEMS, |i| if along(i) <= last {
                    let slot = self.slots.add(self.first_slot + along(i) * self.slot_stride);
                    slot.store(values[i].total(self.of.reduction.signed));
                });
                first = along(TILE_ITEMS);
            }
        }
    }

    /// Writes the thread's slots to the output, for a block that owns its tile.
    #[inline(always)]
    pub unsafe fn write_tile(&self) {
        self.for_each_element(
            #[inline(always)]
            |along, slot| {
                let total = slot.load();
                let mut value = T::from_total(total);
                // Widening changes the bits of a NaN, which an element without updates must keep.
                if T::IS_NARROW && total.is_nan() {
                    let old: T = self.element(&self.of.data, along).cast().load();
                    value = if old.total(false).is_nan() { old } else { value };
                }
                self.element(&self.of.out, along).cast().store(value);
            },
        );
    }

    /// The thread's next `N` updates from `start` on, and the slot that each is aimed at. One that is
    /// past the end, or whose index is bad or ignored, has [`NO_KEY`].
    #[inline(always)]
    pub unsafe fn load_updates<const N: usize>(&mut self, start: u32) -> ([T; N], [u32; N]) {
        let TileParams { indices, index, updates, .. } = self.of;
        // Its addresses are quick to find again, and would each keep two registers.
        self.line = hint::pin(self.line);
        let along = |i: usize| start + self.in_line + i as u32 * self.threads;
        // Items past the end repeat the last, so that loads need no branch.
        let clamped = |i: usize| along(i).min(self.end - 1);
        let mut values = [T::with_bits(0); N];
        unroll!(N, |i| values[i] = read::<T, WITH_LINE>(self.element(updates, clamped(i))));
        let loaded = indices.load::<N, WITH_LINE>(|i| self.element(index, clamped(i)));

        let end = if self.active { self.end } else { 0 };
        let first_slot = self.first_slot + (self.in_line & ((1 << self.of.log_replicas) - 1));
        let slot_of =
            |element: u32| first_slot.wrapping_add(element.wrapping_mul(self.slot_stride));
        if indices.are_plain(&loaded) & (along(N - 1) < end) {
            return (values, each!(|i| slot_of(loaded[i] as u32)));
        }
        let (mut slots, mut bad) = ([NO_KEY; N], u32::MAX);
        // Backwards, so that the first bad index is the one left in `bad`.
        unroll!(N, |from_end| {
            let i = N - 1 - from_end;
            let (element, valid) = resolve_in_line(loaded[i], indices.len);
            let counts = !indices.is_ignored(loaded[i]);
            slots[i] = if valid & counts & (along(i) < end) { slot_of(element) } else { NO_KEY };
            bad = if !valid & counts { along(i) } else { bad };
        });
        self.first_bad = self.first_bad.min(bad);
        (values, slots)
    }

    /// Reports the first bad index that the thread loaded.
    #[inline(always)]
    pub unsafe fn report_bad_index(&self) {
        if self.active && self.first_bad < self.end {
            let ordinal = self.element(&self.of.ordinals, self.first_bad).address();
            self.of.indices.report(ordinal as i64, self.element(&self.of.index, self.first_bad));
        }
    }
}

/// The element that `index` names in a line of `len`, and whether it is valid: in `-len..len`.
///
/// Adding `len` moves that range to `0..2 * len`, and anything below it wraps to a huge number, so
/// one unsigned comparison checks both ends. That alone needs all 64 bits. The element is `index`,
/// or `index + len` if it is negative, and as unsigned 32-bit numbers the right one is the lesser:
///
/// ```text
/// len 5     index            -6           -5           -1      0    4     5
///           index + len    huge            0            4      5    9    10    valid if below 10
///           index as u32          0xfffffffb   0xffffffff      0    4
///           the lesser                     0            4      0    4
/// ```
///
/// That holds for `len` up to 2^31, and a line that fits in shared memory is far shorter.
#[inline(always)]
fn resolve_in_line(index: i64, len: u64) -> (u32, bool) {
    let raised = len.wrapping_add_signed(index);
    ((raised as u32).min(index as u32), raised < 2 * len)
}
