//! Softmax within each group, and its backward pass. Each is a walk and then a pass over the rows:
//!
//! ```text
//! statistics   MAXIMA[g] = max x,  SUMS[g] = sum exp(x - max)      x is INPUT
//! normalize    OUTPUT = exp(x - MAXIMA[g]) / SUMS[g]
//!
//! dots         SUMS[g] = sum y * dy                                y is INPUT, dy is GRADIENT
//! backward     OUTPUT = y * (dy - SUMS[g])
//! ```
//!
//! `MAXIMA` and `SUMS` hold totals. A row that is in no group gets zeros.
//!
//! # Safety
//! That of [`RowParams`].

use super::{
    columns::{Columns, own_rows},
    input::{groups_of, rows_of},
    params::{
        RowParams,
        view::{GRADIENT, INPUT, MAXIMA, OUTPUT, SUMS},
    },
    walk::{Fold, group_total},
};
use crate::scatter::{
    arithmetic::{Real, Term},
    policy::{OWN_ROWS, ROW_COLUMNS as N, ROW_ITEMS as ITEMS},
    vectors::{each, in_turn},
};
use core::marker::PhantomData;
use selvedge_kernel::{block::rank::NO_KEY, math, unroll};

#[inline(always)]
pub unsafe fn statistics<T: Term<Total: Real>>(params: &RowParams) {
    group_total::<Statistics<T>, _>(
        params,
        #[inline(always)]
        |columns, group, [maxima, sums]| {
            columns.store(MAXIMA, group.key, maxima);
            columns.store(SUMS, group.key, sums);
        },
    );
}

/// Both come from one reading: the sum so far is rescaled whenever the maximum grows.
struct Statistics<T>(PhantomData<T>);

impl<T: Term<Total: Real>> Fold<ITEMS> for Statistics<T> {
    type State = [[T::Total; N]; 2];

    #[inline(always)]
    fn identity(_: &RowParams) -> Self::State {
        [[Real::LOWEST; N], [Default::default(); N]]
    }

    #[inline(always)]
    unsafe fn add(columns: &Columns, state: &mut Self::State, first: u64, count: u32) {
        let rows = columns.load::<T, N, ITEMS>(INPUT, rows_of(columns.params, first, count));
        in_turn(
            rows,
            ITEMS,
            count.min(ITEMS as u32),
            #[inline(always)]
            |row| {
                // Alone, an input has a sum of `exp(x - x)`: 1, or NaN if it is NaN or too great.
                let values: [T::Total; N] = each!(|j| row[j].total(false));
                let sums =
                    each!(|j| math::cast(if values[j] < Real::HIGHEST { 1.0 } else { f32::NAN }));
                Self::merge(columns.params, state, [values, sums]);
            },
        );
    }

    #[inline(always)]
    fn merge(_: &RowParams, [maxima, sums]: &mut Self::State, other: Self::State) {
        unroll!(N, |j| {
            let (mut high, mut low) = ((maxima[j], sums[j]), (other[0][j], other[1][j]));
            if low.0 > high.0 {
                (high, low) = (low, high);
            }
            // A masked input counts for nothing, even before any other has come. A NaN sum stays.
            let power = math::exp(low.0 - high.0);
            let scale = if low.0 == Real::LOWEST { Default::default() } else { power };
            (maxima[j], sums[j]) = (high.0, high.1 + low.1 * scale);
        });
    }
}

#[inline(always)]
pub unsafe fn normalize<T: Term<Total: Real>>(params: &RowParams) {
    let (unit, rows) = own_rows::<OWN_ROWS>(params);
    let columns = Columns::new(params, unit);
    let values = columns.load::<T, N, OWN_ROWS>(INPUT, rows);
    let groups = groups_of(params, rows);
    let maxima = columns.load::<T::Total, N, OWN_ROWS>(MAXIMA, groups);
    let sums = columns.load::<T::Total, N, OWN_ROWS>(SUMS, groups);
    unroll!(OWN_ROWS, |i| {
        let mut shares = [T::default(); N];
        unroll!(N, |j| if groups[i] != NO_KEY && columns.has(j) {
            let power = math::exp(values[i][j].total(false) - maxima[i][j]);
            shares[j] = T::from_total(power / sums[i][j]);
        });
        columns.store(OUTPUT, rows[i], shares);
    });
}

#[inline(always)]
pub unsafe fn dots<T: Term<Total: Real>>(params: &RowParams) {
    group_total::<Dots<T>, _>(
        params,
        #[inline(always)]
        |columns, group, sums| {
            columns.store(SUMS, group.key, sums);
        },
    );
}

struct Dots<T>(PhantomData<T>);

impl<T: Term<Total: Real>> Fold<ITEMS> for Dots<T> {
    type State = [T::Total; N];

    #[inline(always)]
    fn identity(_: &RowParams) -> Self::State {
        Default::default()
    }

    #[inline(always)]
    unsafe fn add(columns: &Columns, sums: &mut Self::State, first: u64, count: u32) {
        let rows = rows_of(columns.params, first, count);
        let (y, dy) =
            (columns.load::<T, N, ITEMS>(INPUT, rows), columns.load::<T, N, ITEMS>(GRADIENT, rows));
        unroll!(ITEMS, |i| unroll!(N, |j| {
            sums[j] = math::mul_add(y[i][j].total(false), dy[i][j].total(false), sums[j]);
        }));
    }

    #[inline(always)]
    fn merge(_: &RowParams, sums: &mut Self::State, other: Self::State) {
        unroll!(N, |j| sums[j] = sums[j] + other[j]);
    }
}

#[inline(always)]
pub unsafe fn backward<T: Term<Total: Real>>(params: &RowParams) {
    let (unit, rows) = own_rows::<OWN_ROWS>(params);
    let columns = Columns::new(params, unit);
    let y = columns.load::<T, N, OWN_ROWS>(INPUT, rows);
    let dy = columns.load::<T, N, OWN_ROWS>(GRADIENT, rows);
    let groups = groups_of(params, rows);
    let dots = columns.load::<T::Total, N, OWN_ROWS>(SUMS, groups);
    unroll!(OWN_ROWS, |i| {
        let dx = |j: usize| y[i][j].total(false) * (dy[i][j].total(false) - dots[i][j]);
        let dx = each!(|j| if groups[i] == NO_KEY { T::default() } else { T::from_total(dx(j)) });
        columns.store::<T, N>(OUTPUT, rows[i], dx);
    });
}
