//! One warp updates a tile of the output in a fixed order, with no atomics.
//!
//! The tile, its threads and the three phases are those of [`tile`](super::tile). Each step takes
//! one update from every lane. Lanes that aim at one slot are *peers*. They add up their updates as a tree,
//! by shuffles, and the lowest of them *leads*: it alone touches the slot.
//!
//! ```text
//! lane     0  1  2  3  4 ..
//! slot     7  2  7  5  7        lane 0:  tile[7] = tile[7] + ((a + c) + e)
//! update   a  b  c  d  e        lane 1:  tile[2] = tile[2] + b
//! leads    *  *     *           lane 3:  tile[5] = tile[5] + d
//! ```
//!
//! With several shares, each block writes its tile to scratch, for [`fold`](super::fold).

use super::{
    arithmetic::{Arithmetic, Term},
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

    // 1. Fill.
    map.fill_tile();
    warp::sync();

    // 2. Update.
    let mut start = map.start;
    while start < map.end {
        let (values, slots) = map.load_updates::<ITEMS>(start);
        // With one thread a line, no two lanes can meet, so no bits are compared.
        let alone = map.threads == 1;
        let peers = rank::peers(&slots, 0..if alone { 0 } else { slot_bits });
        unroll!(ITEMS, |i| {
            let peers = if alone { peers[i] & 1 << warp::lane() } else { peers[i] };
            let (below, mut above) = ((1 << warp::lane()) - 1, peers & !1 << warp::lane());
            let (mut rank, mut total) = ((peers & below).count_ones(), reduction.term(values[i]));
            let (leads, mut old) = (peers != 0 && rank == 0, total);
            if leads {
                old = map.slots.add(slots[i]).load();
            }
            // Every lane takes part in a shuffle, so all go round until the last leader is done.
            while warp::ballot(above != 0) != 0 {
                let next = total.shuffled(|word| warp::shuffle(word, above.trailing_zeros()));
                total = if above != 0 { reduction.combine_in_order(total, next) } else { total };
                // Every second peer has been taken in, and drops out.
                above &= warp::ballot(rank & 1 == 0);
                rank >>= 1;
            }
            if leads {
                map.slots.add(slots[i]).store(reduction.combine_in_order(old, total));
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
