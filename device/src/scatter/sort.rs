//! A stable radix sort of updates by target, least significant digit first.
//!
//! Each pass counts the digits in each block's share, scans the counts, and spreads the records.
//! No block waits for another.

use super::{
    POSITIONS_PER_THREAD, Positions,
    positions::Batch,
    scan::{self, lane},
    thread_number,
};
use crate::{
    arch::{Global, Plain, Shared, WARP, atomic, shared, thread, warp},
    unroll,
};

/// The widest digit. A block has a thread for each of its values.
pub const MAX_DIGIT_BITS: u32 = 9;
/// The threads in a block that counts or spreads.
pub const SORT_THREADS: u32 = 1 << MAX_DIGIT_BITS;
/// The records that a block takes at a time.
pub const SORT_TILE: u32 = SORT_THREADS * BATCH as u32;

const BATCH: usize = 8;
const WARPS: u32 = SORT_THREADS / WARP;
/// The key of an update that is not to be applied. The first pass leaves it out.
const DROPPED: u32 = u32::MAX;

/// The shared memory that spreading needs.
pub const fn spread_shared_bytes(payload_bytes: u32) -> u32 {
    (WARPS + SORT_THREADS) * 8 + WARPS * SORT_THREADS * 2 + SORT_TILE * (4 + payload_bytes)
}

/// Makes a record of each update: its target's number in the window, and a payload.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Records {
    /// The updates.
    pub positions: Positions,
    /// Receives the keys.
    pub keys: Global<u32>,
    /// Receives the payloads.
    pub payloads: Global<u8>,
}

/// The payload is the update.
#[inline(always)]
pub unsafe fn record_values<T: Plain>(params: &Records) {
    let batch = Batch::new(&params.positions);
    record(params, &batch, batch.load_updates::<T>());
}

/// The payload is the address of a row of updates.
#[inline(always)]
pub unsafe fn record_rows(params: &Records) {
    let batch = Batch::new(&params.positions);
    let mut rows = [0; POSITIONS_PER_THREAD];
    unroll!(POSITIONS_PER_THREAD, |i| rows[i] = batch.update(i).address());
    record(params, &batch, rows);
}

#[inline(always)]
unsafe fn record<T: Plain>(params: &Records, batch: &Batch, payloads: [T; POSITIONS_PER_THREAD]) {
    let targets = batch.targets();
    unroll!(POSITIONS_PER_THREAD, |i| if batch.exists(i) {
        let ((target, wanted), at) = (targets[i], batch.position(i).into());
        let key = if wanted { (target - params.positions.window[0]) as u32 } else { DROPPED };
        params.keys.add(at).store(key);
        params.payloads.cast().add(at).store(payloads[i]);
    });
}

/// One digit of the sort.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// The keys before and after.
    pub keys: [Global<u32>; 2],
    /// The payloads before and after.
    pub payloads: [Global<u8>; 2],
    /// For each digit and block: its records, and once scanned, those of the blocks before.
    pub counts: Global<u64>,
    /// The records of each digit.
    pub totals: Global<u64>,
    /// The records that the first pass kept.
    pub kept: Global<u64>,
    /// The records before the first pass.
    pub records: u64,
    /// The records in a block's share.
    pub share: u64,
    /// The blocks that count and spread.
    pub blocks: u32,
    /// The digit's lowest bit.
    pub shift: u32,
    /// The digit's width.
    pub bits: u32,
}

impl Pass {
    #[inline(always)]
    fn digit(&self, key: u32) -> u32 {
        key >> self.shift & ((1 << self.bits) - 1)
    }

    /// This block's first record, and how many it has.
    #[inline(always)]
    unsafe fn own_share(&self) -> (u64, u32) {
        let records = if self.shift == 0 { self.records } else { self.kept.load() };
        let first = u64::from(thread::block_x()) * self.share;
        (first, records.saturating_sub(first).min(self.share) as u32)
    }

    /// Asks for the tile at `start` of this block's share.
    #[inline(always)]
    unsafe fn prefetch_tile<T>(&self, start: u32) {
        let own = u64::from(start + thread::index() * BATCH as u32);
        let record = u64::from(thread::block_x()) * self.share + own;
        if own < self.share && record < self.records {
            shared::prefetch_l2(self.keys[0].add(record));
            shared::prefetch_l2(self.payloads[0].cast::<T>().add(record));
        }
    }

    #[inline(always)]
    fn count_of(&self, digit: u32, block: u32) -> Global<u64> {
        self.counts.add((digit * self.blocks + block).into())
    }
}

#[inline(always)]
pub unsafe fn count(pass: &Pass) {
    let (thread, bins) = (thread::index(), shared::base::<u32>());
    bins.add(thread).store(0);
    thread::sync_threads();
    let (first, len) = pass.own_share();
    let mut start = thread;
    while start < len {
        let mut keys = [DROPPED; BATCH];
        unroll!(BATCH, |i| {
            if start < len {
                keys[i] = pass.keys[0].add(first + u64::from(start)).load();
            }
            start += SORT_THREADS;
        });
        unroll!(BATCH, |i| if keys[i] != DROPPED {
            atomic::add_u32(bins.add(pass.digit(keys[i])), 1);
        });
    }
    thread::sync_threads();
    if thread < 1 << pass.bits {
        let count = bins.add(thread).load().into();
        // One block alone needs no scan.
        if pass.blocks == 1 {
            pass.totals.add(thread.into()).store(count);
        }
        pass.count_of(thread, thread::block_x()).store(if pass.blocks == 1 { 0 } else { count });
    }
}

