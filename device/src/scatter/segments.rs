//! A segmented reduction: combines each *segment*, the sorted pairs of one key, into its target.
//!
//! A *worker* takes a segment. It is one thread where the values are updates. Where they are the
//! addresses of rows, it is a few threads, which share out the [columns](super::columns). There is
//! a worker for each pair, and those at the head of a segment work; or, given a table of where the
//! segments start, one for each key.
//!
//! A long segment would make its worker serial. So earlier launches leave *partials*: the total of
//! each aligned 32, 32^2, .. pairs that lie within one segment. The worker steps over those, and
//! takes at most 63 steps at a level. With 4 in place of 32:
//!
//! ```text
//! keys      2 2 5 5|5 5 5 5|5 5 5 5|5 5 5 5|5 5 5 5|5 5 5 5|5 5 5 5|5 5 5 5|5 7 ..
//! level 1          |   p   |   p   |   p   |   p   |   p   |   p   |   p   |
//! level 2                                  |               p               |
//! key 5         * *    *       *       *                   *                *
//! ```
//!
//! A worker finds its segment, loads its target's data, merges the pairs and partials in order, and
//! stores. No shared memory is used.

use super::{
    accumulator::Accumulate,
    columns::Columns,
    grid::thread_in_grid,
    policy::{LEVEL_BITS, SEGMENT_ITEMS as ITEMS},
    reduction::{Operator, Reduction},
};
use selvedge_kernel::{Global, WARP, block::rank::NO_KEY, thread, unroll, warp};

/// Sorted pairs, and their targets.
///
/// # Safety
/// A kernel that takes it requires:
/// - Blocks have [`THREADS`](super::policy::THREADS) threads, and `1 << log_threads` is no more.
/// - `*kept` is at most `pairs`, and that many `keys` and `values` lie in views of the launch, which
///   does not write them. The keys are sorted, and below `key_count`, which is below 2^32.
/// - A value that is an address leads to `columns` aligned updates, `update_stride` apart.
/// - Each key that a worker takes leads to `columns` aligned elements of the data and of the
///   output. Those of the output are distinct, and the data is the output or shares nothing with it.
/// - `partials` has room for `2 * (pairs >> LEVEL_BITS) * columns` accumulators, and earlier
///   launches with the same pairs have made `levels` of them. `Replace` has none.
/// - `offsets` is null, or has room for `key_count + 1`, which `find_offsets` fills before the
///   output is written.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SegmentParams {
    /// The sorted keys.
    pub keys: Global<u32>,
    /// Their updates, or the addresses of their rows of updates.
    pub values: Global<u8>,
    /// The number of pairs.
    pub kept: Global<u64>,
    /// The most that it can be.
    pub pairs: u64,
    /// Rows of `columns` accumulators. A level that has `n` rows starts at row `n`.
    pub partials: Global<u8>,
    /// The first pair of each key and of one more, as in CSR; or null.
    pub offsets: Global<u64>,
    /// The number of keys.
    pub key_count: u64,
    /// The target of key 0, in the data and in the output.
    pub targets: [Global<u8>; 2],
    /// The bytes from one key's target to the next.
    pub key_stride: i64,
    /// The columns in a row.
    pub columns: u64,
    /// The bytes between columns of the updates.
    pub update_stride: i64,
    /// The bytes between columns of a target.
    pub target_stride: i64,
    /// The log of the threads in a worker.
    pub log_threads: u32,
    /// The levels of partials that are ready.
    pub levels: u32,
    /// Whether this launch writes the next level of partials, and not the output.
    pub writes_partials: bool,
    /// How updates combine.
    pub reduction: Reduction,
}

/// Fills `offsets`, with a thread and a binary search for each key.
#[inline(always)]
pub unsafe fn find_offsets(params: &SegmentParams) {
    let key = thread_in_grid();
    if key <= params.key_count {
        let first = params.lower_bound(key as u32, 0, params.kept.load_readonly());
        params.offsets.add(key).store(first);
    }
}

