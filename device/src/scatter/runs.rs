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

    /// Merges the runs of each item. All lanes of a run but its last are left with [`NO_KEY`].
    ///
    /// # Safety
    /// The warp is whole, and every lane of it reaches this same call.
    #[inline(always)]
    pub(super) unsafe fn merge<T: Arithmetic, const N: usize>(
        self,
        reduction: Reduction,
        keys: &mut [u32; N],
        updates: &mut [T; N],
    ) {
        let (lane, mut heads, mut all) = (warp::lane(), [0; N], u32::MAX);
        unroll!(N, |i| {
            let previous = warp::shuffle_up(keys[i], self.distance);
            let is_head = (previous != keys[i]) | (keys[i] == NO_KEY) | (lane < self.distance);
            heads[i] = warp::ballot(is_head);
            all &= heads[i];
        });
        if all == u32::MAX {
            return;
        }
        let mut to_head = [0; N];
        unroll!(N, |i| {
            to_head[i] = (heads[i] << (WARP - 1 - lane) & self.comb).leading_zeros();
            if !heads[i] >> lane & 1 << self.distance != 0 {
                keys[i] = NO_KEY;
            }
        });
        reduction.specialize(
            #[inline(always)]
            |reduction| {
                let mut step = self.distance;
                while step < WARP && reduction.operator != Operator::Replace {
                    hint::keep_rolled();
                    unroll!(N, |i| {
                        let earlier = updates[i].shuffled(|word| warp::shuffle_up(word, step));
                        if step <= to_head[i] {
                            updates[i] = reduction.combine(earlier, updates[i]);
                        }
                    });
                    step *= 2;
                }
            },
        );
    }
}