/// A block for each digit.
#[inline(always)]
pub unsafe fn scan(pass: &Pass) {
    let (digit, mut first, mut total) = (thread::block_x(), 0, 0);
    while first < pass.blocks {
        let block = first + thread::index();
        let count = if block < pass.blocks { pass.count_of(digit, block).load() } else { 0 };
        let (before, sum) = scan::block_sums::<true>(count, shared::base());
        if block < pass.blocks {
            pass.count_of(digit, block).store(total + before);
        }
        (first, total) = (first + thread::block_size(), total + sum);
        thread::sync_threads();
    }
    if thread::index() == 0 {
        pass.totals.add(digit.into()).store(total);
    }
}

/// Sorts each tile in shared memory first, so that records leave in runs.
#[inline(always)]
pub unsafe fn spread<T: Plain + Default>(pass: &Pass) {
    let sums = shared::base::<u64>();
    // For each digit, what turns a place in the sorted tile into a place in the output.
    let moves = sums.add(WARPS);
    let counters = moves.add(SORT_THREADS).cast::<u16>();
    let sorted_keys = counters.add(WARPS * SORT_THREADS).cast::<u32>();
    let sorted_payloads = sorted_keys.add(SORT_TILE).cast::<T>();

    let thread = thread::index();
    let own_counters = counters.add(thread / WARP * SORT_THREADS);
    pass.prefetch_tile::<T>(0);
    let mut next_place = first_place_of_digit(pass, sums);
    let (first, len) = pass.own_share();
    let mut start = 0;
    while start < len {
        let own_start = start + thread / WARP * (WARP * BATCH as u32) + lane();
        let record = |i: usize| first + u64::from(own_start) + i as u64 * u64::from(WARP);
        let mut keys = [DROPPED; BATCH];
        unroll!(BATCH, |i| if own_start + i as u32 * WARP < len {
            keys[i] = pass.keys[0].add(record(i)).load();
        });
        pass.prefetch_tile::<T>(start + SORT_TILE);
        let ranks = rank_in_warp(pass, &keys, own_counters);
        thread::sync_threads();

        let counter = |warp: usize| counters.add(warp as u32 * SORT_THREADS + thread);
        let mut count = 0;
        if thread < 1 << pass.bits {
            unroll!(WARPS as usize, |warp| count += counter(warp).load());
        }
        let (before, kept) = scan::block_sums::<false>(count.into(), sums);
        if thread < 1 << pass.bits {
            let mut place = before as u16;
            unroll!(WARPS as usize, |warp| {
                let own = counter(warp).load();
                counter(warp).store(place);
                place += own;
            });
            moves.add(thread).store(next_place.wrapping_sub(before));
            next_place += u64::from(count);
        }
        let mut payloads = [T::default(); BATCH];
        unroll!(BATCH, |i| if keys[i] != DROPPED {
            payloads[i] = pass.payloads[0].cast().add(record(i)).load();
        });
        thread::sync_threads();

        unroll!(BATCH, |i| if keys[i] != DROPPED {
            let place = u32::from(own_counters.add(pass.digit(keys[i])).load()) + ranks[i];
            sorted_keys.add(place).store(keys[i]);
            sorted_payloads.add(place).store(payloads[i]);
        });
        thread::sync_threads();

        unroll!(BATCH, |i| {
            let place = thread + i as u32 * SORT_THREADS;
            if place < kept as u32 {
                let key = sorted_keys.add(place).load();
                let at = moves.add(pass.digit(key)).load().wrapping_add(place.into());
                pass.keys[1].add(at).store(key);
                pass.payloads[1].cast().add(at).store(sorted_payloads.add(place).load());
            }
        });
        start += SORT_TILE;
    }
}

/// Where this block's first record with the digit `thread::index()` goes.
#[inline(always)]
unsafe fn first_place_of_digit(pass: &Pass, sums: Shared<u64>) -> u64 {
    let (digit, mut total, mut earlier_blocks) = (thread::index(), 0, 0);
    if digit < 1 << pass.bits {
        total = pass.totals.add(digit.into()).load();
        earlier_blocks = pass.count_of(digit, thread::block_x()).load();
    }
    let (lower_digits, kept) = scan::block_sums::<true>(total, sums);
    if pass.shift == 0 && thread_number() == 0 {
        pass.kept.store(kept);
    }
    lower_digits + earlier_blocks
}

/// Counts the warp's digits, and gives each key the number of earlier ones with its digit.
#[inline(always)]
unsafe fn rank_in_warp(pass: &Pass, keys: &[u32; BATCH], counters: Shared<u16>) -> [u32; BATCH] {
    unroll!(2, |half| counters.cast::<[u32; 4]>().add(half as u32 * WARP + lane()).store([0; 4]));
    let peers = scan::peers(keys, pass.shift, pass.shift + pass.bits);
    let mut ranks = [0; BATCH];
    unroll!(BATCH, |i| {
        let counter = counters.add(pass.digit(keys[i]));
        warp::sync();
        ranks[i] = u32::from(counter.load()) + (peers[i] & ((1 << lane()) - 1)).count_ones();
        warp::sync();
        if peers[i] >> lane() == 1 {
            counter.store(ranks[i] as u16 + 1);
        }
    });
    ranks
}
