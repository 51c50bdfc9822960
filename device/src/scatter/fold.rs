//! Combines totals in scratch with the data: the tiles that the shares of
//! [`ordered`](super::ordered) left, in a fixed order, or the one wide total of a narrow element.
//!
//! Where there is one share, a thread takes a few elements. Otherwise a few neighbouring lanes take
//! one element. With four:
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
    policy::{FOLD_ITEMS as ITEMS, THREADS},
    reduction::Reduction,
    vectors::each,
};
use selvedge_kernel::{Global, Number, offsets::OffsetCalculator, thread, unroll, warp};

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
    /// The number of shares.
    pub shares: u32,
    /// The log of the lanes for each element.
    pub log_lanes: u32,
    /// How they combine.
    pub reduction: Reduction,
}

/// # Safety
/// Blocks have [`THREADS`] threads, `log_lanes` is at most 5, and `count`
/// is from 1 to 2^31. Views of the launch hold `count * shares` of `partials`, and the aligned elements
/// that `offsets` lead to. Those of `out` are distinct, and `data` is `out` or shares nothing with it.
#[inline(always)]
pub unsafe fn fold<T: Term>(params: &FoldParams) {
    let FoldParams { reduction, shares, .. } = *params;
    if T::IS_NARROW && shares == 1 {
        return fold_singles::<T>(params);
    }
    let (element, lanes) = (thread_in_grid() >> params.log_lanes, 1 << params.log_lanes);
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
unsafe fn fold_singles<T: Term>(params: &FoldParams) {
    let first = thread::block_x() * (THREADS * ITEMS as u32) + thread::index();
    let element = |i: usize| first + i as u32 * THREADS;
    // Those past the end repeat the last, so that loads need no branch.
    let elements: [u32; ITEMS] = each!(|i| element(i).min(params.count - 1));
    let totals: [T::Total; ITEMS] =
        each!(|i| params.partials.cast().add(elements[i].into()).load());
    let (offsets, mut olds) = (params.offsets.get_each(elements), [T::default(); ITEMS]);
    let (is_in_place, identity) =
        (params.data.address() == params.out.address(), params.reduction.identity::<T::Total>());
    let changes = |i: usize| {
        (element(i) < params.count) & !(is_in_place & (totals[i].bits() == identity.bits()))
    };
    unroll!(ITEMS, |i| if changes(i) {
        olds[i] = params.data.byte_offset(offsets[i][0]).cast().load();
    });
    unroll!(ITEMS, |i| if changes(i) {
        let new = combined(params.reduction, olds[i], totals[i]);
        params.out.byte_offset(offsets[i][1]).cast().store(new);
    });
}

#[inline(always)]
fn combined<T: Term>(reduction: Reduction, old: T, total: T::Total) -> T {
    // Arithmetic would change the bits of a NaN that no update touched.
    let untouched = total.bits() == reduction.identity::<T::Total>().bits();
    let new = T::from_total(reduction.combine(old.total(reduction.signed), total));
    if untouched { old } else { new }
}
