//! Kernels that go straight to each target in global memory, with no shared memory or barrier.
//!
//! Each thread takes a few [items](super::positions), and has all their loads in flight together:
//!
//! ```text
//! scatter   load updates, load indices -> check -> an atomic on each target
//! gather                  load indices -> check -> load each target -> store it
//! ```
//!
//! # Safety
//! That of [`Positions`]. For every index in `0..indices.len`, a position's target is an aligned
//! `T` in a view of the launch, or else lies outside the window. A target of one or two bytes is
//! changed by swapping the aligned word around it, so that word lies in the allocation.

use super::{
    arithmetic::Arithmetic,
    atomics::apply_all,
    policy::DIRECT_ITEMS as ITEMS,
    positions::{Items, Positions},
};
use selvedge_kernel::{Global, Plain, unroll};

/// The targets' view is written, and only by atomics.
#[inline(always)]
pub unsafe fn scatter<T: Arithmetic>(params: &Positions) {
    let items = Items::new(params);
    let updates = items.load_updates::<T>();
    let targets = items.targets();
    apply_all(params.reduction, &updates, |i| (targets[i].1, Global::<u8>::at(targets[i].0)));
}

/// As [`scatter`], where a `T` is 16 bytes of floats that share an index, and `add` their atomic.
#[inline(always)]
pub unsafe fn add_vectors<T: Plain>(params: &Positions, add: unsafe fn(Global<T>, T)) {
    let items = Items::new(params);
    let updates = items.load_updates::<T>();
    let targets = items.targets();
    unroll!(ITEMS, |i| if let (target, true) = targets[i] {
        add(Global::at(target), updates[i]);
    });
}

/// The updates' view is written, so no two positions may share an update. A bad index gives zero.
#[inline(always)]
pub unsafe fn gather<T: Plain + Default>(params: &Positions) {
    let items = Items::new(params);
    let sources = items.targets();
    let mut values = [T::default(); ITEMS];
    unroll!(ITEMS, |i| if let (source, true) = sources[i] {
        values[i] = Global::<T>::at(source).load();
    });
    unroll!(ITEMS, |i| if items.exists(i) {
        items.update(i).cast().store(values[i]);
    });
}
