//! Prefix sums over a warp or a block, as CUB's `WarpScan` and `BlockScan` give them.
//!
//! ```text
//! thread    0  1  2  3 ..
//! value     3  1  4  1
//! before    0  3  4  8        and every thread gets the total
//! ```
//!
//! A warp sums in five steps of shuffles. In a block, each warp then leaves its total in shared
//! memory, and after one barrier every warp sums those for itself.

use crate::{Plain, Shared, WARP, thread, unroll, warp};

/// A type that can be summed: `u32` or `u64`. Sums wrap. The trait is sealed.
pub trait Summand: Plain + Default + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        fn plus(self, other: Self) -> Self;
        fn minus(self, other: Self) -> Self;
        /// Moves it between lanes, with a `shuffle` for each 32 bits.
        fn shuffled(self, shuffle: impl Fn(u32) -> u32) -> Self;
    }
}

macro_rules! summands {
    ($($type:ty)*) => {$(
        impl Summand for $type {}

        impl sealed::Sealed for $type {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn shuffled(self, shuffle: impl Fn(u32) -> u32) -> Self {
                let bits = u64::from(self);
                let high = if size_of::<Self>() == 8 { shuffle((bits >> 32) as u32) } else { 0 };
                (u64::from(high) << 32 | u64::from(shuffle(bits as u32))) as Self
            }
        }
    )*};
}
summands!(u32 u64);

/// The sum of `value` over the lanes before this one, and over all 32.
///
/// # Safety
/// The warp is whole, and every lane of it reaches this same call.
#[inline(always)]
pub unsafe fn warp_sums<T: Summand>(value: T) -> (T, T) {
    let mut sum = value;
    unroll!(5, |step| {
        let below = sum.shuffled(|word| warp::shuffle_up(word, 1 << step));
        sum = sum.plus(if warp::lane() >= 1 << step { below } else { T::default() });
    });
    (sum.minus(value), sum.shuffled(|word| warp::shuffle(word, WARP - 1)))
}

/// The sum of `value` over the threads before this one, and over the whole block.
///
/// ```
/// use selvedge_kernel::{Global, block::scan, shared_layout};
///
/// shared_layout! {
///     struct Storage { warp_sums: [u32; 32] }
/// }
///
/// /// Packs the block's values that are not zero at the start of `out`, in their order.
/// unsafe fn compact(value: u32, out: Global<u32>) {
///     unsafe {
///         let (before, _) = scan::block_sums(u32::from(value != 0), Storage::new().warp_sums());
///         if value != 0 {
///             out.add(before.into()).store(value);
///         }
///     }
/// }
/// ```
///
/// # Safety
/// - The block is made of whole warps, and every thread of it reaches this same call, which holds a
///   barrier.
/// - `warp_sums` has room for a `T` for each warp. A barrier parts this call from any other use of
///   that memory, such as the next call.
#[inline(always)]
pub unsafe fn block_sums<T: Summand>(value: T, warp_sums: Shared<T>) -> (T, T) {
    let (warp, lane) = (thread::index() / WARP, warp::lane());
    let (in_warp, warp_total) = self::warp_sums(value);
    if lane == 0 {
        warp_sums.add(warp).store(warp_total);
    }
    thread::sync_threads();
    // Lane `n` takes the total of warp `n`.
    let exists = lane < thread::block_size() / WARP;
    let (before, total) =
        self::warp_sums(if exists { warp_sums.add(lane).load() } else { T::default() });
    (in_warp.plus(before.shuffled(|word| warp::shuffle(word, warp))), total)
}
