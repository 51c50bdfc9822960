//! The maximum or minimum of each segment, and the lowest row that gives it.
//!
//! It takes `INPUT`, `OUTPUT`, `WINNERS` and perhaps `WEIGHTS`. A key with no pairs gets 0 and -1.

use super::{
    columns::{Columns, each},
    input::{rows_of, terms_of},
    params::{
        RowParams,
        view::{OUTPUT, WINNERS},
    },
    walk::{Fold, for_each_segment, total},
};
use crate::scatter::{
    arithmetic::{Arithmetic, Term},
    policy::{FEWER_ROW_ITEMS as ITEMS, ROW_COLUMNS as N},
};
use core::marker::PhantomData;
use selvedge_kernel::{block::rank::NO_KEY, unroll};

/// # Safety
/// That of [`RowParams`].
#[inline(always)]
pub unsafe fn find<T: Term>(params: &RowParams) {
    for_each_segment::<false>(
        params,
        #[inline(always)]
        |columns, segment| {
            let fold = Winners::<T>(columns, PhantomData);
            let Some(Best { values, rows }) = total(columns, segment, &fold) else { return };
            let is_empty = segment.len() == 0;
            let values = each(|j| if is_empty { T::default() } else { T::from_total(values[j]) });
            columns.store(OUTPUT, segment.key, values);
            // Rows are below 2^31, and none is -1.
            columns.store(WINNERS, segment.key, each(|j| i64::from(rows[j] as i32)));
        },
    );
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Best<T> {
    values: [T; N],
    rows: [u32; N],
}

struct Winners<'a, T>(&'a Columns<'a>, PhantomData<T>);

impl<T: Term> Winners<'_, T> {
    #[inline(always)]
    fn offer<V: Arithmetic>(&self, best: &mut Best<V>, j: usize, value: V, row: u32) {
        let reduction = self.0.params.reduction;
        let (new, old) = (reduction.order_key(value), reduction.order_key(best.values[j]));
        if (new > old) | (new == old) & (row < best.rows[j]) {
            (best.values[j], best.rows[j]) = (value, row);
        }
    }
}

impl<T: Term> Fold<ITEMS> for Winners<'_, T> {
    type State = Best<T::Total>;

    #[inline(always)]
    fn identity(&self) -> Self::State {
        Best { values: [self.0.params.reduction.identity(); N], rows: [NO_KEY; N] }
    }

    #[inline(always)]
    unsafe fn add(&self, best: &mut Self::State, pairs: [u64; ITEMS], count: u32) {
        let rows = rows_of(self.0.params, pairs, count);
        let terms = terms_of::<T, ITEMS>(self.0, rows);
        unroll!(ITEMS, |i| if rows[i] != NO_KEY {
            let canonical = |j: usize| self.0.params.reduction.canonical(terms[i][j]);
            unroll!(N, |j| self.offer(best, j, canonical(j), rows[i]));
        });
    }

    #[inline(always)]
    fn merge(&self, best: &mut Self::State, other: Self::State) {
        unroll!(N, |j| self.offer(best, j, other.values[j], other.rows[j]));
    }
}
