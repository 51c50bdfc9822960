//! One warp updates a tile of the output in a fixed order, with no atomics.
//!
//! The tile, its threads and the three phases are those of [`tile`](super::tile). Each step takes
//! one update from every lane. Lanes that aim at one slot are [peers](super::peers), whose leader
//! alone touches it.
//!
//! With several shares, each block writes its tile to scratch, for [`fold`](super::fold).
//!
//! Turing takes a long line a *window* at a time, and reads all its updates for each. Every element
//! meets the same updates in the same order, so the results are those of any other card.

use super::{
    arithmetic::Term,
    peers::Peers,
    policy::{ORDERED_ITEMS as ITEMS, TURING_WINDOW_BYTES},
    thread_map::{ThreadMap, TileParams},
};
use selvedge_kernel::{
    block::rank::{self, NO_KEY},
    card, unroll, warp,
};

/// # Safety
/// That of [`TileParams`], with blocks of one warp and no replicas. Share `n` writes `n` totals
/// past each element of `out`, so each has room for `shares`. On Turing, a tile of one line needs no
/// more shared memory than [`TURING_WINDOW_BYTES`], and one of several has no more.
#[inline(always)]
pub unsafe fn scatter<T: Term>(params: &TileParams) {
    if !card::is_turing() {
        return scatter_into::<T>(params, params, |slot| slot);
    }
    let (mut first, most) = (0, TURING_WINDOW_BYTES / size_of::<T::Total>() as u32);
    while first < params.indices.len as u32 {
        let held = |slot: u32| Some(slot.wrapping_sub(first)).filter(|&own| own < most);
        scatter_into::<T>(&params.window(first, most), params, |slot| held(slot).unwrap_or(NO_KEY));
        warp::sync();
        first += most;
    }
}

/// `params` is a window of `whole`, and `held` says where it has each slot of that, if anywhere.
#[inline(always)]
unsafe fn scatter_into<T: Term>(
    params: &TileParams,
    whole: &TileParams,
    held: impl Fn(u32) -> u32,
) {
    let (mut map, reduction) = (ThreadMap::<T>::new(params), params.reduction);
    let last_slot = ((params.indices.len as u32) << params.log_lines) - 1;
    let slot_bits = u32::BITS - last_slot.leading_zeros();
    let combine = |first, second| reduction.combine_in_order(first, second);

    // 1. Fill.
    map.fill_tile();
    warp::sync();

    // 2. Update.
    let mut start = map.start;
    map.of = whole;
    while start < map.end {
        let (values, mut slots) = map.load_updates::<ITEMS>(start);
        if card::is_turing() {
            unroll!(ITEMS, |i| slots[i] = held(slots[i]));
        }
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
    map.of = params;
    if map.owns_tile() {
        return map.write_tile();
    }
    map.for_each_element(|along, slot| {
        map.element(&params.out, along).cast().add(map.share.into()).store(slot.load());
    });
}
