//! Reduces each segment into its row of the output.
//!
//! It takes `INPUT`, `OUTPUT`, perhaps `WEIGHTS`, and perhaps `DATA`. A key with no pairs gets the
//! data, or else zeros.
//!
//! # Safety
//! That of [`RowParams`]. Replacement has no levels, and needs a kernel for integers.

use super::{
    columns::{Columns, each},
    input::{rows_of, terms_of},
    params::{
        RowParams,
        view::{DATA, INPUT, OUTPUT},
    },
    walk::{Fold, for_each_segment, total},
};
use crate::scatter::{
    accumulator::Accumulate,
    arithmetic::Term,
    policy::{ROW_COLUMNS as N, SEGMENT_ITEMS},
    reduction::{Operator, Reduction},
    segments::Segment,
};
use core::marker::PhantomData;
use selvedge_kernel::{block::rank::NO_KEY, unroll};

type Accumulator<T> = <<T as Term>::Total as Accumulate>::Accumulator;

/// For pairs whose values are rows.
#[inline(always)]
pub unsafe fn of_rows<T: Term<Total: Accumulate>, const ITEMS: usize>(params: &RowParams) {
    let RowParams { reduction, ref views, .. } = *params;
    for_each_segment::<false>(
        params,
        #[inline(always)]
        |columns, segment| {
            let (is_empty, has_data) = (segment.len() == 0, columns.has_view(DATA));
            if is_empty && views[DATA].address == views[OUTPUT].address {
                return;
            }
            // The sort is stable, so the last pair is the last update.
            if !T::ELEMENT.is_float() && reduction.operator == Operator::Replace && !is_empty {
                let [last] = columns.load::<T, 1>(INPUT, rows_of(params, [segment.end - 1], 1));
                return columns.store(OUTPUT, segment.key, last);
            }
            // This load is in flight during the walk.
            let needs_data =
                has_data & !params.levels.makes_next & (params.includes_data | is_empty);
            let [old] = columns.load::<T, 1>(DATA, [if needs_data { segment.key } else { NO_KEY }]);
            let fold = Reduce::<T, false>(columns, PhantomData);
            let Some(totals) = total::<_, ITEMS>(columns, segment, &fold) else { return };
            let mut values = old;
            if !is_empty {
                unroll!(N, |j| values[j] = finish(params, segment, totals[j], old[j]));
            }
            columns.store(OUTPUT, segment.key, values);
        },
    );
}

/// For pairs whose values are the updates themselves. A worker is a thread, and has one column.
#[inline(always)]
pub unsafe fn of_updates<T: Term<Total: Accumulate>>(params: &RowParams) {
    for_each_segment::<true>(
        params,
        #[inline(always)]
        |columns, segment| {
            let output = columns.at::<T>(OUTPUT, segment.key, 0);
            if !T::ELEMENT.is_float() && params.reduction.operator == Operator::Replace {
                return output
                    .store(params.segments.pairs.values.cast().add(segment.end - 1).load());
            }
            let old = if params.levels.makes_next { T::default() } else { output.load() };
            let fold = Reduce::<T, true>(columns, PhantomData);
            if let Some(total) = total(columns, segment, &fold) {
                output.store(finish(params, segment, total, old));
            }
        },
    );
}

#[inline(always)]
fn finish<T: Term<Total: Accumulate>>(
    params: &RowParams,
    segment: Segment,
    mut total: Accumulator<T>,
    old: T,
) -> T {
    let RowParams { reduction, includes_data, .. } = *params;
    if includes_data {
        total = T::Total::merge(old.total(reduction.signed).term(reduction), total, reduction);
    }
    T::from_total(T::Total::finish(total, segment.len() + u64::from(includes_data), reduction))
}

struct Reduce<'a, T, const SINGLE: bool>(&'a Columns<'a>, PhantomData<T>);

impl<T: Term<Total: Accumulate>, const ITEMS: usize> Fold<ITEMS> for Reduce<'_, T, false> {
    type State = [Accumulator<T>; N];

    #[inline(always)]
    fn identity(&self) -> Self::State {
        [<T::Total as Accumulate>::identity(self.0.params.reduction); N]
    }

    #[inline(always)]
    unsafe fn add(&self, state: &mut Self::State, pairs: [u64; ITEMS], count: u32) {
        let terms = terms_of::<T, ITEMS>(self.0, rows_of(self.0.params, pairs, count));
        merge_terms::<T::Total, N, ITEMS>(self.0.params.reduction, state, terms, count);
    }

    #[inline(always)]
    fn merge(&self, state: &mut Self::State, other: Self::State) {
        unroll!(N, |j| state[j] = T::Total::merge(state[j], other[j], self.0.params.reduction));
    }
}

impl<T: Term<Total: Accumulate>> Fold<SEGMENT_ITEMS> for Reduce<'_, T, true> {
    type State = Accumulator<T>;

    #[inline(always)]
    fn identity(&self) -> Self::State {
        <T::Total as Accumulate>::identity(self.0.params.reduction)
    }

    #[inline(always)]
    unsafe fn add(&self, state: &mut Self::State, pairs: [u64; SEGMENT_ITEMS], count: u32) {
        let RowParams { segments, reduction, .. } = *self.0.params;
        let mut updates = [T::default(); SEGMENT_ITEMS];
        unroll!(SEGMENT_ITEMS, |i| if (i as u32) < count {
            updates[i] = segments.pairs.values.cast().add(pairs[i]).load();
        });
        let terms = each::<_, SEGMENT_ITEMS>(|i| [reduction.term(updates[i])]);
        merge_terms(reduction, core::array::from_mut(state), terms, count);
    }

    #[inline(always)]
    fn merge(&self, state: &mut Self::State, other: Self::State) {
        *state = T::Total::merge(*state, other, self.0.params.reduction);
    }
}

#[inline(always)]
fn merge_terms<T: Accumulate, const COLUMNS: usize, const ITEMS: usize>(
    reduction: Reduction,
    state: &mut [T::Accumulator; COLUMNS],
    terms: [[T; COLUMNS]; ITEMS],
    count: u32,
) {
    reduction.specialize(
        #[inline(always)]
        |reduction| {
            // Replacement never comes here, and saying so spares its copy of the code.
            unroll!(ITEMS, |i| if (i as u32) < count && reduction.operator != Operator::Replace {
                unroll!(COLUMNS, |j| {
                    state[j] = T::merge(state[j], terms[i][j].term(reduction), reduction);
                });
            });
        },
    );
}
