//! Turns each update into a key-value pair for the [sort](super::sort).
//!
//! Threads take [items](super::positions), and the pairs keep the order of the updates:
//!
//! ```text
//! key     the target's number in the window, or NO_KEY if the item is not live
//! value   the update; or, where one index serves a row of updates, the row's number
//! ```
//!
//! # Safety
//! That of [`Positions`], with a thread for each. Targets are keys. `pairs` has room for the number
//! of every item, which is its own, and `state` for one, in views that the launch writes.

use super::{
    grid::thread_in_grid,
    index::{STREAMING, read},
    policy::DIRECT_ITEMS as ITEMS,
    positions::{Items, Positions},
    segments::{Pairs, SortState},
    vectors::each,
};
use selvedge_kernel::{Plain, offsets::OffsetCalculator, unroll};

/// Updates, and where their pairs go.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PairParams {
    /// The updates. For rows, the address of an update is the number of its row, and is not followed.
    pub positions: Positions,
    /// The number of the pair of a position's first item.
    pub numbers: OffsetCalculator<1>,
    /// The pairs from one item to the next.
    pub item_stride: i64,
    /// Receives the pairs.
    pub pairs: Pairs,
    /// Is reset, for the sort that follows.
    pub state: SortState,
}

#[inline(always)]
pub unsafe fn of_updates<T: Plain + Default>(params: &PairParams) {
    let items = Items::new(&params.positions, thread_in_grid() as u32);
    let updates = each!(|i| read::<T, STREAMING>(items.update(i)));
    store(params, &items, updates);
}

#[inline(always)]
pub unsafe fn of_rows(params: &PairParams) {
    let items = Items::new(&params.positions, thread_in_grid() as u32);
    store(params, &items, each!(|i| items.update(i).address() as u32));
}

#[inline(always)]
unsafe fn store<T: Plain>(params: &PairParams, items: &Items, values: [T; ITEMS]) {
    let (keys, [first]) = (items.keys(items.load_indices()), params.numbers.get(items.position));
    unroll!(ITEMS, |i| if items.exists(i) {
        params.pairs.store((first + i as i64 * params.item_stride) as u64, (keys[i], values[i]));
    });
    if thread_in_grid() == 0 {
        params.state.reset();
    }
}
