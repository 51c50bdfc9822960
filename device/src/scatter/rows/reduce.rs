//! Reduces each segment into its row of the output.
//!
//! It takes `INPUT`, `OUTPUT`, perhaps `WEIGHTS`, and perhaps `DATA` in the output's layout. A key
//! with no pairs gets the data, or else zeros.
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
    walk::{Fold, for_each_segment, with_total},
};
use crate::scatter::{
    accumulator::Accumulate,
    arithmetic::Term,
    policy::{PACKED_ROW_BYTES, ROW_COLUMNS, ROW_ITEMS, SEGMENT_ITEMS},
    reduction::{Operator, Reduction},
    segments::Segment,
    vectors::{each, in_turn},
};
use core::marker::PhantomData;
use selvedge_kernel::{ElementType, block::rank::NO_KEY, hint, unroll};

type Accumulator<T> = <<T as Term>::Total as Accumulate>::Accumulator;

/// For pairs whose values are rows.
#[inline(always)]
pub unsafe fn of_rows<T: Term<Total: Accumulate>>(params: &RowParams) {
    of_columns::<T, ROW_COLUMNS, ROW_ITEMS>(
        params,
        #[inline(always)]
        |unit| Columns::new(params, unit),
    );
}

/// The same where all views with columns are packed, with `N` for each thread.
#[inline(always)]
pub unsafe fn of_packed_rows<T: Term<Total: Accumulate>, const N: usize, const ITEMS: usize>(
    params: &RowParams,
) {
    const { assert!(size_of::<[T; N]>() == PACKED_ROW_BYTES) };
    of_columns::<T, N, ITEMS>(
        params,
        #[inline(always)]
        |unit| Columns::packed(params, unit),
    );
}

#[inline(always)]
unsafe fn of_columns<'a, T: Term<Total: Accumulate>, const N: usize, const ITEMS: usize>(
    params: &'a RowParams,
    columns_of: impl FnOnce(u32) -> Columns<'a>,
) {
    let segments = &params.segments;
    for_each_segment(
        params,
        columns_of,
        #[inline(always)]
        |task| match segments.has_offsets() {
            true => segments.of_key(task),
            false => segments.starting_at::<false>(task),
        },
        #[inline(always)]
        |columns, segment| reduce_rows::<T, N, ITEMS>(columns, segment.of_rows()),
    );
}

#[inline(always)]
unsafe fn reduce_rows<T: Term<Total: Accumulate>, const N: usize, const ITEMS: usize>(
    columns: &Columns,
    segment: Segment,
) {
    let (params, is_empty) = (columns.params, segment.len() == 0);
    if is_empty && params.views[DATA].address == params.views[OUTPUT].address {
        return;
    }
    // The sort is stable, so the last pair is the last update.
    if !T::ELEMENT.is_float() && params.reduction.operator == Operator::Replace && !is_empty {
        let [last] = columns.load::<T, N, 1>(INPUT, rows_of(params, segment.end - 1, 1));
        return columns.store(OUTPUT, segment.key, last);
    }

    // This load is in flight during the walk.
    let needs_data =
        columns.has_view(DATA) & !params.levels.makes_next & (params.includes_data | is_empty);
    let [old] = columns
        .laid_out_as(DATA, OUTPUT)
        .load::<T, N, 1>(DATA, [if needs_data { segment.key } else { NO_KEY }]);
    with_total::<Rows<T, N>, ITEMS>(
        columns,
        segment,
        #[inline(always)]
        |totals| {
            let values = if is_empty { old } else { finish(params, segment, totals, old) };
            columns.store(OUTPUT, segment.key, values);
        },
    );
}

