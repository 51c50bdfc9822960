//! Reduces each run of sorted records that share a target.
//!
//! One worker takes a run. So that a long run is parallel too, earlier launches reduce each
//! aligned 32, 32^2, ... records that lie within one run, and the worker steps over those.

use super::{Operator, Rule, columns::Columns, scan::lane, thread_number, total::Summand};
use crate::{
    arch::{Global, WARP, thread, warp},
    unroll,
};

/// The log of the partial results that one of the next level combines.
pub const LEVEL_BITS: u32 = 5;
/// The columns that a thread takes when a record stands for a row.
pub const COLUMNS_PER_THREAD: usize = 4;
const BATCH: usize = 4;

/// Sorted records, and their targets. Pairs are for the data and the output.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Segments {
    /// The sorted keys.
    pub keys: Global<u32>,
    /// Their updates, or the addresses of their rows of updates.
    pub payloads: Global<u8>,
    /// The number of records.
    pub kept: Global<u64>,
    /// The most that it can be.
    pub records: u64,
    /// Totals of aligned records: `records >> bits` rows for each level, from that row on.
    pub partials: Global<u8>,
    /// The first record of each key and of one more, or null. With it there is a worker for each
    /// key, and without it one for each record.
    pub starts: Global<u64>,
    /// The number of keys.
    pub key_count: u64,
    /// The target of key 0.
    pub targets: [Global<u8>; 2],
    /// The bytes from one key's target to the next.
    pub key_stride: i64,
    /// The columns in a row.
    pub columns: u64,
    /// The bytes between columns of the updates.
    pub update_pitch: i64,
    /// The bytes between columns of a target.
    pub target_pitch: i64,
    /// The log of the threads in a worker.
    pub thread_bits: u32,
    /// The levels of partial results that are ready.
    pub levels: u32,
    /// Whether this launch makes the next level rather than the output.
    pub partial: bool,
    /// The reduction.
    pub rule: Rule,
}

impl Segments {
    #[inline(always)]
    unsafe fn key(&self, record: u64) -> u32 {
        self.keys.add(record).load_readonly()
    }

