//! Ranks a block's keys by one digit, as CUB's `BlockRadixRank` does: the step of a radix sort that
//! finds each key's place.
//!
//! Keys are *warp-striped*: with `ITEMS` for each thread, item `i` of lane `l` of warp `w` is key
//! number `(w * ITEMS + i) * 32 + l`. Keys with the same digit keep that order.
//!
//! ```text
//! counters   digit 0  1  2 ..            digit 0  1  2 ..
//!   warp 0         2  0  1       -->           0  3  5       where the warp's first key
//!   warp 1         1  2  0                     2  3  6       with that digit goes
//!
//!   1 each warp counts its digits,       2 thread d sums column d, and a scan over the block
//!     and ranks its keys among its own     turns the counts into starts
//! ```

use super::scan;
use crate::{Shared, WARP, thread, unroll, warp};
use core::ops::Range;

/// Stands for no key, as past the end of the input. It is not counted, and has no rank.
pub const NO_KEY: u32 = u32::MAX;

/// Some neighbouring bits of a key.
#[derive(Clone, Copy, Debug)]
pub struct Digit {
    shift: u32,
    bits: u32,
}

impl Digit {
    /// `bits` bits, from bit `shift` up. Each is below 32, and their sum is at most 32.
    #[inline(always)]
    pub const fn new(shift: u32, bits: u32) -> Self {
        Self { shift, bits }
    }

    /// Its value in `key`.
    #[inline(always)]
    pub const fn of(self, key: u32) -> u32 {
        key >> self.shift & ((1 << self.bits) - 1)
    }
}

/// For each of a lane's keys, a mask of the lanes whose same item agrees with it in `bits`, which
/// end at 32 or before. [`NO_KEY`] agrees with none, not even with itself.
///
/// It takes a vote for each bit, which in our scatter measures faster than [`warp::match_any`].
///
/// # Safety
/// The warp is whole, and every lane of it reaches this same call with the same `bits`.
#[inline(always)]
pub unsafe fn peers<const ITEMS: usize>(keys: &[u32; ITEMS], bits: Range<u32>) -> [u32; ITEMS] {
    let mut peers = [0; ITEMS];
    unroll!(ITEMS, |i| {
        let present = warp::ballot(keys[i] != NO_KEY);
        peers[i] = if keys[i] != NO_KEY { present } else { 0 };
    });
    for bit in bits {
        unroll!(ITEMS, |i| {
            let set = keys[i] & (1 << bit) != 0;
            peers[i] &= warp::ballot(set) ^ if set { 0 } else { u32::MAX };
        });
    }
    peers
}

/// The ranks of one thread's keys, in a block of `WARPS` warps with `ITEMS` keys for each thread.
/// Both are from 1 to 32.
///
/// ```
/// use selvedge_kernel::{block::rank::{Digit, RadixRank}, shared_layout, thread, unroll};
///
/// type Ranks = RadixRank<8, 4>;
///
/// shared_layout! {
///     struct Storage { counters: [u16; Ranks::COUNTERS], warp_sums: [u32; 8], sorted: [u32; 1024] }
/// }
///
/// /// Sorts the keys of 256 threads by their low byte, into shared memory.
/// unsafe fn sort(keys: [u32; 4]) {
///     let storage = Storage::new();
///     unsafe {
///         let ranks = Ranks::new(keys, Digit::new(0, 8), storage.counters(), storage.warp_sums());
///         thread::sync_threads();
///         unroll!(4, |i| storage.sorted().add(ranks.get(i)).store(keys[i]));
///     }
/// }
/// ```
#[derive(Debug)]
pub struct RadixRank<const WARPS: usize, const ITEMS: usize> {
    keys: [u32; ITEMS],
    digit: Digit,
    /// For each key, the warp's earlier ones with its digit.
    in_warp: [u32; ITEMS],
    /// The warp's row of the counters.
    starts: Shared<u16>,
    digit_run: (u32, u32),
    total: u32,
}

