//! [Direct](super::direct) scatters of rows, in which a thread takes four columns with totals in `f32`.
//!
//! The columns share the work on their index, which is most of what a single update costs once runs
//! have merged. With two threads:
//!
//! ```text
//! column     0  1  2  3  4  5  6  7
//! vectors   t0 t0 t0 t0 t1 t1 t1 t1     one load and one atomic, which only a sum has
//! stripes   t0 t1 t0 t1 t0 t1 t0 t1     one of each for each column, at any stride and alignment
//! ```
//!
//! The last stripe ends with the row, so it may overlap the one before. A key stands for the target
//! of the thread's first column.

use super::{
    arithmetic::Term,
    atomics::{apply_all, apply_row, lanes_with_any},
    direct::AtomicParams,
    index::{STREAMING, read},
    policy::{DIRECT_COLUMNS as COLUMNS, DIRECT_ITEMS as ITEMS},
    positions::Items,
    reduction::{Operator, Reduction},
    vectors::{each, in_turn, load_whole},
};
use selvedge_kernel::{atomic, block::rank::NO_KEY, offsets::Divisor, unroll};

/// A scatter whose positions are the first stripe of each row.
///
/// # Safety
/// That of `direct::scatter`, for every stripe. A stripe is the
/// fastest axis of the positions, and not that of their items.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct StripeParams {
    /// The first stripe.
    pub first: AtomicParams,
    /// The columns in a stripe.
    pub stripe_len: Divisor,
    /// Those that the last shares with the one before.
    pub overlap: u32,
    /// The bytes from the first stripe to each, in the updates.
    pub updates: [i64; COLUMNS],
    /// The same in the targets.
    pub targets: [i64; COLUMNS],
}

/// # Safety
/// As [`scatter`](super::direct::scatter), where an update is four neighbours and a target four
/// `f32`, each aligned as a whole.
#[inline(always)]
pub unsafe fn add_vectors<T: Term<Total = f32>>(params: &AtomicParams) {
    scatter::<T>(
        params,
        Reduction { operator: Operator::Add, ..params.reduction },
        #[inline(always)]
        |items| each!(|i| load_whole::<_, true>(items.update(i).cast())),
        |_| false,
        #[inline(always)]
        |key, totals| atomic::add_f32x4(params.target(key).cast(), totals),
    );
}

#[inline(always)]
pub unsafe fn add_stripes<T: Term<Total = f32>>(params: &StripeParams) {
    stripes::<T>(params, Operator::Add);
}

#[inline(always)]
pub unsafe fn min_max_stripes<T: Term<Total = f32>>(params: &StripeParams) {
    stripes::<T>(params, Operator::MinMax);
}

#[inline(always)]
unsafe fn stripes<T: Term<Total = f32>>(params: &StripeParams, operator: Operator) {
    let StripeParams { ref first, stripe_len, overlap, updates, targets } = *params;
    let reduction = Reduction { operator, ..first.reduction };
    scatter::<T>(
        first,
        reduction,
        #[inline(always)]
        |items| each!(|i| each!(|j| read::<T, STREAMING>(items.update(i).byte_offset(updates[j])))),
        // Only a sum would change if it took an update twice.
        #[inline(always)]
        |items| operator == Operator::Add && stripe_len.split(items.position).1 < overlap,
        #[inline(always)]
        |key, totals| apply_row(reduction, totals, |j| first.target(key).byte_offset(targets[j])),
    );
}

/// `load` gives the columns of each item, and `apply` takes their totals to those of a key.
/// `skips_last` says whether the thread's last column is another's too, and so must not count.
#[inline(always)]
unsafe fn scatter<T: Term<Total = f32>>(
    params: &AtomicParams,
    reduction: Reduction,
    load: impl Fn(&Items) -> [[T; COLUMNS]; ITEMS],
    skips_last: impl Fn(&Items) -> bool,
    apply: impl Fn(u32, [f32; COLUMNS]) + Copy,
) {
    let identity = reduction.identity();
    let mut carried = [identity; COLUMNS];
    params.with_cache::<f32, COLUMNS>(
        #[inline(always)]
        |cache, items| {
            let (updates, (indices, goes_on)) = (load(items), items.load_indices_ahead());
            let mut keys = items.keys(indices);
            // One at a time: taking the terms of a whole row spills registers on sm_90.
            let term = |i: usize, j: usize| match j == COLUMNS - 1 && skips_last(items) {
                true => identity,
                false => reduction.terms([updates[i][j]])[0],
            };
            let mut rows: [[f32; COLUMNS]; ITEMS] = each!(|i| each!(|j| term(i, j)));
            params.runs.merge_items(reduction, &mut keys, &mut rows, &mut carried, goes_on);
            if lanes_with_any(keys) == 0 {
                return;
            }
            let hits = cache.take_hits(&mut keys);
            unroll!(ITEMS, |i| if keys[i] != NO_KEY {
                apply(keys[i], rows[i]);
            });
            if lanes_with_any(hits) > 0 {
                let columns: [[f32; ITEMS]; COLUMNS] = each!(|j| each!(|i| rows[i][j]));
                let mut j = 0;
                in_turn(
                    columns,
                    COLUMNS,
                    COLUMNS as u32,
                    #[inline(always)]
                    |terms| {
                        apply_all(reduction, terms, hits, |slot| cache.total(slot, j).cast::<u8>());
                        j += 1;
                    },
                );
            }
        },
        apply,
    );
}
