//! Walks each segment to its total, in an order that depends on the keys alone.
//!
//! Given a table of offsets, there is a *task* for each key. Otherwise there is one for each pair,
//! and those at the head of a segment have work. A worker takes a task in each of a few rounds, far
//! apart, so that neighbouring long segments do not fall to one worker.
//!
//! A long segment would make its worker serial. So earlier launches leave *partials*: the totals of
//! aligned stretches of pairs that lie within one segment, longer at each level. A worker climbs
//! to the longest that fit, and comes down again for its segment's end. With stretches of 4 and 16:
//!
//! ```text
//! keys      2 2 5 5|5 5 5 5|5 5 5 5|5 5 5 5|5 5 5 5|5 5 5 5|5 5 5 5|5 5 5 5|5 7 ..
//! level 1          |   p   |   p   |   p   |   p   |   p   |   p   |   p   |
//! level 2                                  |               p               |
//! key 5         * *    *       *       *                   *                *
//! ```
//!
//! The worker that makes a partial walks its stretch in the same way. No shared memory is used.

use super::{
    columns::{Columns, place},
    params::RowParams,
};
use crate::scatter::{
    policy::{FIRST_LEVEL_BITS, LONG_SEGMENT, PARTIAL_BYTES_IN_FLIGHT},
    segments::Segment,
    vectors::{in_turn, load_whole, store_whole},
};
use selvedge_kernel::{Global, hint, thread, unroll};

/// A way to make a total of rows. Their order must not matter, but for rounding.
pub trait Fold<const ITEMS: usize> {
    /// A thread's part of a total: plain numbers, without padding.
    type State: Copy;
    /// Whether [`merge`](Self::merge) is so short that unrolling it is worth the code.
    const UNROLLS: bool = false;

    fn identity(params: &RowParams) -> Self::State;
    /// Takes in `count` pairs from `first` on, or `ITEMS` if that is fewer.
    unsafe fn add(columns: &Columns, state: &mut Self::State, first: u64, count: u32);
    fn merge(params: &RowParams, state: &mut Self::State, other: Self::State);
}

/// Visits the segments of the thread's worker. `find` gives that of a task that makes the output.
#[inline(always)]
pub unsafe fn for_each_segment<'a>(
    params: &'a RowParams,
    columns_of: impl FnOnce(u32) -> Columns<'a>,
    find: impl Fn(u64) -> Option<Segment>,
    mut visit: impl FnMut(&Columns, Segment),
) {
    let RowParams { segments, levels, .. } = params;
    let Some((worker, unit)) = place(params) else { return };
    if levels.makes_next
        && segments.has_offsets()
        && segments.state.has_long_segment().load_readonly() == 0
    {
        return;
    }
    let (columns, mut block) = (columns_of(unit), thread::block_x());
    while block < params.task_blocks {
        hint::keep_rolled();
        let task = u64::from(block) * u64::from(params.columns.workers) + u64::from(worker);
        let segment = match levels.makes_next {
            true => segments.stretch(task, levels.stretches.bits(levels.ready + 1)),
            false => find(task),
        };
        if let Some(segment) = segment {
            visit(&columns, segment);
        }
        block = block.saturating_add(thread::grid_x());
    }
}

/// Gives `store` the thread's columns, each of its worker's groups and that group's total, where there is a
/// table of offsets.
#[inline(always)]
pub unsafe fn group_total<F: Fold<ITEMS>, const ITEMS: usize>(
    params: &RowParams,
    store: impl Fn(&Columns, Segment, F::State),
) {
    for_each_segment(
        params,
        #[inline(always)]
        |unit| Columns::new(params, unit),
        #[inline(always)]
        |key| params.segments.of_key(key),
        #[inline(always)]
        |columns, group| {
            with_total::<F, ITEMS>(
                columns,
                group.of_rows(),
                #[inline(always)]
                |total| store(columns, group, total),
            );
        },
    );
}

