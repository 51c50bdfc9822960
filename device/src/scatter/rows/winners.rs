//! The maximum or minimum of each segment, and the lowest row that gives it.
//!
//! It takes `INPUT`, `OUTPUT`, `WINNERS` and perhaps `WEIGHTS`. A key with no pairs gets 0 and -1.

use super::{
    columns::Columns,
    input::{rows_of, terms_of},
    params::{
        RowParams,
        view::{OUTPUT, WINNERS},
    },
    walk::{Fold, group_total},
};
use crate::scatter::{
    arithmetic::Term,
    policy::{ROW_COLUMNS as N, ROW_ITEMS as ITEMS},
    vectors::{each, in_turn},
};
use core::marker::PhantomData;
use selvedge_kernel::{block::rank::NO_KEY, unroll};

/// # Safety
/// That of [`RowParams`].
#[inline(always)]
pub unsafe fn find<T: Term>(params: &RowParams) {
    group_total::<Winners<T>, _>(
        params,
        #[inline(always)]
        |columns, group, Best { values, rows }| {
            let values =
                each!(|j| if group.len() == 0 { T::default() } else { T::from_total(values[j]) });
            columns.store::<T, N>(OUTPUT, group.key, values);
            // Rows are below 2^31, and none is -1.
            columns.store::<i64, N>(WINNERS, group.key, each!(|j| i64::from(rows[j] as i32)));
        },
    );
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Best<T> {
    values: [T; N],
    rows: [u32; N],
}

struct Winners<T>(PhantomData<T>);

impl<T: Term> Fold<ITEMS> for Winners<T> {
    type State = Best<T::Total>;

    #[inline(always)]
    fn identity(params: &RowParams) -> Self::State {
        Best { values: [params.reduction.identity(); N], rows: [NO_KEY; N] }
    }

    #[inline(always)]
    unsafe fn add(columns: &Columns, best: &mut Self::State, first: u64, count: u32) {
        let rows = rows_of::<ITEMS>(columns.params, first, count);
        let terms = terms_of::<T, N, ITEMS>(columns, first, count, rows);
        let items: [_; ITEMS] = each!(|i| (terms(i), rows[i]));
        in_turn(
            items,
            ITEMS,
            count.min(ITEMS as u32),
            #[inline(always)]
            |(terms, row)| {
                let values = each!(|j| columns.params.reduction.canonical(terms[j]));
                Self::merge(columns.params, best, Best { values, rows: [row; N] });
            },
        );
    }

    #[inline(always)]
    fn merge(params: &RowParams, best: &mut Self::State, other: Self::State) {
        unroll!(N, |j| {
            let key = |of: &Self::State| params.reduction.order_key(of.values[j]);
            let (new, old) = (key(&other), key(best));
            if (new > old) | (new == old) & (other.rows[j] < best.rows[j]) {
                (best.values[j], best.rows[j]) = (other.values[j], other.rows[j]);
            }
        });
    }
}
