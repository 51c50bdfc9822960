//! Gathers whole rows: `OUTPUT[row] = INPUT[source]`, or zeros for a bad or ignored source.
//!
//! A thread has one column, of the widest type that the layout allows, in several rows at once.

use super::{
    columns::{Columns, own_rows},
    input::sources_of,
    params::{
        RowParams,
        view::{INPUT, OUTPUT},
    },
};
use crate::scatter::policy::GATHERED_ROWS;
use selvedge_kernel::{Plain, block::rank::NO_KEY, unroll};

/// # Safety
/// That of [`RowParams`].
#[inline(always)]
pub unsafe fn gather<T: Plain + Default>(params: &RowParams) {
    let (unit, rows) = own_rows::<GATHERED_ROWS>(params);
    let columns = Columns::new(params, unit);
    let (sources, mut values) = (sources_of(params, rows), [T::default(); GATHERED_ROWS]);
    unroll!(GATHERED_ROWS, |i| if sources[i] != NO_KEY {
        values[i] = columns.at(INPUT, sources[i], 0).load();
    });
    unroll!(GATHERED_ROWS, |i| if rows[i] != NO_KEY {
        columns.at(OUTPUT, rows[i], 0).store_streaming(values[i]);
    });
}