    /// The first record in `low..high` whose key is at least `key`, or else `high`.
    #[inline(always)]
    unsafe fn search(&self, key: u32, mut low: u64, mut high: u64) -> u64 {
        while low < high {
            let middle = (low + high) / 2;
            (low, high) = if self.key(middle) < key { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// A worker's key and records, if it has anything to do.
    #[inline(always)]
    unsafe fn run_of<const N: usize>(&self, worker: u64) -> Option<(u32, u64, u64)> {
        if N > 1 && self.starts.address() != 0 && !self.partial {
            let start = |key| self.starts.add(key).load_readonly();
            return (worker < self.key_count)
                .then(|| (worker as u32, start(worker), start(worker + 1)));
        }
        let kept = self.kept.load_readonly();
        if self.partial {
            let bits = (self.levels + 1) * LEVEL_BITS;
            let (start, end) = (worker << bits, (worker + 1) << bits);
            let within_a_run = worker < kept >> bits && self.key(start) == self.key(end - 1);
            return within_a_run.then_some((0, start, end));
        }
        let key_at = |record: u64| if record < kept { self.key(record) } else { u32::MAX };
        let (key, previous) = (key_at(worker), key_at(worker.wrapping_sub(1)));
        let mut later_heads = 0;
        if N == 1 {
            // The warp looks at 64 records together, which finds the end of most runs.
            let ahead = worker + u64::from(WARP);
            let heads = [key != previous, key_at(ahead) != key_at(ahead - 1)];
            let heads =
                u64::from(warp::ballot(heads[1])) << WARP | u64::from(warp::ballot(heads[0]));
            later_heads = heads >> 1 >> lane();
        }
        if key == previous || key == u32::MAX {
            return None;
        }
        if later_heads != 0 {
            return Some((key, worker, worker + u64::from(later_heads.trailing_zeros() + 1)));
        }
        let mut reach = 1;
        while worker + reach < kept && self.key(worker + reach) == key {
            reach *= 2;
        }
        Some((key, worker, self.search(key + 1, worker + reach / 2 + 1, kept.min(worker + reach))))
    }

    #[inline(always)]
    fn partial<T: Summand>(&self, level: u32, start: u64, column: u64) -> Global<T::Total> {
        let row = (self.records >> (level * LEVEL_BITS)) + (start >> (level * LEVEL_BITS));
        self.partials.cast().add(row * self.columns + column)
    }

    /// Some columns of the updates of each record.
    #[inline(always)]
    unsafe fn updates<T: Summand, const N: usize, const PACKED: bool, const RECORDS: usize>(
        &self,
        record: impl Fn(usize) -> u64,
        columns: &Columns<N, PACKED>,
    ) -> [[T; N]; RECORDS] {
        let mut values = [[T::with_bits(0); N]; RECORDS];
        if N == 1 {
            unroll!(RECORDS, |r| values[r][0] = self.payloads.cast().add(record(r)).load());
            return values;
        }
        let mut rows = [0; RECORDS];
        unroll!(RECORDS, |r| rows[r] = self.payloads.cast().add(record(r)).load());
        unroll!(RECORDS, |r| values[r] = columns.load(Global::at(rows[r]), self.update_pitch));
        values
    }

    /// Merges the records `at..end` into `totals`, in order.
    #[inline(always)]
    unsafe fn reduce<T: Summand, const N: usize, const PACKED: bool>(
        &self,
        totals: &mut [T::Total; N],
        (mut at, end): (u64, u64),
        columns: &Columns<N, PACKED>,
    ) {
        const STEP: u64 = 1 << LEVEL_BITS;
        loop {
            let aligned = (at + STEP - 1) & !(STEP - 1);
            let stop = if self.levels > 0 && aligned + STEP <= end { aligned } else { end };
            self.rule.specialize(
                #[inline(always)]
                |rule| {
                    self.reduce_few::<T, N, PACKED>(totals, at, (stop - at) as u32, columns, rule)
                },
            );
            if stop == end {
                return;
            }
            at = stop;
            while at + STEP <= end {
                let bits = at.trailing_zeros().min(63 - (end - at).leading_zeros());
                let level = (bits / LEVEL_BITS).min(self.levels);
                columns.for_each(
                    #[inline(always)]
                    |i, column| {
                        let partial = self.partial::<T>(level, at, column).load();
                        totals[i] = T::merge(totals[i], partial, self.rule);
                    },
                );
                at += 1 << (level * LEVEL_BITS);
            }
        }
    }

    #[inline(always)]
    unsafe fn reduce_few<T: Summand, const N: usize, const PACKED: bool>(
        &self,
        totals: &mut [T::Total; N],
        first: u64,
        len: u32,
        columns: &Columns<N, PACKED>,
        rule: Rule,
    ) {
        let mut done = 0;
        while done < len && rule.operator != Operator::Replace {
            let record = |r: usize| first + u64::from((done + r as u32).min(len - 1));
            let batch = self.updates::<T, N, PACKED, BATCH>(record, columns);
            unroll!(BATCH, |r| unroll!(N, |i| {
                let merged = T::merge(totals[i], batch[r][i].total(rule), rule);
                totals[i] = if done + (r as u32) < len { merged } else { totals[i] };
            }));
            done += BATCH as u32;
        }
    }
}

/// Fills `starts`.
#[inline(always)]
pub unsafe fn find_starts(params: &Segments) {
    let key = thread_number();
    if key <= params.key_count {
        params.starts.add(key).store(params.search(key as u32, 0, params.kept.load_readonly()));
    }
}

/// Each thread takes `N` columns. With one, the payloads are the updates themselves.
#[inline(always)]
pub unsafe fn reduce<T: Summand, const N: usize, const PACKED: bool>(params: &Segments) {
    let thread_bits = if N == 1 { 0 } else { params.thread_bits };
    let Some((key, start, end)) = params.run_of::<N>(thread_number() >> thread_bits) else {
        return;
    };
    let [data, out] = params.targets;
    if N > 1 && start == end && data.address() == out.address() {
        return;
    }
    if N == 1 {
        return reduce_columns::<T, N, PACKED>(params, key, (start, end), Columns::new(0, 1, 1));
    }
    let (threads, width) = (1 << thread_bits, (N as u64) << thread_bits);
    let turn = u64::from(thread::index()) % threads;
    let mut first =
        u64::from(thread::block_y()) * width + if PACKED { turn * N as u64 } else { turn };
    while first < params.columns {
        let columns = Columns::new(first, threads, params.columns);
        reduce_columns::<T, N, PACKED>(params, key, (start, end), columns);
        first += u64::from(thread::grid_y()) * width;
    }
}

#[inline(always)]
unsafe fn reduce_columns<T: Summand, const N: usize, const PACKED: bool>(
    params: &Segments,
    key: u32,
    (start, end): (u64, u64),
    columns: Columns<N, PACKED>,
) {
    let Segments { rule, target_pitch, .. } = *params;
    let target = |view: usize| params.targets[view].byte_offset(i64::from(key) * params.key_stride);
    if rule.operator == Operator::Replace && start < end {
        let [last] = params.updates::<T, N, PACKED, 1>(|_| end - 1, &columns);
        return columns.store(target(1), target_pitch, last);
    }
    let mut totals = [T::empty_total(rule); N];
    if !params.partial {
        let old = columns.load::<T>(target(0), target_pitch);
        if N > 1 && start == end {
            return columns.store(target(1), target_pitch, old);
        }
        unroll!(N, |i| totals[i] = old[i].total(rule));
    }
    params.reduce::<T, N, PACKED>(&mut totals, (start, end), &columns);
    if params.partial {
        let level = params.levels + 1;
        return columns
            .for_each(|i, column| params.partial::<T>(level, start, column).store(totals[i]));
    }
    let mut values = [T::with_bits(0); N];
    unroll!(N, |i| values[i] = T::finish(totals[i], end - start + 1, rule));
    columns.store(target(1), target_pitch, values);
}
