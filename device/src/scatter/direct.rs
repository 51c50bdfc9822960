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
    arithmetic::{Arithmetic, Term},
    atomics::{apply, apply_all, lanes_with_any},
    cache::Cache,
    grid::thread_in_grid,
    policy::{DIRECT_ITEMS as ITEMS, FEW_LIVE_LANES, THREADS},
    positions::{Items, Positions},
    reduction::{Operator, Reduction},
    runs::Runs,
    vectors::each,
};
use selvedge_kernel::{Global, Plain, atomic, block::rank::NO_KEY, thread, unroll, warp};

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

impl AtomicParams {
    #[inline(always)]
    pub(super) fn target(&self, key: u32) -> Global<u8> {
        self.first_target.add(u64::from(key) * self.key_stride)
    }

    /// Gives `update` the block's cache and the thread's items of each round or step, and then
    /// `flush` the totals that the cache has taken.
    #[inline(always)]
    pub(super) unsafe fn with_cache<T: Arithmetic, const WIDTH: usize>(
        &self,
        mut update: impl FnMut(&Cache<T, WIDTH>, &Items),
        flush: impl FnMut(u32, [T; WIDTH]),
    ) {
        let Self { ref positions, rounds, .. } = *self;
        let cache = Cache::new(self.log_slots, self.reduction.identity());
        thread::sync_threads();
        let first = thread::block_x() * rounds;
        for round in first..(first + rounds).min(positions.count.div_ceil(THREADS)) {
            let mut items = Items::new(positions, round * THREADS + thread::index());
            loop {
                update(&cache, &items);
                if warp::ballot(items.exists(ITEMS)) == 0 {
                    break;
                }
                items.advance();
            }
        }
        thread::sync_threads();
        cache.flush(flush);
    }
}

/// # Safety
/// That of [`Positions`], with blocks that just cover them, and a `CacheStorage` for shared memory.
/// For every index in `0..indices.len`, an item's key is not the launch's, or else stands for an
/// aligned target in a view that the launch updates. Replacement needs a kernel for integers.
#[inline(always)]
pub unsafe fn scatter<T: Term>(params: &AtomicParams) {
    let AtomicParams { reduction, runs, .. } = *params;
    let mut carried = [reduction.identity()];
    params.with_cache::<T::Total, 1>(
        #[inline(always)]
        |cache, items| {
            let (updates, (indices, goes_on)) = items.load::<T>();
            let (mut keys, terms) = (items.keys(indices), reduction.terms(updates));
            let mut rows = each!(|i| [terms[i]]);
            reduction.specialize(
                #[inline(always)]
                |reduction| {
                    runs.merge_items(reduction, &mut keys, &mut rows, &mut carried, goes_on)
                },
            );
            let (terms, live): ([_; ITEMS], _) = (each!(|i| rows[i][0]), lanes_with_any(keys));
            if live == 0 {
                return;
            }
            // So few cannot crowd a target, unless each takes several trips to it.
            let is_cached = reduction.operator == Operator::Mul || live > FEW_LIVE_LANES;
            let hits = if is_cached { cache.take_hits(&mut keys) } else { [NO_KEY; ITEMS] };
            let has_hits = lanes_with_any(hits) > 0;
            reduction.specialize(
                #[inline(always)]
                |reduction| {
                    if reduction.operator == Operator::Replace {
                        // Any one update may win, and a hit follows one that has been stored.
                        return unroll!(
                            ITEMS,
                            |i| if !T::ELEMENT.is_float() && keys[i] != NO_KEY {
                                atomic::store(
                                    params.target(keys[i]).cast(),
                                    T::from_total(terms[i]),
                                );
                            }
                        );
                    }
                    apply_all(reduction, terms, keys, |key| params.target(key));
                    if has_hits {
                        apply_all(reduction, terms, hits, |slot| cache.total(slot, 0).cast::<u8>());
                    }
                },
            );
        },
        #[inline(always)]
        |key, [total]| apply(reduction, params.target(key), total),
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
