//! Walks each segment to its total, in an order that depends on the keys alone.
//!
//! Given a table of offsets, there is a worker for each key. Otherwise there is one for each pair,
//! and those at the head of a segment work.
//!
//! A long segment would make its worker serial. So earlier launches leave *partials*: the totals of
//! aligned stretches of pairs that lie within one segment, longer at each level. A worker takes the
//! ends of its segment at each level, and leaves the middle to the next. With stretches of 4 and 16:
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
    columns::{Columns, load_whole, place, store_whole},
    params::{Levels, RowParams},
};
use crate::scatter::{
    policy::{FIRST_LEVEL_BITS, LEVEL_BITS, PARTIAL_BYTES_IN_FLIGHT},
    segments::Segment,
};
use selvedge_kernel::{Global, block::rank::NO_KEY, hint, thread, unroll};

/// A way to make a total of rows. Their order must not matter, but for rounding.
pub trait Fold<const ITEMS: usize> {
    /// A thread's part of a total: plain numbers, without padding.
    type State: Copy;

    fn identity(&self) -> Self::State;
    /// Takes in the first `count` of the pairs, or all if it is more.
    unsafe fn add(&self, state: &mut Self::State, pairs: [u64; ITEMS], count: u32);
    fn merge(&self, state: &mut Self::State, other: Self::State);
}

/// Gives `work` the thread's columns, and each segment of its worker.
///
/// # Safety
/// That of [`RowParams`]. `BY_WARP` needs workers of one thread.
#[inline(always)]
pub unsafe fn for_each_segment<const BY_WARP: bool>(
    params: &RowParams,
    mut work: impl FnMut(&Columns, Segment),
) {
    let RowParams { segments, levels, .. } = params;
    let Some((worker, unit)) = place(params) else { return };
    if levels.makes_next && segments.has_offsets() && segments.state.has_long_segment().load() == 0
    {
        return;
    }
    let workers = u64::from(params.columns.workers);
    let mut worker = u64::from(thread::block_x()) * workers + u64::from(worker);
    // Most partials are not needed, so a smaller grid goes round to find those that are.
    loop {
        let segment = if levels.makes_next {
            let bits = Levels::bits(levels.ready + 1);
            if worker >= segments.kept() >> bits {
                return;
            }
            let (start, end) = (worker << bits, (worker + 1) << bits);
            let key = segments.key(start);
            ((key == segments.key(end - 1)) & (key != NO_KEY)).then_some(Segment {
                key,
                start,
                end,
            })
        } else if !BY_WARP && segments.has_offsets() {
            if worker >= segments.key_count.into() {
                return;
            }
            Some(segments.of_key(worker as u32))
        } else {
            segments.starting_at::<BY_WARP>(worker)
        };
        if let Some(segment) = segment {
            work(&Columns::new(params, hint::pin(unit)), segment);
        }
        if !levels.makes_next {
            return;
        }
        worker += u64::from(thread::grid_x()) * workers;
    }
}

/// The total of a segment. A launch that makes partials stores it instead.
#[inline(always)]
pub unsafe fn total<F: Fold<ITEMS>, const ITEMS: usize>(
    columns: &Columns,
    segment: Segment,
    fold: &F,
) -> Option<F::State> {
    let (levels, mut state) = (columns.params.levels, fold.identity());

    let mut ends = Ends::new(segment.start, segment.end, FIRST_LEVEL_BITS, levels.ready > 0);
    let mut done = 0;
    while done < ends.count {
        let mut pairs = [0; ITEMS];
        unroll!(ITEMS, |i| pairs[i] = ends.get(done + i as u32));
        fold.add(&mut state, pairs, ends.count - done);
        done += ITEMS as u32;
    }

    let mut level = 1;
    while let Some((start, end)) = ends.middle {
        ends = Ends::new(start, end, LEVEL_BITS, level < levels.ready);
        merge_partials(columns, level, &ends, fold, &mut state);
        level += 1;
    }

    if levels.makes_next {
        let level = levels.ready + 1;
        store_whole(partial(columns, level, segment.start >> Levels::bits(level)), state);
        return None;
    }
    Some(state)
}

#[inline(always)]
unsafe fn merge_partials<F: Fold<ITEMS>, const ITEMS: usize>(
    columns: &Columns,
    level: u32,
    ends: &Ends,
    fold: &F,
    state: &mut F::State,
) {
    const MOST: usize = 8;
    let batch = (PARTIAL_BYTES_IN_FLIGHT / size_of::<F::State>()).min(MOST);
    let mut done = 0;
    while done < ends.count {
        // Those past the end repeat the last, so that loads need no branch.
        let number = |i: usize| ends.get((done + i as u32).min(ends.count - 1));
        let mut partials = [*state; MOST];
        unroll!(MOST, |i| if i < batch {
            partials[i] = load_whole(partial(columns, level, number(i)));
        });
        unroll!(MOST, |i| if i < batch && done + (i as u32) < ends.count {
            fold.merge(state, partials[i]);
        });
        done += batch as u32;
    }
}

#[inline(always)]
fn partial<S>(columns: &Columns, level: u32, number: u64) -> Global<S> {
    let RowParams { levels, segments, columns: map, .. } = columns.params;
    let row = Levels::first_row(level, segments.count) + number;
    levels.partials.cast().add(row * u64::from(map.units) + u64::from(columns.unit))
}

/// The items at the two ends of a range, which the next level does not cover.
struct Ends {
    start: u64,
    count: u32,
    /// How many come before the middle, and how many items that has.
    before: u32,
    skipped: u64,
    /// The middle, in the next level's items.
    middle: Option<(u64, u64)>,
}

impl Ends {
    /// Each item of the next level, if there is one, stands for `1 << bits`.
    #[inline(always)]
    fn new(start: u64, end: u64, bits: u32, has_next_level: bool) -> Self {
        let (first, last) = ((start + (1 << bits) - 1) >> bits, end >> bits);
        let middle = (has_next_level & (first < last)).then_some((first, last));
        let skipped = if middle.is_some() { (last - first) << bits } else { 0 };
        let (before, count) = (((first << bits) - start) as u32, (end - start - skipped) as u32);
        Self { start, count, before, skipped, middle }
    }

    #[inline(always)]
    fn get(&self, item: u32) -> u64 {
        self.start + u64::from(item) + if item < self.before { 0 } else { self.skipped }
    }
}
