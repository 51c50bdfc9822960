//! Turns each update into a key-value pair for the [sort](super::sort).
//!
//! Threads take [items](super::positions), and the pair of position `n` is the `n`th:
//!
//! ```text
//! key     the target's number in the window, or NO_KEY if the item is not live
//! value   the update; or, where one index serves a row of updates, the row's number
//! ```
//!
//! # Safety
//! That of [`Positions`]. Targets are numbers here, and are not followed. `pairs`
//! has room for `positions.count`, and `state` for one, in views that the launch writes.

use super::{
    policy::DIRECT_ITEMS as ITEMS,
    positions::{Items, Positions},
    segments::{Pairs, SortState},
};
use selvedge_kernel::{Plain, thread, unroll};

/// Updates, and where their pairs go.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PairParams {
    /// The updates. The window holds fewer than 2^32 targets. For rows, the address of an update
    /// is the number of its row, and is not followed.
    pub positions: Positions,
    /// Receives the pairs.
    pub pairs: Pairs,
    /// Is reset, for the sort that follows.
    pub state: SortState,
}

#[inline(always)]
pub unsafe fn of_updates<T: Plain>(params: &PairParams) {
    let items = Items::new(&params.positions, thread::block_x());
    store(params, &items, items.load_updates::<T>());
}

#[inline(always)]
pub unsafe fn of_rows(params: &PairParams) {
    let items = Items::new(&params.positions, thread::block_x());
    let mut rows = [0; ITEMS];
    unroll!(ITEMS, |i| rows[i] = items.update(i).address() as u32);
    store(params, &items, rows);
}

#[inline(always)]
unsafe fn store<T: Plain>(params: &PairParams, items: &Items, values: [T; ITEMS]) {
    let keys = items.keys(0);
    unroll!(ITEMS, |i| if items.exists(i) {
        params.pairs.store(items.position(i).into(), (keys[i], values[i]));
    });
    if items.position(0) == 0 {
        params.state.reset();
    }
}
