//! A block updates a tile of the output with atomics in shared memory.
//!
//! [`thread_map`](super::thread_map) draws the tile and its threads.
//!
//! ```text
//!               1 fill            2 update                  3 write
//! one share     data     --> tile <-- atomics <-- updates   tile --> stores  --> out
//! several       identity --> tile <-- atomics <-- a share   tile --> atomics --> out
//! ```
//!
//! With one share, each byte crosses the memory bus once. With several, a tile is the private bins
//! of a histogram, and `out` must already hold the data, or be totals that [`fold`](super::fold) adds
//! to it.

use super::{
    arithmetic::Term,
    atomics::{apply, apply_all},
    thread_map::{ThreadMap, TileParams},
};
use selvedge_kernel::{Number, thread};

/// # Safety
/// That of [`TileParams`].
#[inline(always)]
pub unsafe fn scatter<T: Term, const ITEMS: usize>(params: &TileParams) {
    let (mut map, reduction) = (ThreadMap::<T>::new(params), params.reduction);

    // 1. Fill.
    map.fill_tile();
    thread::sync_threads();

    // 2. Update.
    let mut start = map.start;
    while start < map.end {
        let (values, slots) = map.load_updates::<ITEMS>(start);
        let slot = |number| map.slots.add(number).cast::<u8>();
        reduction.specialize(
            #[inline(always)]
            |reduction| {
                let terms = reduction.terms(values);
                apply_all(reduction, terms, slots, slot);
            },
        );
        start += map.threads * ITEMS as u32;
    }
    map.report_bad_index();
    thread::sync_threads();

    // 3. Write.
    if map.owns_tile() {
        return map.write_tile();
    }
    map.for_each_element(
        #[inline(always)]
        |along, slot| {
            let (identity, replicas) = (reduction.identity::<T::Total>(), 1 << params.log_replicas);
            let mut total = identity;
            for replica in 0..replicas {
                // Neighbouring threads start at different replicas, and so in different banks.
                let replica = (replica + along) & (replicas - 1);
                total = reduction.combine(total, slot.add(replica).load());
            }
            if total.bits() != identity.bits() {
                apply(reduction, map.element(&params.out, along), total);
            }
        },
    );
}
