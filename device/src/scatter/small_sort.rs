//! A stable sort of few pairs in one launch, where the launches of the [radix sort](super::sort)
//! would cost more than its work.
//!
//! Each block owns a range of keys, and reads *all* the pairs. It counts those below its range, which
//! tells it where its own go, so no block needs another. It then sorts its own by their low bits,
//! a digit in each pass. A pass is two sweeps, in which each warp takes a slice of the pairs:
//!
//! ```text
//! 1 count   counters[warp][digit] += 1
//! 2 scan    thread d turns column d into the place of each warp's first pair with digit d
//! 3 place   each pair goes to counters[warp][digit]++, in the order of the lanes
//! ```
//!
//! Later passes read only the block's own pairs, back and forth between two buffers.

use super::{
    policy::{LONG_SEGMENT, SMALL_SORT_ITEMS as ITEMS, SMALL_SORT_THREADS},
    segments::{Pairs, Segments},
};
use core::ops::Range;
use selvedge_kernel::{
    Plain, Shared, WARP, atomic,
    block::{
        rank::{Digit, NO_KEY},
        scan,
    },
    card, hint, shared_layout, thread, unroll, warp,
};

const WARPS: u32 = SMALL_SORT_THREADS / WARP;

/// The whole sort.
///
/// # Safety
/// - Blocks have [`SMALL_SORT_THREADS`] threads and a [`SmallSortStorage`]. There are
///   `(key_count >> range_bits) + 1`, and the keys are below `key_count`, or [`NO_KEY`].
/// - `range_bits` is below 32 and at most `passes * bits`, and `1 << bits` at most a block's threads.
/// - `from`, `spare` and `sorted.pairs` hold `sorted.count` each, which is below 2^31, apart from
///   each other and in views that the launch updates. So are the state, which is reset, and the
///   offsets, which are null unless there is one pass, of `range_bits`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SmallSortParams {
    /// The pairs before.
    pub from: Pairs,
    /// Room for those of every other pass.
    pub spare: Pairs,
    /// The pairs after.
    pub sorted: Segments,
    /// The log of the keys that a block owns.
    pub range_bits: u32,
    /// The number of passes.
    pub passes: u32,
    /// The width of a digit.
    pub bits: u32,
}

shared_layout! {
    /// A block's shared memory.
    pub struct SmallSortStorage(bits: u32) {
        warp_sums: [u64; WARPS],
        counters: [u32; WARPS << bits],
    }
}

#[inline(always)]
pub unsafe fn sort<T: Plain + Default>(params: &SmallSortParams) {
    let SmallSortParams { sorted, spare, passes, bits, .. } = *params;
    let (mut from, mut pairs) = (params.from, 0..sorted.count as u32);
    for number in 0..passes {
        let to = if (passes - number) % 2 == 1 { sorted.pairs } else { spare };
        let pass = Pass { params, from, digit: Digit::new(number * bits, bits), pairs: &pairs };
        let below = pass.count();
        thread::sync_threads();
        let own = pass.scan(if number == 0 { 0 } else { pairs.start }, below);
        thread::sync_threads();
        pass.place::<T>(to);
        thread::sync_threads();
        (from, pairs) = (to, own);
    }
    if thread::block_x() == thread::grid_x() - 1 && thread::index() == 0 {
        sorted.state.kept().store(pairs.end.into());
    }
}

struct Pass<'a> {
    params: &'a SmallSortParams,
    from: Pairs,
    digit: Digit,
    pairs: &'a Range<u32>,
}