/// Each thread takes `N` columns at a time. With one, the values are the updates themselves.
#[inline(always)]
pub unsafe fn reduce<T: Accumulate, const N: usize, const PACKED: bool>(params: &SegmentParams) {
    let log_threads = if N == 1 { 0 } else { params.log_threads };
    let Some((key, start, end)) = params.segment_of::<N>(thread_in_grid() >> log_threads) else {
        return;
    };
    let [data, out] = params.targets;
    if N > 1 && start == end && data.address() == out.address() {
        return;
    }
    if N == 1 {
        return reduce_columns::<T, N, PACKED>(params, key, (start, end), Columns::new(0, 1, 1));
    }
    // A row that is wider than its worker goes over the blocks along y.
    let (threads, width) = (1 << log_threads, (N as u64) << log_threads);
    let in_worker = u64::from(thread::index()) % threads;
    let mut first = u64::from(thread::block_y()) * width
        + if PACKED { in_worker * N as u64 } else { in_worker };
    while first < params.columns {
        let columns = Columns::new(first, threads, params.columns);
        reduce_columns::<T, N, PACKED>(params, key, (start, end), columns);
        first += u64::from(thread::grid_y()) * width;
    }
}

#[inline(always)]
unsafe fn reduce_columns<T: Accumulate, const N: usize, const PACKED: bool>(
    params: &SegmentParams,
    key: u32,
    (start, end): (u64, u64),
    columns: Columns<N, PACKED>,
) {
    const DATA: usize = 0;
    const OUT: usize = 1;
    let SegmentParams { reduction, target_stride, .. } = *params;
    let target = |view: usize| params.targets[view].byte_offset(i64::from(key) * params.key_stride);
    // The sort is stable, so the last pair is the last update.
    if reduction.operator == Operator::Replace && start < end {
        let [last] = params.load_updates::<T, N, PACKED, 1>(|_| end - 1, &columns);
        return columns.store(target(OUT), target_stride, last);
    }

    // 1. Start from the data, which a key with no pairs only copies.
    let mut totals = [T::identity(reduction); N];
    if !params.writes_partials {
        let old = columns.load::<T>(target(DATA), target_stride);
        if N > 1 && start == end {
            return columns.store(target(OUT), target_stride, old);
        }
        unroll!(N, |i| totals[i] = old[i].term(reduction));
    }

    // 2. Merge.
    params.merge_segment::<T, N, PACKED>(&mut totals, (start, end), &columns);

    // 3. Store.
    if params.writes_partials {
        let level = params.levels + 1;
        return columns
            .for_each(|i, column| params.partial::<T>(level, start, column).store(totals[i]));
    }
    let mut values = [T::with_bits(0); N];
    unroll!(N, |i| values[i] = T::finish(totals[i], end - start + 1, reduction));
    columns.store(target(OUT), target_stride, values);
}

impl SegmentParams {
    #[inline(always)]
    unsafe fn key(&self, pair: u64) -> u32 {
        self.keys.add(pair).load_readonly()
    }

