//! Combines the updates of *peers*: lanes of a warp that have one target, wherever they lie.
//!
//! They add up as a tree, by shuffles, in an order that depends on the lanes alone. The lowest
//! *leads*, and gets the total:
//!
//! ```text
//! lane     0  1  2  3  4 ..
//! target   7  2  7  5  7        lane 0:  (a + c) + e
//! update   a  b  c  d  e        lane 1:  b
//! leads    *  *     *           lane 3:  d
//! ```

use super::arithmetic::Arithmetic;
use selvedge_kernel::{WARP, warp};

/// A bit for each lane that shares this one's target, or none if it has no target.
#[derive(Clone, Copy)]
pub struct Peers(pub u32);

impl Peers {
    /// This lane in the highest bit, and then those below it. Masks would each keep a register.
    #[inline(always)]
    fn up_to_own(self) -> u32 {
        self.0 << (WARP - 1 - warp::lane())
    }

    #[inline(always)]
    pub fn leads(self) -> bool {
        self.up_to_own() == 1 << (WARP - 1)
    }

    /// # Safety
    /// The warp is whole, and every lane of it reaches this same call.
    #[inline(always)]
    pub unsafe fn total<T: Arithmetic>(self, mut total: T, combine: impl Fn(T, T) -> T) -> T {
        let (lane, below) = (warp::lane(), self.up_to_own() << 1);
        if warp::ballot(below != 0) == 0 {
            return total;
        }
        let (mut rank, mut above) = (below.count_ones(), self.0 >> lane & !1);
        // Every lane takes part in a shuffle, so all go round until the last leader is done.
        loop {
            let next = total.shuffled(|word| warp::shuffle_down(word, above.trailing_zeros()));
            total = if above != 0 { combine(total, next) } else { total };
            // Every second peer has been taken in, and drops out.
            above &= warp::ballot(rank & 1 == 0) >> lane;
            rank >>= 1;
            if warp::ballot(above != 0) == 0 {
                return total;
            }
        }
    }
}