impl Pass<'_> {
    #[inline(always)]
    fn counter(&self, warp: u32, digit: u32) -> Shared<u32> {
        SmallSortStorage::new(self.params.bits).counters().add(warp << self.params.bits | digit)
    }

    #[inline(always)]
    fn own_counter(&self, key: u32) -> Shared<u32> {
        self.counter(thread::index() / WARP, self.digit.of(key))
    }

    #[inline(always)]
    fn owns(&self, key: u32) -> bool {
        key >> self.params.range_bits == thread::block_x() && key != NO_KEY
    }

    /// Visits the warp's slice, with the lane's first pair and its keys, which are a warp apart.
    #[inline(always)]
    unsafe fn sweep(&self, mut visit: impl FnMut(u32, [u32; ITEMS])) {
        let slice = (self.pairs.end - self.pairs.start).div_ceil(SMALL_SORT_THREADS) * WARP;
        let mut start = self.pairs.start + thread::index() / WARP * slice;
        let end = self.pairs.end.min(start + slice);
        while start < end {
            let (first, mut keys) = (start + warp::lane(), [NO_KEY; ITEMS]);
            unroll!(ITEMS, |i| if first + i as u32 * WARP < end {
                keys[i] = self.from.keys.add(first.into()).add(i as u64 * u64::from(WARP)).load();
            });
            visit(first, keys);
            start += WARP * ITEMS as u32;
        }
    }

    /// Also gives how many of the thread's keys lie below the block's range.
    #[inline(always)]
    unsafe fn count(&self) -> u32 {
        let (mut digit, mut below) = (warp::lane(), 0);
        while digit < 1 << self.params.bits {
            self.counter(thread::index() / WARP, digit).store(0);
            digit += WARP;
        }
        warp::sync();
        self.sweep(
            #[inline(always)]
            |_, keys| {
                unroll!(ITEMS, |i| {
                    below += u32::from(keys[i] >> self.params.range_bits < thread::block_x());
                    if self.owns(keys[i]) {
                        atomic::add_u32(self.own_counter(keys[i]), 1);
                    }
                })
            },
        );
        below
    }

    /// Gives the places of the block's pairs, which follow `start` and all threads' `below`.
    #[inline(always)]
    unsafe fn scan(&self, start: u32, below: u32) -> Range<u32> {
        let (SmallSortParams { sorted, range_bits, bits, .. }, digit) =
            (*self.params, thread::index());
        // Or on Turing the counters' addresses are kept from pass to pass, and spill.
        let digit = if card::is_turing() { hint::pin(digit) } else { digit };
        let (has_digit, mut count) = (digit < 1 << bits, 0);
        if has_digit {
            for first in (0..WARPS).step_by(ITEMS) {
                hint::keep_rolled();
                unroll!(ITEMS, |i| count += self.counter(first + i as u32, digit).load());
            }
        }
        // One scan serves both sums.
        let both = u64::from(below) << 32 | u64::from(count);
        let (before, total) = scan::block_sums(both, SmallSortStorage::new(bits).warp_sums());
        let start = start + (total >> 32) as u32;
        if has_digit {
            let (key, mut place) = (thread::block_x() << range_bits | digit, start + before as u32);
            if sorted.has_offsets() && key <= sorted.key_count {
                sorted.offsets.add(key.into()).store(place);
                if count >= LONG_SEGMENT {
                    atomic::store(sorted.state.has_long_segment(), 1);
                }
            }
            for first in (0..WARPS).step_by(ITEMS) {
                hint::keep_rolled();
                let (counter, mut counts) =
                    (|i: usize| self.counter(first + i as u32, digit), [0; ITEMS]);
                unroll!(ITEMS, |i| counts[i] = counter(i).load());
                unroll!(ITEMS, |i| {
                    counter(i).store(place);
                    place += counts[i];
                });
            }
        }
        start..start + total as u32
    }

    #[inline(always)]
    unsafe fn place<T: Plain + Default>(&self, to: Pairs) {
        let lane = warp::lane();
        self.sweep(
            #[inline(always)]
            |first, keys| {
                let (mut values, mut places) = ([T::default(); ITEMS], [0; ITEMS]);
                let first_value = self.from.values.cast::<T>().add(first.into());
                unroll!(ITEMS, |i| if self.owns(keys[i]) {
                    values[i] = first_value.add(i as u64 * u64::from(WARP)).load();
                });
                unroll!(ITEMS, |i| if warp::ballot(self.owns(keys[i])) != 0 {
                    let (owns, counter) = (self.owns(keys[i]), self.own_counter(keys[i]));
                    let peers = warp::match_any(if owns { self.digit.of(keys[i]) } else { NO_KEY });
                    places[i] = counter.load() + (peers & ((1 << lane) - 1)).count_ones();
                    warp::sync();
                    // The highest of the peers counts for them all.
                    if owns && peers >> lane == 1 {
                        counter.store(places[i] + 1);
                    }
                    warp::sync();
                });
                unroll!(ITEMS, |i| if self.owns(keys[i]) {
                    to.store(places[i].into(), (keys[i], values[i]));
                });
            },
        );
    }
}
