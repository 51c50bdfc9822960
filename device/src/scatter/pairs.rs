//! Turns each update into a key-value pair for the [sort](super::sort).
//!
//! Threads take [items](super::positions), and the pair of position `n` is the `n`th:
//!
//! ```text
//! key     the target's number in the window, or NO_KEY if the item is not live
//! value   the update; or, where one index serves a row of updates, the row's address
//! ```
//!
//! # Safety
//! That of [`Positions`]. Targets are numbers here, and are not followed. `keys` and `values` each
//! have room for `positions.count`, in views that the launch writes.

use super::{
    policy::DIRECT_ITEMS as ITEMS,
    positions::{Items, Positions},
};
use selvedge_kernel::{Global, Plain, block::rank::NO_KEY, unroll};

/// Updates, and where their pairs go.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PairParams {
    /// The updates. The window holds fewer than 2^32 targets.
    pub positions: Positions,
    /// Receives the keys.
    pub keys: Global<u32>,
    /// Receives the values.
    pub values: Global<u8>,
}

#[inline(always)]
pub unsafe fn of_updates<T: Plain>(params: &PairParams) {
    let items = Items::new(&params.positions);
    store(params, &items, items.load_updates::<T>());
}

#[inline(always)]
pub unsafe fn of_rows(params: &PairParams) {
    let items = Items::new(&params.positions);
    let mut rows = [0; ITEMS];
    unroll!(ITEMS, |i| rows[i] = items.update(i).address());
    store(params, &items, rows);
}

#[inline(always)]
unsafe fn store<T: Plain>(params: &PairParams, items: &Items, values: [T; ITEMS]) {
    let targets = items.targets();
    unroll!(ITEMS, |i| if items.exists(i) {
        let ((target, is_live), at) = (targets[i], items.position(i).into());
        let key = if is_live { (target - params.positions.window[0]) as u32 } else { NO_KEY };
        params.keys.add(at).store(key);
        params.values.cast().add(at).store(values[i]);
    });
}
