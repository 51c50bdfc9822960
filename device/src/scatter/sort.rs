//! A stable radix sort of key-value pairs, least significant digit first.
//!
//! A pass sorts by one digit, in three launches, so that no block waits for another. Each block has
//! a *share* of consecutive pairs.
//!
//! ```text
//!                block 0  1  2                      block 0  1  2    totals
//!   digit 0            3  1  2                            0  3  4       6
//!   digit 1            1  3  2       -- scan -->          0  1  4       6
//!   ..
//!   upsweep: each block counts       a block for each     downsweep: block 1 writes its pairs
//!   the digits of its share          digit                of digit 1 from 6 + 1 on
//! ```
//!
//! The downsweep sorts a tile at a time in shared memory, so that the pairs of a digit leave as one
//! run, and stores coalesce:
//!
//! ```text
//!   1 load      warp 0: item 0 = pairs 0..32, item 1 = 32..64, ..   warp 1: from pair 256 on
//!   2 rank      each key's place in the sorted tile; thread d keeps the books of digit d
//!   3 exchange  shared:  | digit 0 | digit 1     | digit 2 | ..     keys, and values likewise
//!   4 store     thread t takes places t, t + 512, ..   to  place + output_offsets[digit]
//! ```
//!
//! The first pass leaves out the pairs whose key is [`NO_KEY`], so later ones have fewer.
//!
//! The first upsweep also looks whether the keys are in order already. If they are, its downsweep
//! only copies them to where the last would have left them, and all other launches end at once.

use super::{
    policy::{SCAN_THREADS, SORT_ITEMS as ITEMS, SORT_THREADS, SORT_TILE},
    segments::{Pairs, SortState},
};
use selvedge_kernel::{
    Global, Plain, Shared, WARP, atomic,
    block::{
        rank::{Digit, NO_KEY, RadixRank},
        scan,
    },
    card, hint, shared_layout, thread, unroll, warp,
};

const WARPS: usize = (SORT_THREADS / WARP) as usize;
type Ranks = RadixRank<WARPS, ITEMS>;

/// One pass of the sort.
///
/// # Safety
/// The three kernels run in order, with the same parameters, and nothing else changes the memory
/// that those name. With one block, the scan is left out.
/// - The upsweep and the downsweep have `blocks` blocks of [`SORT_THREADS`] threads. The scan has a
///   block of whole warps for each of the `1 << bits` digits. Each has the shared memory of its
///   layout below.
/// - `1 << bits` is at most [`SORT_THREADS`], `shift + bits` at most 32, and `share_len` below 2^31.
///   `blocks * share_len` is at least `pairs`, and `blocks << bits` below 2^32.
/// - In views that the launches update, and apart from each other: `from` and `to` hold `pairs`;
///   `counts` holds `blocks << bits`, and `totals` holds `1 << bits`. `sorted` is `from`, or else
///   holds `pairs` apart from it.
/// - `shift` is 0 in the first pass alone, before which `state` is reset.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SortParams {
    /// The pairs before this pass.
    pub from: Pairs,
    /// The pairs after it.
    pub to: Pairs,
    /// The pairs after the last pass.
    pub sorted: Pairs,
    /// For each digit and block: its pairs, and once scanned, those of the blocks before.
    pub counts: Global<u64>,
    /// The pairs of each digit.
    pub totals: Global<u64>,
    /// What the first pass finds.
    pub state: SortState,
    /// The pairs before the first pass.
    pub pairs: u64,
    /// The pairs in a block's share.
    pub share_len: u64,
    /// The blocks of the upsweep and the downsweep.
    pub blocks: u32,
    /// The digit's lowest bit.
    pub shift: u32,
    /// The digit's width.
    pub bits: u32,
}

shared_layout! {
    /// The shared memory of the upsweep.
    pub struct UpsweepStorage {
        bins: [u32; SORT_THREADS],
        is_unsorted: [u32; 1],
    }
}

shared_layout! {
    /// The shared memory of the scan.
    pub struct ScanStorage {
        warp_sums: [u64; SCAN_THREADS / WARP],
    }
}

shared_layout! {
    /// The shared memory of the downsweep.
    pub struct DownsweepStorage(value_bytes: u32, is_turing: bool) {
        warp_sums: [u64; WARPS as u32],
        /// For each digit, what turns a place in the sorted tile into one in the output.
        output_offsets: [u64; SORT_THREADS],
        counters: [u16; Ranks::COUNTERS],
        /// The sorted tile.
        keys: [u32; if keys_replace_counters(value_bytes, is_turing) { 0 } else { SORT_TILE }],
        values: [u8; SORT_TILE * value_bytes],
    }
}