impl<const WARPS: usize, const ITEMS: usize> RadixRank<WARPS, ITEMS> {
    const THREADS: u32 = WARPS as u32 * WARP;

    /// The counters that it needs in shared memory.
    pub const COUNTERS: u32 = WARPS as u32 * Self::THREADS;

    /// Counts the block's keys. It leaves the last barrier to the caller, who can start loads first.
    ///
    /// # Safety
    /// - The block has `WARPS` warps. Every thread of it reaches this same call, which holds
    ///   barriers, with the same digit and pointers.
    /// - The digit has no more values than the block has threads.
    /// - `counters` is aligned to 16 bytes and has room for [`COUNTERS`](Self::COUNTERS), and
    ///   `warp_sums` has room for `WARPS`. A barrier parts this call from earlier use of `counters`,
    ///   and from later use of either.
    #[inline(always)]
    pub unsafe fn new(
        keys: [u32; ITEMS],
        digit: Digit,
        counters: Shared<u16>,
        warp_sums: Shared<u32>,
    ) -> Self {
        let thread = thread::index();
        let starts = counters.add(thread / WARP * Self::THREADS);

        // 1. Within each warp.
        let in_warp = Self::rank_in_warp(&keys, digit, starts);
        thread::sync_threads();

        // 2. Across the block.
        let has_digit = thread < 1 << digit.bits;
        let counter = |warp: usize| counters.add(warp as u32 * Self::THREADS + thread);
        let mut count = 0;
        if has_digit {
            unroll!(WARPS, |warp| count += counter(warp).load());
        }
        let (before, total) = scan::block_sums(u32::from(count), warp_sums);
        if has_digit {
            let mut start = before as u16;
            unroll!(WARPS, |warp| {
                let own = counter(warp).load();
                counter(warp).store(start);
                start += own;
            });
        }
        Self { keys, digit, in_warp, starts, digit_run: (before, count.into()), total }
    }

    #[inline(always)]
    unsafe fn rank_in_warp(keys: &[u32; ITEMS], digit: Digit, counts: Shared<u16>) -> [u32; ITEMS] {
        let lane = warp::lane();
        // Zeroes the counts, eight to a store.
        unroll!(4, |round| {
            let vector = round as u32 * WARP + lane;
            if vector < Self::THREADS / 8 {
                counts.cast::<[u32; 4]>().add(vector).store([0; 4]);
            }
        });
        let peers = peers(keys, digit.shift..digit.shift + digit.bits);
        let mut ranks = [0; ITEMS];
        unroll!(ITEMS, |i| {
            let count = counts.add(digit.of(keys[i]));
            warp::sync();
            ranks[i] = u32::from(count.load()) + (peers[i] & ((1 << lane) - 1)).count_ones();
            warp::sync();
            // The highest of the peers counts for them all.
            if peers[i] >> lane == 1 {
                count.store(ranks[i] as u16 + 1);
            }
        });
        ranks
    }

    /// How many of the block's keys come before the thread's key number `item`, which is not
    /// [`NO_KEY`]. Call it within [`unroll!`], so that `item` is a constant.
    ///
    /// # Safety
    /// A barrier has come since [`new`](Self::new), and nothing has written the counters since.
    #[inline(always)]
    pub unsafe fn get(&self, item: usize) -> u32 {
        u32::from(self.starts.add(self.digit.of(self.keys[item])).load()) + self.in_warp[item]
    }

    /// How many of the block's keys have a digit below this thread's index, and how many have that
    /// digit.
    #[inline(always)]
    #[doc(hidden)]
    pub fn digit_run(&self) -> (u32, u32) {
        self.digit_run
    }

    /// How many keys the block has, less those that are [`NO_KEY`].
    #[inline(always)]
    pub fn total(&self) -> u32 {
        self.total
    }
}
