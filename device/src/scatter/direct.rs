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
    grid::thread_in_grid,
    policy::{DIRECT_ITEMS as ITEMS, THREADS},
    positions::{Items, Positions},
    reduction::{Operator, Reduction},
    runs::Runs,
    vectors::each,
};
use selvedge_kernel::{Global, Plain, atomic, block::rank::NO_KEY, thread, unroll};

/// A scatter by atomics in global memory.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct AtomicParams {
    /// The updates, whose targets are keys.
    pub positions: Positions,
    /// What key 0 stands for: a total, or an element that is replaced.
    pub first_target: Global<u8>,
    /// The bytes from there to the next key's.
    pub key_stride: u64,
    /// How updates combine.
    pub reduction: Reduction,
    /// Which lanes can share a target.
    pub runs: Runs,
    /// The positions that each thread takes, one after another.
    pub rounds: u32,
    /// The log of the slots in a block's cache.
    pub log_slots: u32,
}

/// # Safety
/// That of [`Positions`], with blocks that just cover them, and a `CacheStorage` for shared memory.
/// For every index in `0..indices.len`, an item's key is not the launch's, or else stands for an
/// aligned target in a view that the launch updates.
#[inline(always)]
pub unsafe fn scatter<T: Term>(params: &AtomicParams) {
    let AtomicParams { ref positions, reduction, runs, rounds, log_slots, .. } = *params;
    let target = |key| params.first_target.add(u64::from(key) * params.key_stride);
    let cache = Cache::<T::Total>::new(log_slots, reduction.identity());
    thread::sync_threads();

    let first = thread::block_x() * rounds;
    for round in first..(first + rounds).min(positions.count.div_ceil(THREADS)) {
        let items = Items::new(positions, round * THREADS + thread::index());
        let (updates, indices) = items.load::<T>();
        let (mut keys, mut terms) = (items.keys(indices), each!(|i| reduction.term(updates[i])));
        reduction.specialize(
            #[inline(always)]
            |reduction| runs.merge_items(reduction, &mut keys, &mut terms),
        );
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
/// That of [`Positions`], with a thread for each. The updates' view is written, so no two
/// items share an update. For every index in `0..indices.len`, an item's target is an aligned
/// `T` in a view of the launch.
#[inline(always)]
pub unsafe fn gather<T: Plain + Default>(params: &Positions) {
    let items = Items::new(params, thread_in_grid() as u32);
    let sources = items.targets(items.load_indices());
    let mut values = [T::default(); ITEMS];
    unroll!(ITEMS, |i| if let (source, true) = sources[i] {
        values[i] = Global::<T>::at(source).load();
    });
    unroll!(ITEMS, |i| if items.exists(i) {
        items.update(i).cast().store(values[i]);
    });
}