/// Turing has no room for both beside the widest values.
#[inline(always)]
const fn keys_replace_counters(value_bytes: u32, is_turing: bool) -> bool {
    const { assert!(Ranks::COUNTERS * 2 >= SORT_TILE * 4) };
    is_turing && value_bytes == 8
}

impl SortParams {
    #[inline(always)]
    fn digit(&self) -> Digit {
        Digit::new(self.shift, self.bits)
    }

    /// This block's first pair, and how many it has.
    #[inline(always)]
    unsafe fn own_share(&self) -> (u64, u32) {
        let pairs = if self.shift == 0 { self.pairs } else { self.state.kept().load() };
        let first = u64::from(thread::block_x()) * self.share_len;
        (first, pairs.saturating_sub(first).min(self.share_len) as u32)
    }

    /// Brings the tile at `start` of this block's share into L2.
    #[inline(always)]
    unsafe fn prefetch_tile<T>(&self, start: u32) {
        let own = u64::from(start + thread::index() * ITEMS as u32);
        let pair = u64::from(thread::block_x()) * self.share_len + own;
        if own < self.share_len && pair < self.pairs {
            hint::prefetch_l2(self.from.keys.add(pair));
            hint::prefetch_l2(self.from.values.cast::<T>().add(pair));
        }
    }

    #[inline(always)]
    fn count_of(&self, digit: u32, block: u32) -> Global<u64> {
        self.counts.add((digit * self.blocks + block).into())
    }
}

/// Counts the digits of each share, in a histogram in shared memory.
#[inline(always)]
pub unsafe fn upsweep(params: &SortParams) {
    let (thread, memory) = (thread::index(), UpsweepStorage::new());
    let (bins, (first, len)) = (memory.bins(), params.own_share());
    if params.shift > 0 && params.state.is_unsorted().load() == 0 {
        return;
    }
    bins.add(thread).store(0);
    if thread == 0 {
        memory.is_unsorted().store(0);
    }
    thread::sync_threads();

    let (mut start, mut is_unsorted) = (thread, false);
    while start < len {
        let exists = |i: usize| start + i as u32 * SORT_THREADS < len;
        let own = first + u64::from(start);
        let key = |i: usize| params.from.keys.add(own).add(i as u64 * u64::from(SORT_THREADS));
        let mut keys = [NO_KEY; ITEMS];
        unroll!(ITEMS, |i| if exists(i) {
            keys[i] = key(i).load();
        });
        if params.shift == 0 {
            let mut previous = [0; ITEMS];
            unroll!(ITEMS, |i| if exists(i) && (i > 0 || own > 0) {
                previous[i] = key(i).offset(-1).load();
            });
            unroll!(ITEMS, |i| {
                is_unsorted |= (previous[i] > keys[i]) | exists(i) & (keys[i] == NO_KEY);
            });
        }
        unroll!(ITEMS, |i| if keys[i] != NO_KEY {
            atomic::add_u32(bins.add(params.digit().of(keys[i])), 1);
        });
        start += SORT_TILE;
    }
    if warp::ballot(is_unsorted) != 0 && warp::lane() == 0 {
        atomic::or_u32(memory.is_unsorted(), 1);
    }
    thread::sync_threads();

    if thread == 0 && memory.is_unsorted().load() != 0 {
        atomic::store(params.state.is_unsorted(), 1);
    }
    if thread < 1 << params.bits {
        let count = bins.add(thread).load().into();
        // A lone block writes what the scan would.
        if params.blocks == 1 {
            params.totals.add(thread.into()).store(count);
        }
        let count = if params.blocks == 1 { 0 } else { count };
        params.count_of(thread, thread::block_x()).store(count);
    }
}

/// Replaces one digit's counts with their exclusive sums.
#[inline(always)]
pub unsafe fn scan_counts(params: &SortParams) {
    let (digit, mut first, mut total) = (thread::block_x(), 0, 0);
    if params.state.is_unsorted().load() == 0 {
        return;
    }
    while first < params.blocks {
        let block = first + thread::index();
        let count = if block < params.blocks { params.count_of(digit, block).load() } else { 0 };
        let (before, sum) = scan::block_sums(count, ScanStorage::new().warp_sums());
        if block < params.blocks {
            params.count_of(digit, block).store(total + before);
        }
        (first, total) = (first + thread::block_size(), total + sum);
        thread::sync_threads();
    }
    if thread::index() == 0 {
        params.totals.add(digit.into()).store(total);
    }
}

