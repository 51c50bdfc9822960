//! Sums of any number of products, which round no worse than a short one.
//!
//! A large sum rounds each small product that is added to it, and over equal products those errors
//! all fall one way. So products go into a partial sum, which is carried into a total every
//! [`CARRY_TAPS`] taps. What that rounds off starts the next partial sum, as in Kahan's summation. The
//! totals lie in shared memory: in registers they made the products of a 15x15 matrix a fifth slower.

use super::{
    policy::{CARRY_TAPS, THREAD_SUMS, THREADS},
    slide::{self, Sums},
};
use selvedge_kernel::{Shared, math, thread, unroll};

/// The vectors that a block's totals take, for taps of this size.
#[inline(always)]
pub(super) const fn totals_len([height, width]: [u32; 2]) -> u32 {
    if height * width > CARRY_TAPS { THREADS * THREAD_SUMS as u32 / 4 } else { 0 }
}

/// A thread's totals.
pub(super) struct Totals {
    first: Shared<[f32; 4]>,
    are_needed: bool,
    /// The taps in the partial sums.
    taps: u32,
}

impl Totals {
    /// Zeros, in `memory` of [`totals_len`].
    #[inline(always)]
    pub unsafe fn new(memory: Shared<[f32; 4]>, size: [u32; 2]) -> Self {
        let totals =
            Self { first: memory.add(thread::index()), are_needed: totals_len(size) > 0, taps: 0 };
        if totals.are_needed {
            unroll!(THREAD_SUMS / 4, |i| totals.vector(i).store([0.0; 4]));
        }
        totals
    }

    #[inline(always)]
    fn vector(&self, nth: usize) -> Shared<[f32; 4]> {
        self.first.add(nth as u32 * THREADS)
    }

    /// Readies the partial sums for the products of so many more taps.
    #[inline(always)]
    pub unsafe fn make_room(&mut self, partial: &mut Sums, taps: u32) {
        if self.taps + taps > CARRY_TAPS {
            unroll!(THREAD_SUMS / 4, |i| {
                let (mut totals, mut parts) = (self.vector(i).load(), slide::four(partial, i));
                unroll!(4, |j| {
                    let total = totals[j] + parts[j];
                    let lost = parts[j] - (total - totals[j]);
                    // An infinite total must not turn into NaN.
                    parts[j] = if math::abs(lost) < f32::INFINITY { lost } else { 0.0 };
                    totals[j] = total;
                });
                self.vector(i).store(totals);
                slide::place(partial, 4 * i, parts);
            });
            self.taps = 0;
        }
        self.taps += taps;
    }

    /// Adds the totals to the partial sums. The block calls it alike, and their memory is then free.
    #[inline(always)]
    pub unsafe fn add_to(self, partial: &mut Sums) {
        if self.are_needed {
            unroll!(THREAD_SUMS / 4, |i| {
                let totals = self.vector(i).load();
                unroll!(4, |j| partial[4 * i + j] += totals[j]);
            });
            thread::sync_threads();
        }
    }
}
