//! Checks the sources of a gathered input, and puts them in the order of the grouping's pairs.
//!
//! A walk then reads them one after another. Otherwise each would cost it a sector, and one more wait
//! for memory, in every strip of columns. A row's one weight can go with its source.

use super::{
    input::sources_of,
    params::{RowParams, view::WEIGHTS},
};
use crate::scatter::{
    policy::{GATHERED_ROWS as ITEMS, THREADS},
    vectors::each,
};
use selvedge_kernel::{Global, Plain, block::rank::NO_KEY, thread, unroll};

/// The input of a walk, and where its weights go.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SourceParams {
    /// Its `table_rows` are written.
    pub rows: RowParams,
    /// Receives a weight for each pair.
    pub weights: Global<u8>,
    /// The size of one: 2, 4 or 8, or else 0 if they stay where they are.
    pub weight_bytes: u32,
}

/// # Safety
/// That of [`RowParams`] for a walk, except that blocks have [`THREADS`] threads, and a thread takes
/// [`ITEMS`] pairs. `table_rows` and `weights` have room for all pairs, in a view that it writes.
#[inline(always)]
pub unsafe fn put_in_order(params: &SourceParams) {
    let RowParams { segments, table_rows, .. } = params.rows;
    let (start, end) =
        (segments.offsets.load(), segments.offsets.add(segments.key_count.into()).load());
    let first = start + thread::block_x() * (THREADS * ITEMS as u32) + thread::index();
    let pair = |i: usize| first + i as u32 * THREADS;
    let mut rows: [u32; ITEMS] = each!(|i| if pair(i) < end { pair(i) } else { NO_KEY });
    let order = segments.pairs.values.cast::<u32>();
    unroll!(ITEMS, |i| if order.address() != 0 && rows[i] != NO_KEY {
        rows[i] = order.add(pair(i).into()).load();
    });
    match params.weight_bytes {
        0 => {}
        2 => move_weights::<u16>(params, rows, pair),
        4 => move_weights::<u32>(params, rows, pair),
        _ => move_weights::<u64>(params, rows, pair),
    }
    let sources = sources_of(&params.rows, rows);
    unroll!(ITEMS, |i| if rows[i] != NO_KEY {
        table_rows.add(pair(i).into()).store(sources[i]);
    });
}

#[inline(always)]
unsafe fn move_weights<T: Plain + Default>(
    params: &SourceParams,
    rows: [u32; ITEMS],
    pair: impl Fn(usize) -> u32,
) {
    let (view, mut weights) = (&params.rows.views[WEIGHTS], [T::default(); ITEMS]);
    unroll!(ITEMS, |i| if rows[i] != NO_KEY {
        weights[i] =
            Global::at(view.address).byte_offset(i64::from(rows[i]) * view.row_stride).load();
    });
    unroll!(ITEMS, |i| if rows[i] != NO_KEY {
        params.weights.cast().add(pair(i).into()).store(weights[i]);
    });
}