/// Moves each pair of a share to its place in the order of this digit.
#[inline(always)]
pub unsafe fn downsweep<T: Plain + Default>(params: &SortParams) {
    let memory = DownsweepStorage::new(size_of::<T>() as u32, card::is_turing());
    let is_tight = keys_replace_counters(size_of::<T>() as u32, card::is_turing());
    let sorted_keys = if is_tight { memory.counters().cast() } else { memory.keys() };
    let sorted_values = memory.values().cast::<T>();
    let (thread, digit) = (thread::index(), params.digit());
    if params.state.is_unsorted().load() == 0 {
        return keep_order::<T>(params);
    }
    params.prefetch_tile::<T>(0);
    // Where the block's next pair of digit `thread` goes.
    let mut next_output = first_output(params, memory.warp_sums());
    let (first, len) = params.own_share();
    let mut start = 0;
    while start < len {
        // 1. Load the keys. The values wait until they are needed, to spare registers.
        let own_start = start + thread / WARP * (WARP * ITEMS as u32) + warp::lane();
        let pair = |i: usize| first + u64::from(own_start) + i as u64 * u64::from(WARP);
        let mut keys = [NO_KEY; ITEMS];
        unroll!(ITEMS, |i| if own_start + i as u32 * WARP < len {
            keys[i] = params.from.keys.add(pair(i)).load();
        });
        params.prefetch_tile::<T>(start + SORT_TILE);

        // 2. Rank.
        let ranks = Ranks::new(keys, digit, memory.counters(), memory.warp_sums().cast());
        if thread < 1 << params.bits {
            let (start_in_tile, count) = ranks.digit_run();
            memory
                .output_offsets()
                .add(thread)
                .store(next_output.wrapping_sub(start_in_tile.into()));
            next_output += u64::from(count);
        }
        let mut values = [T::default(); ITEMS];
        unroll!(ITEMS, |i| if keys[i] != NO_KEY {
            values[i] = params.from.values.cast().add(pair(i)).load();
        });
        thread::sync_threads();

        // 3. Exchange.
        let mut places = [0; ITEMS];
        if is_tight {
            unroll!(ITEMS, |i| if keys[i] != NO_KEY {
                places[i] = ranks.get(i);
            });
            thread::sync_threads();
        }
        unroll!(ITEMS, |i| if keys[i] != NO_KEY {
            let place = if is_tight { places[i] } else { ranks.get(i) };
            sorted_keys.add(place).store(keys[i]);
            sorted_values.add(place).store(values[i]);
        });
        thread::sync_threads();

        // 4. Store. The barriers of the next rank keep its writes after these reads.
        unroll!(ITEMS, |i| {
            let place = thread + i as u32 * SORT_THREADS;
            if place < ranks.total() {
                let key = sorted_keys.add(place).load();
                let at =
                    memory.output_offsets().add(digit.of(key)).load().wrapping_add(place.into());
                params.to.store(at, (key, sorted_values.add(place).load()));
            }
        });
        // It clears the counters before its first.
        if is_tight {
            thread::sync_threads();
        }
        start += SORT_TILE;
    }
}

/// Stands in for all passes, where the keys are in order.
#[inline(always)]
unsafe fn keep_order<T: Plain + Default>(params: &SortParams) {
    let SortParams { from, sorted, shift: 0, .. } = *params else { return };
    if thread::block_x() == 0 && thread::index() == 0 {
        params.state.kept().store(params.pairs);
    }
    let ((first, len), mut start) = (params.own_share(), thread::index());
    while start < len && from.keys.address() != sorted.keys.address() {
        let pair = |i: usize| first + u64::from((start + i as u32 * SORT_THREADS).min(len - 1));
        let mut pairs = [(0, T::default()); ITEMS];
        unroll!(ITEMS, |i| pairs[i] = from.load(pair(i)));
        unroll!(ITEMS, |i| if start + i as u32 * SORT_THREADS < len {
            sorted.store(pair(i), pairs[i]);
        });
        start += SORT_TILE;
    }
}

/// Where this block's first pair of digit `thread::index()` goes: after all pairs of lower digits,
/// and after those of this digit in earlier blocks.
#[inline(always)]
unsafe fn first_output(params: &SortParams, warp_sums: Shared<u64>) -> u64 {
    let (digit, mut total, mut earlier_blocks) = (thread::index(), 0, 0);
    if digit < 1 << params.bits {
        total = params.totals.add(digit.into()).load();
        earlier_blocks = params.count_of(digit, thread::block_x()).load();
    }
    let (lower_digits, kept) = scan::block_sums(total, warp_sums);
    if params.shift == 0 && thread::block_x() == 0 && digit == 0 {
        params.state.kept().store(kept);
    }
    lower_digits + earlier_blocks
}
