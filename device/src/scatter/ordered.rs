//! One warp updates a tile of the output in a fixed order, with no atomics.
//!
//! The tile, its threads and the three phases are those of [`tile`](super::tile). Each step takes
//! one update from every lane. Lanes that aim at one slot are [peers](super::peers), whose leader
//! alone touches it.
//!
//! With several shares, each block writes its tile to scratch, for [`fold`](super::fold).

use super::{
    arithmetic::Term,
    peers::Peers,
    policy::ORDERED_ITEMS as ITEMS,
    thread_map::{ThreadMap, TileParams},
};
use selvedge_kernel::{block::rank, unroll, warp};

/// # Safety
/// That of [`TileParams`], with blocks of one warp and no replicas. Share `n` writes `n` totals
/// past each element of `out`, so each has room for `shares`.
#[inline(always)]
pub unsafe fn scatter<T: Term>(params: &TileParams) {
    let (mut map, reduction) = (ThreadMap::<T>::new(params), params.reduction);
    let last_slot = ((params.indices.len as u32) << params.log_lines) - 1;
    let slot_bits = u32::BITS - last_slot.leading_zeros();
    let combine = |first, second| reduction.combine_in_order(first, second);

    // 1. Fill.
    map.fill_tile();
    warp::sync();

    // 2. Update.
    let mut start = map.start;
    while start < map.end {
        let (values, slots) = map.load_updates::<ITEMS>(start);
        let terms = reduction.terms(values);
        // With one thread a line, no two lanes can meet, so no bits are compared.
        let alone = map.threads == 1;
        let peers = rank::peers(&slots, 0..if alone { 0 } else { slot_bits });
        unroll!(ITEMS, |i| {
            let peers = Peers(if alone { peers[i] & 1 << warp::lane() } else { peers[i] });
            let mut old = T::Total::default();
            if peers.leads() {
                old = map.slots.add(slots[i]).load();
            }
            let total = peers.total(terms[i], combine);
            if peers.leads() {
                map.slots.add(slots[i]).store(combine(old, total));
            }
            warp::sync();
        });
        start += map.threads * ITEMS as u32;
    }
    map.report_bad_index();

    // 3. Write.
    if map.owns_tile() {
        return map.write_tile();
    }
    map.for_each_element(|along, slot| {
        map.element(&params.out, along).cast().add(map.share.into()).store(slot.load());
    });
}
