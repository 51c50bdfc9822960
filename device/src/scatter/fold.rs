//! Combines totals in scratch with the data: the tiles that the shares of
//! [`ordered`](super::ordered) left, in a fixed order, or the one wide total of a narrow element.
//!
//! With one share and dense memory, a thread takes a *pack* of neighbours. Otherwise a few
//! neighbouring lanes take one element. With four:
//!
//! ```text
//! share     0  1  2  3  4  5  6  7  8 ..     the element's partial results
//! lane      0  1  2  3  0  1  2  3  0 ..     1 each lane combines its own
//!           '--'  '--'                       2 a butterfly of shuffles combines the lanes
//!            '-----'                         3 lane 0 adds the data, and stores
//! ```

use super::{
    arithmetic::{Arithmetic, Term},
    grid::thread_in_grid,
    policy::{FOLD_ITEMS as ITEMS, FOLD_PACK as PACK},
    reduction::Reduction,
    vectors::{each, load_whole, store_whole},
};
use selvedge_kernel::{Global, Number, offsets::OffsetCalculator, unroll, warp};

/// Partial results, and where they go.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct FoldParams {
    /// An element's offsets in the data and the output.
    pub offsets: OffsetCalculator<2>,
    /// The data.
    pub data: Global<u8>,
    /// The output.
    pub out: Global<u8>,
    /// For each element in turn, its partial result from each share.
    pub partials: Global<u8>,
    /// The number of elements.
    pub count: u32,
    /// How many threads take [`PACK`] of them each, from the first on. Unless it is 0, there is one
    /// share, and the data and the output are narrow, dense and aligned for that many.
    pub packs: u32,
    /// The number of shares.
    pub shares: u32,
    /// The log of the lanes for each element.
    pub log_lanes: u32,
    /// How they combine.
    pub reduction: Reduction,
}

/// # Safety
/// Blocks have [`THREADS`](super::policy::THREADS) threads, `log_lanes` is at most 5, and `count`
/// is below 2^31. Views of the launch hold `count * shares` of `partials`, and the aligned elements
/// that `offsets` lead to. Those of `out` are distinct, and `data` is `out` or shares nothing with it.
#[inline(always)]
pub unsafe fn fold<T: Term>(params: &FoldParams) {
    let FoldParams { reduction, shares, .. } = *params;
    let (own, packs, lanes) = (thread_in_grid(), u64::from(params.packs), 1 << params.log_lanes);
    if T::IS_NARROW && own < packs {
        return fold_pack::<T>(params, own);
    }
    let element = packs * PACK as u64 + ((own - packs) >> params.log_lanes);
    let partials = params.partials.cast::<T::Total>().add(element * u64::from(shares));
    let (exists, lane) = (element < params.count.into(), warp::lane() & (lanes - 1));
    let identity = reduction.identity::<T::Total>();

    // 1. Each lane's own.
    let (mut total, mut share) = (identity, lane);
    while exists && share < shares {
        let mut values = [identity; ITEMS];
        unroll!(ITEMS, |i| {
            if share < shares {
                values[i] = partials.add(share.into()).load();
            }
            share += lanes;
        });
        unroll!(ITEMS, |i| total = reduction.combine(total, values[i]));
    }

    // 2. Across the lanes.
    for bit in 0..params.log_lanes {
        let other = total.shuffled(|word| warp::shuffle_xor(word, 1 << bit));
        total = reduction.combine(total, other);
    }

    // 3. With the data.
    if exists && lane == 0 {
        let [data, out] = params.offsets.get(element as u32);
        let old = params.data.byte_offset(data).cast().load();
        params.out.byte_offset(out).cast().store(combined::<T>(reduction, old, total));
    }
}

#[inline(always)]
unsafe fn fold_pack<T: Term>(params: &FoldParams, pack: u64) {
    let FoldParams { reduction, data, out, .. } = *params;
    let totals: [T::Total; PACK] = load_whole::<_, false>(params.partials.cast().add(pack));
    let mut changes = data.address() != out.address();
    unroll!(PACK, |i| changes |= totals[i].bits() != reduction.identity::<T::Total>().bits());
    if changes {
        let old: [T; PACK] = load_whole::<_, false>(data.cast().add(pack));
        let new: [T; PACK] = each!(|i| combined(reduction, old[i], totals[i]));
        store_whole::<_, false>(out.cast().add(pack), new);
    }
}

#[inline(always)]
fn combined<T: Term>(reduction: Reduction, old: T, total: T::Total) -> T {
    // Arithmetic would change the bits of a NaN that no update touched.
    let untouched = total.bits() == reduction.identity::<T::Total>().bits();
    let new = T::from_total(reduction.combine(old.total(reduction.signed), total));
    if untouched { old } else { new }
}
