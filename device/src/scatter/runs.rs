//! Merges the updates of lanes that follow each other and share a target, as sorted indices make them.
//!
//! A *run* is such a stretch of lanes. A segmented scan leaves its total with its last lane:
//!
//! ```text
//! lane     0  1  2    3  4  5 ..
//! key      7  7  7    2  5  5             7  ->  a + b + c   in lane 2
//! update   a  b  c    d  e  f             2  ->  d           in lane 3
//! head     *          *  *                5  ->  e + f       in lane 5
//! ```
//!
//! Where the lanes hold rows of a few columns, a lane follows the one a row's width before it.

use super::{
    arithmetic::Arithmetic,
    reduction::{Operator, Reduction},
    vectors::each,
};
use selvedge_kernel::{WARP, block::rank::NO_KEY, hint, unroll, warp};

/// Which lanes can share a target.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Runs {
    distance: u32,
    /// From the highest bit down, one in every `distance`.
    comb: u32,
}

impl Runs {
    /// A lane follows the one that is `distance` before it, if the warp has one.
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn new(distance: usize) -> Self {
        let distance = distance.clamp(1, WARP as usize);
        let comb = (0..WARP).step_by(distance).map(|bit| 1 << (WARP - 1 - bit)).sum();
        Self { distance: distance as u32, comb }
    }

    /// Merges the runs among a thread's items, which follow each other, and then those of the lanes'
    /// last items. A run that ends within a thread is thus left in two parts. One that `goes_on` in
    /// the thread's next step is `carried` there. An item has `WIDTH` columns under its key.
    ///
    /// # Safety
    /// As [`merge`](Self::merge).
    #[inline(always)]
    pub(super) unsafe fn merge_items<T: Arithmetic, const N: usize, const WIDTH: usize>(
        self,
        reduction: Reduction,
        keys: &mut [u32; N],
        updates: &mut [[T; WIDTH]; N],
        carried: &mut [T; WIDTH],
        goes_on: bool,
    ) {
        updates[0] = combine(reduction, *carried, updates[0]);
        unroll!(N, |i| if i > 0 && keys[i - 1] == keys[i] {
            (keys[i - 1], updates[i]) = (NO_KEY, combine(reduction, updates[i - 1], updates[i]));
        });
        *carried = [reduction.identity(); WIDTH];
        if goes_on {
            (keys[N - 1], *carried) = (NO_KEY, updates[N - 1]);
        }
        if self.distance < WARP {
            (keys[N - 1], updates[N - 1]) = self.merge(reduction, keys[N - 1], updates[N - 1]);
        }
    }

    /// Gives the last lane of each run its key and total, and the others [`NO_KEY`].
    ///
    /// # Safety
    /// The warp is whole, and every lane of it reaches this same call.
    #[inline(always)]
    unsafe fn merge<T: Arithmetic, const WIDTH: usize>(
        self,
        reduction: Reduction,
        key: u32,
        mut update: [T; WIDTH],
    ) -> (u32, [T; WIDTH]) {
        let (lane, previous) = (warp::lane(), warp::shuffle_up(key, self.distance));
        let heads = warp::ballot((previous != key) | (key == NO_KEY) | (lane < self.distance));
        if heads == u32::MAX {
            return (key, update);
        }
        let (to_head, mut step) =
            ((heads << (WARP - 1 - lane) & self.comb).leading_zeros(), self.distance);
        while step < WARP && reduction.operator != Operator::Replace {
            hint::keep_rolled();
            let earlier = each!(|j| update[j].shuffled(|word| warp::shuffle_up(word, step)));
            if step <= to_head {
                update = combine(reduction, earlier, update);
            }
            step *= 2;
        }
        let is_followed = !heads >> lane & 1 << self.distance != 0;
        (if is_followed { NO_KEY } else { key }, update)
    }
}

#[inline(always)]
fn combine<T: Arithmetic, const WIDTH: usize>(
    reduction: Reduction,
    earlier: [T; WIDTH],
    later: [T; WIDTH],
) -> [T; WIDTH] {
    each!(|j| reduction.combine(earlier[j], later[j]))
}
