//! The backward passes of a reduction by group.
//!
//! `INPUT` is the gradient of its output. A row's *share* of that is its group's row: divided by the
//! group's size for a mean, and given `WINNERS`, kept only in the columns that the row won.
//!
//! ```text
//! of_rows      OUTPUT[row]     = weight * share
//! of_table     OUTPUT[source]  = the sum of that, over the segments of a grouping by source
//! of_weights   OUTPUT[row]     = the sum of share * WEIGHED[source], over the columns of a weight
//! ```
//!
//! # Safety
//! That of [`RowParams`].

use super::{
    columns::{Columns, own_rows},
    input::{groups_of, rows_of, sources_of, weights_of},
    params::{
        RowParams,
        view::{INPUT, OUTPUT, WEIGHED, WINNERS},
    },
    walk::{Fold, group_total},
};
use crate::scatter::{
    arithmetic::{Arithmetic, Real, Term},
    policy::{OWN_ROWS, ROW_COLUMNS as N},
    vectors::each,
};
use core::marker::PhantomData;
use selvedge_kernel::{block::rank::NO_KEY, math, offsets::Divisor, unroll, warp};

/// Each row's share, times its factor. Where it has none, not even a NaN factor shows.
#[inline(always)]
unsafe fn shares<T: Term<Total: Real>, const ITEMS: usize>(
    columns: &Columns,
    rows: [u32; ITEMS],
    groups: [u32; ITEMS],
    mut factors: impl FnMut(usize, usize) -> T::Total,
) -> [[T::Total; N]; ITEMS] {
    let gradients = columns.load::<T, N, ITEMS>(INPUT, groups);
    let mut sizes = [1; ITEMS];
    if columns.params.reduction.mean {
        unroll!(ITEMS, |i| if groups[i] != NO_KEY {
            let offset = columns.params.groups.offsets.add(groups[i].into());
            sizes[i] = offset.add(1).load() - offset.load();
        });
    }
    let mut counts: [[bool; N]; ITEMS] =
        each!(|i| each!(|j| (groups[i] != NO_KEY) & columns.has(j)));
    if columns.has_view(WINNERS) {
        let winners = columns.load::<i64, N, ITEMS>(WINNERS, groups);
        unroll!(ITEMS, |i| unroll!(N, |j| counts[i][j] &= winners[i][j] == rows[i].into()));
    }
    let mut shares = [[T::Total::default(); N]; ITEMS];
    unroll!(ITEMS, |i| {
        unroll!(N, |j| if counts[i][j] {
            let whole = gradients[i][j].total(false) * factors(i, j);
            shares[i][j] = if sizes[i] > 1 { whole / math::cast(sizes[i]) } else { whole };
        });
    });
    shares
}

#[inline(always)]
unsafe fn weighed_shares<T: Term<Total: Real>>(
    columns: &Columns,
    rows: [u32; OWN_ROWS],
) -> [[T::Total; N]; OWN_ROWS] {
    let (groups, weights) = (groups_of(columns.params, rows), weights_of::<T, _>(columns, rows));
    shares::<T, _>(columns, rows, groups, |i, _| weights[i])
}

#[inline(always)]
pub unsafe fn of_rows<T: Term<Total: Real>>(params: &RowParams) {
    let (unit, rows) = own_rows(params);
    let columns = Columns::new(params, unit);
    let shares = weighed_shares::<T>(&columns, rows);
    unroll!(OWN_ROWS, |i| columns.store::<T, N>(
        OUTPUT,
        rows[i],
        each!(|j| T::from_total(shares[i][j]))
    ));
}

#[inline(always)]
pub unsafe fn of_table<T: Term<Total: Real>>(params: &RowParams) {
    group_total::<Shares<T>, _>(
        params,
        #[inline(always)]
        |columns, source, sums| {
            columns.store::<T, N>(OUTPUT, source.key, each!(|j| T::from_total(sums[j])));
        },
    );
}

struct Shares<T>(PhantomData<T>);

impl<T: Term<Total: Real>> Fold<OWN_ROWS> for Shares<T> {
    type State = [T::Total; N];

    #[inline(always)]
    fn identity(_: &RowParams) -> Self::State {
        Default::default()
    }

    #[inline(always)]
    unsafe fn add(columns: &Columns, sums: &mut Self::State, first: u64, count: u32) {
        let shares = weighed_shares::<T>(columns, rows_of(columns.params, first, count));
        unroll!(OWN_ROWS, |i| Self::merge(columns.params, sums, shares[i]));
    }

    #[inline(always)]
    fn merge(_: &RowParams, sums: &mut Self::State, other: Self::State) {
        unroll!(N, |j| sums[j] = sums[j] + other[j]);
    }
}

/// The gradient of the weights. A *team* of lanes shares out the units of one weight.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WeightParams {
    /// Its map of columns counts a team's lanes for each weight, in the place of units.
    pub rows: RowParams,
    /// The lanes of a team: a power of two within a warp, which divides those of a worker.
    pub team: Divisor,
    /// The units of one weight.
    pub weight_units: u32,
}

#[inline(always)]
pub unsafe fn of_weights<T: Term<Total: Real>>(params: &WeightParams) {
    let WeightParams { rows: ref launch, team, weight_units } = *params;
    let (lane, rows) = own_rows::<OWN_ROWS>(launch);
    let (weight, member) = team.split(lane);
    let groups = groups_of(launch, rows);
    let sources = sources_of(launch, each!(|i| if groups[i] == NO_KEY { NO_KEY } else { rows[i] }));

    let (mut sums, mut unit) = ([T::Total::default(); OWN_ROWS], member);
    while unit < weight_units {
        let columns = Columns::new(launch, weight * weight_units + unit);
        let values = columns.load::<T, N, OWN_ROWS>(WEIGHED, sources);
        let products = shares::<T, _>(&columns, rows, groups, |i, j| values[i][j].total(false));
        unroll!(OWN_ROWS, |i| unroll!(N, |j| sums[i] = sums[i] + products[i][j]));
        unit += team.get();
    }

    let mut bit = 1;
    while bit < team.get() {
        unroll!(OWN_ROWS, |i| sums[i] =
            sums[i] + sums[i].shuffled(|word| warp::shuffle_xor(word, bit)));
        bit *= 2;
    }
    let columns = Columns::new(launch, weight * weight_units);
    unroll!(OWN_ROWS, |i| if member == 0 && rows[i] != NO_KEY {
        columns.at(OUTPUT, rows[i], 0).store(T::from_total(sums[i]));
    });
}