/// Gives `finish` the total of a segment. A launch that makes partials stores it instead.
#[inline(always)]
pub unsafe fn with_total<F: Fold<ITEMS>, const ITEMS: usize>(
    columns: &Columns,
    Segment { start, end, .. }: Segment,
    finish: impl FnOnce(F::State),
) {
    const STRETCH: u64 = 1 << FIRST_LEVEL_BITS;
    let (levels, mut state) = (columns.params.levels, F::identity(columns.params));
    let (first, last) = ((start + STRETCH - 1) & !(STRETCH - 1), end & !(STRETCH - 1));
    let (mut at, mut count, mut tail) = (start, (end - start) as u32, 0);
    if levels.ready > 0 && end - start >= LONG_SEGMENT.into() {
        merge_middle::<F, ITEMS>(columns, first, last, &mut state);
        (count, tail) = ((first - start) as u32, (end - last) as u32);
    }
    // One loop serves both ends, so that the code for pairs stands only once.
    while count | tail != 0 {
        if count == 0 {
            (at, count, tail) = (last, tail, 0);
        }
        F::add(columns, &mut state, at, count);
        (at, count) = (at + ITEMS as u64, count.saturating_sub(ITEMS as u32));
    }
    if levels.makes_next {
        store_whole::<_, false>(partial(columns, levels.ready + 1, start), state);
    } else {
        finish(state);
    }
}

/// Merges the partials of the pairs `at..end`, which are whole stretches of the first level.
#[inline(always)]
unsafe fn merge_middle<F: Fold<ITEMS>, const ITEMS: usize>(
    columns: &Columns,
    mut at: u64,
    end: u64,
    state: &mut F::State,
) {
    let (stretches, mut level) = (columns.params.levels.stretches, 1);
    while at < end {
        let (bits, next_len) = (stretches.bits(level), 1u64 << stretches.bits(level + 1));
        let boundary = (at + next_len - 1) & next_len.wrapping_neg();
        let climbs = (level < columns.params.levels.ready) & (boundary + next_len <= end);
        let count = ((if climbs { boundary } else { end } - at) >> bits) as u32;
        let first = partial(columns, level, at);
        at += u64::from(count) << bits;
        // Unpinned, what it follows from would keep registers through the merge.
        level = hint::pin(if climbs { level + 1 } else { level - 1 });
        merge_partials::<F, ITEMS>(columns.params, first, count, state);
    }
}

/// Merges `count` partials of one level.
#[inline(always)]
unsafe fn merge_partials<F: Fold<ITEMS>, const ITEMS: usize>(
    params: &RowParams,
    mut next: Global<F::State>,
    mut count: u32,
    state: &mut F::State,
) {
    const MOST: usize = 8;
    let batch = (PARTIAL_BYTES_IN_FLIGHT / size_of::<F::State>()).clamp(2, MOST);
    // Unpinned, its bytes would keep two registers through the whole walk.
    let units = hint::pin(params.columns.units);
    while count > 0 {
        // Those past the end repeat the last, so that loads need no branch.
        let mut partials = [*state; MOST];
        unroll!(MOST, |i| if i < batch {
            partials[i] = load_whole::<_, false>(next);
            next = next.add(if i as u32 + 1 < count { units.into() } else { 0 });
        });
        let loaded = count.min(batch as u32);
        if F::UNROLLS {
            unroll!(MOST, |i| if i < batch && (i as u32) < loaded {
                F::merge(params, state, partials[i]);
            });
        } else {
            in_turn(
                partials,
                batch,
                loaded,
                #[inline(always)]
                |partial| F::merge(params, state, partial),
            );
        }
        count -= loaded;
    }
}

/// The partial of a level that starts at pair `start`.
#[inline(always)]
fn partial<S>(&Columns { params, unit, .. }: &Columns, level: u32, start: u64) -> Global<S> {
    let stretches = params.levels.stretches;
    let row = stretches.first_row(level, params.segments.count) + (start >> stretches.bits(level));
    params.levels.partials.cast().add(row * u64::from(params.columns.units) + u64::from(unit))
}
