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
    columns::{Columns, each, own_rows},
    input::{groups_of, rows_of},
    params::{
        RowParams,
        view::{GRADIENT, INPUT, MAXIMA, OUTPUT, SUMS},
    },
    walk::{Fold, for_each_segment, total},
};
use crate::scatter::{
    arithmetic::{Real, Term},
    policy::{FEWER_ROW_ITEMS as ITEMS, OWN_ROWS, ROW_COLUMNS as N},
};
use core::marker::PhantomData;
use selvedge_kernel::{block::rank::NO_KEY, math, unroll};

/// `exp(x - max)`. A masked input counts for nothing, even before any other has come.
#[inline(always)]
fn shifted_exp<R: Real>(x: R, max: R) -> R {
    let power = math::exp(x - max);
    if x == R::LOWEST { R::default() } else { power }
}

#[inline(always)]
pub unsafe fn statistics<T: Term<Total: Real>>(params: &RowParams) {
    for_each_segment::<false>(
        params,
        #[inline(always)]
        |columns, segment| {
            let fold = Statistics::<T>(columns, PhantomData);
            if let Some([maxima, sums]) = total(columns, segment, &fold) {
                columns.store(MAXIMA, segment.key, maxima);
                columns.store(SUMS, segment.key, sums);
            }
        },
    );
}

/// Both come from one reading: the sum so far is rescaled whenever the maximum grows.
struct Statistics<'a, T>(&'a Columns<'a>, PhantomData<T>);

impl<T: Term<Total: Real>> Fold<ITEMS> for Statistics<'_, T> {
    type State = [[T::Total; N]; 2];

    #[inline(always)]
    fn identity(&self) -> Self::State {
        [[Real::LOWEST; N], [Default::default(); N]]
    }

    #[inline(always)]
    unsafe fn add(&self, [maxima, sums]: &mut Self::State, pairs: [u64; ITEMS], count: u32) {
        let values = self.0.load::<T, ITEMS>(INPUT, rows_of(self.0.params, pairs, count));
        unroll!(N, |j| {
            let x = |i: usize| {
                if (i as u32) < count { values[i][j].total(false) } else { Real::LOWEST }
            };
            let mut max = maxima[j];
            unroll!(ITEMS, |i| max = math::max(max, x(i)));
            sums[j] = sums[j] * shifted_exp(maxima[j], max);
            unroll!(ITEMS, |i| sums[j] = sums[j] + shifted_exp(x(i), max));
            maxima[j] = max;
        });
    }

    #[inline(always)]
    fn merge(&self, [maxima, sums]: &mut Self::State, other: Self::State) {
        unroll!(N, |j| {
            let (mut high, mut low) = ((maxima[j], sums[j]), (other[0][j], other[1][j]));
            if low.0 > high.0 {
                (high, low) = (low, high);
            }
            (maxima[j], sums[j]) = (high.0, high.1 + low.1 * shifted_exp(low.0, high.0));
        });
    }
}

#[inline(always)]
pub unsafe fn normalize<T: Term<Total: Real>>(params: &RowParams) {
    let (unit, rows) = own_rows::<OWN_ROWS>(params);
    let columns = Columns::new(params, unit);
    let values = columns.load::<T, OWN_ROWS>(INPUT, rows);
    let groups = groups_of(params, rows);
    let maxima = columns.load::<T::Total, OWN_ROWS>(MAXIMA, groups);
    let sums = columns.load::<T::Total, OWN_ROWS>(SUMS, groups);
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
    for_each_segment::<false>(
        params,
        #[inline(always)]
        |columns, segment| {
            if let Some(sums) = total(columns, segment, &Dots::<T>(columns, PhantomData)) {
                columns.store(SUMS, segment.key, sums);
            }
        },
    );
}

struct Dots<'a, T>(&'a Columns<'a>, PhantomData<T>);

impl<T: Term<Total: Real>> Fold<ITEMS> for Dots<'_, T> {
    type State = [T::Total; N];

    #[inline(always)]
    fn identity(&self) -> Self::State {
        Default::default()
    }

    #[inline(always)]
    unsafe fn add(&self, sums: &mut Self::State, pairs: [u64; ITEMS], count: u32) {
        let rows = rows_of(self.0.params, pairs, count);
        let (y, dy) =
            (self.0.load::<T, ITEMS>(INPUT, rows), self.0.load::<T, ITEMS>(GRADIENT, rows));
        unroll!(ITEMS, |i| unroll!(N, |j| {
            sums[j] = math::mul_add(y[i][j].total(false), dy[i][j].total(false), sums[j]);
        }));
    }

    #[inline(always)]
    fn merge(&self, sums: &mut Self::State, other: Self::State) {
        unroll!(N, |j| sums[j] = sums[j] + other[j]);
    }
}

#[inline(always)]
pub unsafe fn backward<T: Term<Total: Real>>(params: &RowParams) {
    let (unit, rows) = own_rows::<OWN_ROWS>(params);
    let columns = Columns::new(params, unit);
    let y = columns.load::<T, OWN_ROWS>(INPUT, rows);
    let dy = columns.load::<T, OWN_ROWS>(GRADIENT, rows);
    let groups = groups_of(params, rows);
    let dots = columns.load::<T::Total, OWN_ROWS>(SUMS, groups);
    unroll!(OWN_ROWS, |i| {
        let dx = |j: usize| y[i][j].total(false) * (dy[i][j].total(false) - dots[i][j]);
        let dx = each(|j| if groups[i] == NO_KEY { T::default() } else { T::from_total(dx(j)) });
        columns.store(OUTPUT, rows[i], dx);
    });
}