/// For pairs whose values are the updates themselves. A worker is a thread, and has one column.
#[inline(always)]
pub unsafe fn of_updates<T: Term<Total: Accumulate>>(params: &RowParams) {
    for_each_segment(
        params,
        #[inline(always)]
        |_| Columns::only(params),
        #[inline(always)]
        |pair| params.segments.starting_at::<true>(pair),
        #[inline(always)]
        |columns, segment| {
            let (output, updates) =
                (columns.at::<T>(OUTPUT, segment.key, 0), params.segments.pairs.values);
            if !T::ELEMENT.is_float() && params.reduction.operator == Operator::Replace {
                return output.store(updates.cast().add(segment.end - 1).load());
            }
            let old = if params.levels.makes_next { T::default() } else { output.load() };
            with_total::<Updates<T>, _>(
                columns,
                segment,
                #[inline(always)]
                |total| output.store(finish(params, segment, [total], [old])[0]),
            );
        },
    );
}

#[inline(always)]
fn finish<T: Term<Total: Accumulate>, const N: usize>(
    params: &RowParams,
    segment: Segment,
    mut totals: [Accumulator<T>; N],
    old: [T; N],
) -> [T; N] {
    let RowParams { reduction, includes_data, .. } = *params;
    if includes_data {
        specialize(
            reduction,
            #[inline(always)]
            |reduction| {
                unroll!(N, |j| {
                    let old = old[j].total(reduction.signed).term(reduction);
                    totals[j] = T::Total::merge(old, totals[j], reduction);
                });
            },
        );
    }
    let terms = segment.len() + u64::from(includes_data);
    let result = |j: usize, mean| {
        T::from_total(T::Total::finish(totals[j], terms, Reduction { mean, ..reduction }))
    };
    // One test of it serves all columns.
    if reduction.mean { each!(|j| result(j, true)) } else { each!(|j| result(j, false)) }
}

struct Rows<T, const N: usize>(PhantomData<T>);

impl<T: Term<Total: Accumulate>, const N: usize, const ITEMS: usize> Fold<ITEMS> for Rows<T, N> {
    type State = [Accumulator<T>; N];
    const UNROLLS: bool = unrolls::<T::Total>();

    #[inline(always)]
    fn identity(params: &RowParams) -> Self::State {
        [<T::Total as Accumulate>::identity(params.reduction); N]
    }

    #[inline(always)]
    unsafe fn add(columns: &Columns, state: &mut Self::State, first: u64, count: u32) {
        let rows = rows_of(columns.params, first, count);
        let terms = terms_of::<T, N, ITEMS>(columns, first, count, rows);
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
    const UNROLLS: bool = unrolls::<T::Total>();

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
        let terms = reduction.terms(updates);
        merge_terms::<_, 1, SEGMENT_ITEMS>(
            reduction,
            core::array::from_mut(state),
            |i| [terms[i]],
            count,
        );
    }

    #[inline(always)]
    fn merge(params: &RowParams, state: &mut Self::State, other: Self::State) {
        *state = T::Total::merge(*state, other, params.reduction);
    }
}

/// Only `f32` merges in so few instructions that unrolling is worth its code.
const fn unrolls<T: Accumulate>() -> bool {
    matches!(T::ELEMENT, ElementType::F32)
}

#[inline(always)]
fn merge_terms<T: Accumulate, const COLUMNS: usize, const ITEMS: usize>(
    reduction: Reduction,
    state: &mut [T::Accumulator; COLUMNS],
    terms: impl Fn(usize) -> [T; COLUMNS],
    count: u32,
) {
    specialize(
        reduction,
        #[inline(always)]
        |reduction| {
            if const { unrolls::<T>() } {
                unroll!(ITEMS, |i| if (i as u32) < count {
                    merge_row(reduction, state, terms(i));
                });
            } else {
                let mut all = [[T::default(); COLUMNS]; ITEMS];
                unroll!(ITEMS, |i| all[i] = terms(i));
                in_turn(
                    all,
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

/// As [`Reduction::specialize`], where nothing is replaced, and the commonest is tested first.
#[inline(always)]
fn specialize(reduction: Reduction, mut body: impl FnMut(Reduction)) {
    if reduction.operator == Operator::Add {
        body(Reduction { operator: Operator::Add, ..reduction });
    // Unpinned, the two tests would become a jump through a table.
    } else if hint::pin(reduction.operator as u32) == Operator::Mul as u32 {
        body(Reduction { operator: Operator::Mul, ..reduction });
    } else {
        body(Reduction { operator: Operator::MinMax, ..reduction });
    }
}
