//! Reduces each segment into its row of the output.
//!
//! It takes `INPUT`, `OUTPUT`, perhaps `WEIGHTS`, and perhaps `DATA`. A key with no pairs gets the
//! data, or else zeros.
//!
//! # Safety
//! That of [`RowParams`]. Replacement has no levels, and needs a kernel for integers.

use super::{
    columns::Columns,
    input::{rows_of, terms_of},
    params::{
        RowParams,
        view::{DATA, INPUT, OUTPUT},
    },
    walk::{Fold, in_turn, own_segment, total},
};
use crate::scatter::{
    accumulator::Accumulate,
    arithmetic::Term,
    policy::{ROW_COLUMNS as N, SEGMENT_ITEMS},
    reduction::{Operator, Reduction},
    segments::Segment,
    vectors::each,
};
use core::marker::PhantomData;
use selvedge_kernel::{ElementType, block::rank::NO_KEY, unroll};

type Accumulator<T> = <<T as Term>::Total as Accumulate>::Accumulator;

/// For pairs whose values are rows.
#[inline(always)]
pub unsafe fn of_rows<T: Term<Total: Accumulate>, const ITEMS: usize>(params: &RowParams) {
    let RowParams { reduction, ref views, ref segments, .. } = *params;
    let own = own_segment(
        params,
        #[inline(always)]
        |worker| match segments.has_offsets() {
            true => segments.of_key(worker),
            false => segments.starting_at::<false>(worker),
        },
    );
    let Some((unit, segment)) = own else { return };
    let is_empty = segment.len() == 0;
    if is_empty && views[DATA].address == views[OUTPUT].address {
        return;
    }
    let columns = Columns::new(params, unit);
    // The sort is stable, so the last pair is the last update.
    if !T::ELEMENT.is_float() && reduction.operator == Operator::Replace && !is_empty {
        let [last] = columns.load::<T, 1>(INPUT, rows_of(params, segment.end - 1, 1));
        return columns.store(OUTPUT, segment.key, last);
    }

    // This load is in flight during the walk.
    let needs_data =
        columns.has_view(DATA) & !params.levels.makes_next & (params.includes_data | is_empty);
    let [mut values] = columns.load::<T, 1>(DATA, [if needs_data { segment.key } else { NO_KEY }]);
    let Some(totals) = total::<Rows<T>, ITEMS>(&columns, segment) else { return };
    if !is_empty {
        unroll!(N, |j| values[j] = finish(params, segment, totals[j], values[j]));
    }
    columns.store(OUTPUT, segment.key, values);
}

/// For pairs whose values are the updates themselves. A worker is a thread, and has one column.
#[inline(always)]
pub unsafe fn of_updates<T: Term<Total: Accumulate>>(params: &RowParams) {
    let own = own_segment(
        params,
        #[inline(always)]
        |pair| params.segments.starting_at::<true>(pair),
    );
    let (Some((_, segment)), columns) = (own, Columns::only(params)) else { return };
    let output = columns.at::<T>(OUTPUT, segment.key, 0);
    if !T::ELEMENT.is_float() && params.reduction.operator == Operator::Replace {
        return output.store(params.segments.pairs.values.cast().add(segment.end - 1).load());
    }
    let old = if params.levels.makes_next { T::default() } else { output.load() };
    if let Some(total) = total::<Updates<T>, _>(&columns, segment) {
        output.store(finish(params, segment, total, old));
    }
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

struct Rows<T>(PhantomData<T>);

impl<T: Term<Total: Accumulate>, const ITEMS: usize> Fold<ITEMS> for Rows<T> {
    type State = [Accumulator<T>; N];

    #[inline(always)]
    fn identity(params: &RowParams) -> Self::State {
        [<T::Total as Accumulate>::identity(params.reduction); N]
    }

    #[inline(always)]
    unsafe fn add(columns: &Columns, state: &mut Self::State, first: u64, count: u32) {
        let terms = terms_of::<T, ITEMS>(columns, rows_of(columns.params, first, count));
        merge_terms::<T::Total, N, ITEMS>(columns.params.reduction, state, terms, count);
    }

    #[inline(always)]
    fn merge(params: &RowParams, state: &mut Self::State, other: Self::State) {
        specialize(
            params.reduction,
            #[inline(always)]
            |reduction| {
                unroll!(N, |j| state[j] = T::Total::merge(state[j], other[j], reduction));
            },
        );
    }
}

struct Updates<T>(PhantomData<T>);

impl<T: Term<Total: Accumulate>> Fold<SEGMENT_ITEMS> for Updates<T> {
    type State = Accumulator<T>;

    #[inline(always)]
    fn identity(params: &RowParams) -> Self::State {
        <T::Total as Accumulate>::identity(params.reduction)
    }

    #[inline(always)]
    unsafe fn add(columns: &Columns, state: &mut Self::State, first: u64, count: u32) {
        let RowParams { segments, reduction, .. } = *columns.params;
        let mut updates = [T::default(); SEGMENT_ITEMS];
        unroll!(SEGMENT_ITEMS, |i| if (i as u32) < count {
            updates[i] = segments.pairs.values.cast().add(first).add(i as u64).load();
        });
        let terms: [_; SEGMENT_ITEMS] = each!(|i| [reduction.term(updates[i])]);
        merge_terms(reduction, core::array::from_mut(state), terms, count);
    }

    #[inline(always)]
    fn merge(params: &RowParams, state: &mut Self::State, other: Self::State) {
        *state = T::Total::merge(*state, other, params.reduction);
    }
}

#[inline(always)]
fn merge_terms<T: Accumulate, const COLUMNS: usize, const ITEMS: usize>(
    reduction: Reduction,
    state: &mut [T::Accumulator; COLUMNS],
    terms: [[T; COLUMNS]; ITEMS],
    count: u32,
) {
    specialize(
        reduction,
        #[inline(always)]
        |reduction| {
            // Only `f32` merges in so few instructions that unrolling is worth its code.
            if const { matches!(T::ELEMENT, ElementType::F32) } {
                unroll!(ITEMS, |i| if (i as u32) < count {
                    merge_row(reduction, state, terms[i]);
                });
            } else {
                in_turn(
                    terms,
                    ITEMS,
                    count.min(ITEMS as u32),
                    #[inline(always)]
                    |row| merge_row(reduction, state, row),
                );
            }
        },
    );
}

#[inline(always)]
fn merge_row<T: Accumulate, const COLUMNS: usize>(
    reduction: Reduction,
    state: &mut [T::Accumulator; COLUMNS],
    row: [T; COLUMNS],
) {
    unroll!(COLUMNS, |j| state[j] = T::merge(state[j], row[j].term(reduction), reduction));
}

/// Replacement merges nothing, and saying so spares its copy of the code.
#[inline(always)]
fn specialize(reduction: Reduction, mut body: impl FnMut(Reduction)) {
    reduction.specialize(
        #[inline(always)]
        |reduction| {
            if reduction.operator != Operator::Replace {
                body(reduction);
            }
        },
    );
}