    /// The first pair in `low..high` whose key is at least `key`, or else `high`.
    #[inline(always)]
    unsafe fn lower_bound(&self, key: u32, mut low: u64, mut high: u64) -> u64 {
        while low < high {
            let middle = (low + high) / 2;
            (low, high) = if self.key(middle) < key { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// A worker's key, its first pair and the one past its last, if it has anything to do.
    #[inline(always)]
    unsafe fn segment_of<const N: usize>(&self, worker: u64) -> Option<(u32, u64, u64)> {
        // A worker for each key.
        if N > 1 && self.offsets.address() != 0 && !self.writes_partials {
            let start = |key| self.offsets.add(key).load_readonly();
            return (worker < self.key_count)
                .then(|| (worker as u32, start(worker), start(worker + 1)));
        }
        // A worker for each partial.
        let kept = self.kept.load_readonly();
        if self.writes_partials {
            let bits = (self.levels + 1) * LEVEL_BITS;
            let (start, end) = (worker << bits, (worker + 1) << bits);
            let in_one_segment = worker < kept >> bits && self.key(start) == self.key(end - 1);
            return in_one_segment.then_some((0, start, end));
        }
        // A worker for each pair. A *head* is a pair whose key differs from the one before.
        let key_at = |pair: u64| if pair < kept { self.key(pair) } else { NO_KEY };
        let (key, previous) = (key_at(worker), key_at(worker.wrapping_sub(1)));
        let mut later_heads = 0;
        if N == 1 {
            // The warp flags the heads among 64 pairs, which finds the end of most segments.
            let ahead = worker + u64::from(WARP);
            let heads = [key != previous, key_at(ahead) != key_at(ahead - 1)];
            let heads =
                u64::from(warp::ballot(heads[1])) << WARP | u64::from(warp::ballot(heads[0]));
            later_heads = heads >> 1 >> warp::lane();
        }
        if key == previous || key == NO_KEY {
            return None;
        }
        if later_heads != 0 {
            return Some((key, worker, worker + u64::from(later_heads.trailing_zeros() + 1)));
        }
        // Otherwise an exponential search finds it.
        let mut reach = 1;
        while worker + reach < kept && self.key(worker + reach) == key {
            reach *= 2;
        }
        let end = self.lower_bound(key + 1, worker + reach / 2 + 1, kept.min(worker + reach));
        Some((key, worker, end))
    }

    /// The partial of a level that starts at pair `start`.
    #[inline(always)]
    fn partial<T: Accumulate>(
        &self,
        level: u32,
        start: u64,
        column: u64,
    ) -> Global<T::Accumulator> {
        let row = (self.pairs >> (level * LEVEL_BITS)) + (start >> (level * LEVEL_BITS));
        self.partials.cast().add(row * self.columns + column)
    }

    /// The thread's columns of the updates of `PAIRS` pairs.
    #[inline(always)]
    unsafe fn load_updates<
        T: Accumulate,
        const N: usize,
        const PACKED: bool,
        const PAIRS: usize,
    >(
        &self,
        pair: impl Fn(usize) -> u64,
        columns: &Columns<N, PACKED>,
    ) -> [[T; N]; PAIRS] {
        let mut updates = [[T::with_bits(0); N]; PAIRS];
        if N == 1 {
            unroll!(PAIRS, |p| updates[p][0] = self.values.cast().add(pair(p)).load());
            return updates;
        }
        let mut rows = [0; PAIRS];
        unroll!(PAIRS, |p| rows[p] = self.values.cast().add(pair(p)).load());
        unroll!(PAIRS, |p| updates[p] = columns.load(Global::at(rows[p]), self.update_stride));
        updates
    }

    /// Merges the pairs `at..end` into `totals`, in order: single pairs up to the first partial,
    /// then the largest partials that fit, then the single pairs that are left. The loop goes round
    /// at most twice, so that the code for single pairs stands only once.
    #[inline(always)]
    unsafe fn merge_segment<T: Accumulate, const N: usize, const PACKED: bool>(
        &self,
        totals: &mut [T::Accumulator; N],
        (mut at, end): (u64, u64),
        columns: &Columns<N, PACKED>,
    ) {
        const STEP: u64 = 1 << LEVEL_BITS;
        loop {
            let aligned = (at + STEP - 1) & !(STEP - 1);
            let stop = if self.levels > 0 && aligned + STEP <= end { aligned } else { end };
            self.reduction.specialize(
                #[inline(always)]
                |reduction| {
                    self.merge_pairs::<T, N, PACKED>(
                        totals,
                        at,
                        (stop - at) as u32,
                        columns,
                        reduction,
                    )
                },
            );
            if stop == end {
                return;
            }
            at = stop;
            while at + STEP <= end {
                // The log of the longest aligned run that starts here and ends in the segment.
                let bits = at.trailing_zeros().min(63 - (end - at).leading_zeros());
                let level = (bits / LEVEL_BITS).min(self.levels);
                columns.for_each(
                    #[inline(always)]
                    |i, column| {
                        let partial = self.partial::<T>(level, at, column).load();
                        totals[i] = T::merge(totals[i], partial, self.reduction);
                    },
                );
                at += 1 << (level * LEVEL_BITS);
            }
        }
    }

    /// Merges `len` single pairs. Items past the end repeat the last, so that loads need no branch.
    #[inline(always)]
    unsafe fn merge_pairs<T: Accumulate, const N: usize, const PACKED: bool>(
        &self,
        totals: &mut [T::Accumulator; N],
        first: u64,
        len: u32,
        columns: &Columns<N, PACKED>,
        reduction: Reduction,
    ) {
        let mut done = 0;
        // `Replace` never has pairs here, and saying so spares its copy of the loop.
        while done < len && reduction.operator != Operator::Replace {
            let pair = |p: usize| first + u64::from((done + p as u32).min(len - 1));
            let updates = self.load_updates::<T, N, PACKED, ITEMS>(pair, columns);
            unroll!(ITEMS, |p| unroll!(N, |i| {
                let merged = T::merge(totals[i], updates[p][i].term(reduction), reduction);
                totals[i] = if done + (p as u32) < len { merged } else { totals[i] };
            }));
            done += ITEMS as u32;
        }
    }
}
