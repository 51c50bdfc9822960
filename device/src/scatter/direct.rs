//! Kernels that go straight to each target in global memory.
//!
//! Each thread takes a few [items](super::positions) at a time, with all their loads in flight:
//!
//! ```text
//! scatter   load updates and indices -> check -> merge runs -> a hit:  an atomic in the cache
//!                                                              a miss: an atomic on the target
//!           and after the block's last round, an atomic for each total in the cache
//!
//! gather    load indices -> check -> load each target -> store it
//! ```
//!
//! [Runs](super::runs) take care of sorted indices, and the [cache](super::cache) of skewed ones.

use super::{
    arithmetic::Term,
    atomics::{apply, apply_all},
    cache::Cache,
    policy::{DIRECT_ITEMS as ITEMS, ROUND_POSITIONS},
    positions::{Items, Positions},
    reduction::Operator,
    runs::Runs,
};
use selvedge_kernel::{Global, Plain, atomic, block::rank::NO_KEY, thread, unroll};

/// A scatter by atomics in global memory.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct AtomicParams {
    /// The updates. Their targets are totals, unless they replace them.
    pub positions: Positions,
    /// Which lanes can share a target.
    pub runs: Runs,
    /// The rounds of each block.
    pub rounds: u32,
    /// The log of the slots in its cache.
    pub log_slots: u32,
}

/// # Safety
/// That of [`Positions`], with blocks that just cover them, and a `CacheStorage` for shared memory.
/// The window starts at an aligned address, and holds fewer than 2^32 targets. For every index in
/// `0..indices.len`, a position's target is aligned and in a view that the launch updates.
#[inline(always)]
pub unsafe fn scatter<T: Term>(params: &AtomicParams) {
    let AtomicParams { ref positions, runs, rounds, log_slots } = *params;
    let reduction = positions.reduction;
    let replaces = reduction.operator == Operator::Replace;
    let shift = if replaces { size_of::<T>().ilog2() } else { size_of::<T::Total>().ilog2() };
    let target = |key| Global::<u8>::at(positions.window[0] + (u64::from(key) << shift));
    let cache = Cache::<T::Total>::new(log_slots, reduction.identity());
    thread::sync_threads();

    let first = thread::block_x() * rounds;
    for round in first..(first + rounds).min(positions.count.div_ceil(ROUND_POSITIONS)) {
        let items = Items::new(positions, round);
        let updates = items.load_updates::<T>();
        let mut keys = items.keys(shift);
        let mut terms = [Default::default(); ITEMS];
        unroll!(ITEMS, |i| terms[i] = reduction.term(updates[i]));
        runs.merge(reduction, &mut keys, &mut terms);
        let hits = cache.take_hits(&mut keys);
        reduction.specialize(
            #[inline(always)]
            |reduction| {
                if reduction.operator == Operator::Replace {
                    // Any one update may win, and a hit follows one that has been stored.
                    return unroll!(ITEMS, |i| if keys[i] != NO_KEY {
                        atomic::store(target(keys[i]).cast(), updates[i]);
                    });
                }
                apply_all(reduction, terms, keys, target, None);
                apply_all(reduction, terms, hits, |slot| cache.totals.add(slot).cast::<u8>(), None);
            },
        );
    }

    thread::sync_threads();
    cache.flush(
        #[inline(always)]
        |key, total| apply(reduction, target(key), total),
    );
}

/// A bad or ignored index gives zero.
///
/// # Safety
/// That of [`Positions`], with a block for each round. The updates' view is written, so no two
/// positions share an update. For every index in `0..indices.len`, a position's target is an aligned
/// `T` in a view of the launch.
#[inline(always)]
pub unsafe fn gather<T: Plain + Default>(params: &Positions) {
    let items = Items::new(params, thread::block_x());
    let sources = items.targets();
    let mut values = [T::default(); ITEMS];
    unroll!(ITEMS, |i| if let (source, true) = sources[i] {
        values[i] = Global::<T>::at(source).load();
    });
    unroll!(ITEMS, |i| if items.exists(i) {
        items.update(i).cast().store(values[i]);
    });
}
