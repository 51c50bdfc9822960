//! Finds the rows of pairs, and loads them: gathered and weighed, if asked.

use super::{
    columns::Columns,
    params::{
        RowParams,
        view::{INPUT, WEIGHTS},
    },
};
use crate::scatter::{
    arithmetic::Term,
    index::{CACHED, resolve},
    vectors::each,
};
use selvedge_kernel::{Global, Number, block::rank::NO_KEY, unroll};

/// The rows of `count` pairs from `first` on.
#[inline(always)]
pub unsafe fn rows_of<const ITEMS: usize>(
    params: &RowParams,
    first: u64,
    count: u32,
) -> [u32; ITEMS] {
    let order = params.segments.pairs.values.cast::<u32>();
    if order.address() == 0 {
        return each!(|i| if (i as u32) < count { first as u32 + i as u32 } else { NO_KEY });
    }
    load_numbers(order, first, count)
}

#[inline(always)]
unsafe fn load_numbers<const ITEMS: usize>(
    of: Global<u32>,
    first: u64,
    count: u32,
) -> [u32; ITEMS] {
    let mut numbers = [NO_KEY; ITEMS];
    unroll!(ITEMS, |i| if (i as u32) < count {
        numbers[i] = of.add((first as u32).into()).add(i as u64).load();
    });
    numbers
}

/// The row of the table that stands in the place of each, or none for a bad or ignored source.
/// Reports the first bad one.
#[inline(always)]
pub unsafe fn sources_of<const ITEMS: usize>(
    params: &RowParams,
    rows: [u32; ITEMS],
) -> [u32; ITEMS] {
    let (sources, indices) = (&params.sources, &params.sources.indices);
    if sources.first.address() == 0 {
        return rows;
    }
    let at = |row: u32| sources.first.byte_offset(i64::from(row) * sources.stride);
    // Where there is no row, the first's source is loaded, so that loads need no branch.
    let loaded = indices.load::<ITEMS, CACHED>(|i| at(if rows[i] == NO_KEY { 0 } else { rows[i] }));
    let (mut found, mut bad) = ([NO_KEY; ITEMS], NO_KEY);
    unroll!(ITEMS, |i| {
        let source = resolve(loaded[i], indices.len);
        let row = if indices.is_ignored(loaded[i]) { NO_KEY } else { rows[i] };
        if source >= indices.len {
            bad = bad.min(row);
        } else if row != NO_KEY {
            found[i] = source as u32;
        }
    });
    if bad != NO_KEY {
        indices.report(i64::from(bad) * sources.ordinal_stride, at(bad));
    }
    found
}

/// The group of each row, if it has one.
#[inline(always)]
pub unsafe fn groups_of<const ITEMS: usize>(
    params: &RowParams,
    rows: [u32; ITEMS],
) -> [u32; ITEMS] {
    let mut groups = [NO_KEY; ITEMS];
    unroll!(ITEMS, |i| if rows[i] != NO_KEY {
        groups[i] = params.groups.of_row.add(rows[i].into()).load();
    });
    each!(|i| if groups[i] < params.groups.count { groups[i] } else { NO_KEY })
}

/// Each row's weight, or else the reduction's factor.
#[inline(always)]
pub unsafe fn weights_of<T: Term, const ITEMS: usize>(
    columns: &Columns,
    rows: [u32; ITEMS],
) -> [T::Total; ITEMS] {
    if !(T::ELEMENT.is_float() && columns.has_view(WEIGHTS)) {
        return [Number::with_bits(columns.params.reduction.factor); ITEMS];
    }
    let weights = columns.load_striped::<T, 1, ITEMS>(WEIGHTS, rows);
    each!(|i| weights[i][0].total(false))
}

/// What each of the `rows` of `count` pairs from `first` on brings to its segment. Each is
/// widened only when it is asked for, which spares registers.
#[inline(always)]
pub unsafe fn terms_of<T: Term, const N: usize, const ITEMS: usize>(
    columns: &Columns,
    first: u64,
    count: u32,
    rows: [u32; ITEMS],
) -> impl Fn(usize) -> [T::Total; N] {
    let (table_rows, mut sources) = (columns.params.table_rows, rows);
    if table_rows.address() != 0 {
        sources = load_numbers(table_rows, first, count);
    }
    let values = columns.load::<T, N, ITEMS>(INPUT, sources);
    let (weights, signed) =
        (weights_of::<T, ITEMS>(columns, rows), columns.params.reduction.signed);
    #[inline(always)]
    move |i| {
        let mut terms = [Default::default(); N];
        unroll!(N, |j| terms[j] = values[i][j].scaled(weights[i], signed));
        terms
    }
}
