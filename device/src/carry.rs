//! Sums of any number of products, which round no worse than a short one.
//!
//! A large sum rounds each small product that is added to it, and over equal products those errors
//! all fall one way. So products go into a partial sum, which is carried into a total every so many
//! taps. What that rounds off starts the next partial sum, as in Kahan's summation. The totals lie in
//! shared memory: in registers they made the products of a 15x15 matrix a fifth slower.

use selvedge_kernel::{Shared, math, thread, unroll};

/// The most products that go straight into a sum, in all passes together. A rounding moves a sum of 16-bit
/// pixels by at most 2^-9, so a flat image stays flat if no sum is rounded 250 times.
pub const CARRY_TAPS: u32 = 240;

/// The vectors of a thread's totals.
pub const TOTAL_VECTORS: usize = 8;

type Sums = [f32; 4 * TOTAL_VECTORS];

/// A thread's totals, in a block of `THREADS`.
pub(crate) struct Totals<const THREADS: u32> {
    first: Shared<[f32; 4]>,
    pub are_needed: bool,
    /// The taps in the partial sums.
    taps: u32,
}

impl<const THREADS: u32> Totals<THREADS> {
    /// Zeros. Unless they `are_needed` they take no `memory`, and the sums must never run out of room.
    #[inline(always)]
    pub unsafe fn new(memory: Shared<[f32; 4]>, are_needed: bool) -> Self {
        let totals = Self { first: memory.add(thread::index()), are_needed, taps: 0 };
        if are_needed {
            unroll!(TOTAL_VECTORS, |i| totals.vector(i).store([0.0; 4]));
        }
        totals
    }

    #[inline(always)]
    fn vector(&self, nth: usize) -> Shared<[f32; 4]> {
        self.first.add(nth as u32 * THREADS)
    }

    /// Readies the partial sums for so many more `taps`, if they may hold the `most`.
    #[inline(always)]
    pub unsafe fn make_room(&mut self, partial: &mut Sums, taps: u32, most: u32) {
        if self.taps + taps > most {
            unroll!(TOTAL_VECTORS, |i| {
                let mut totals = self.vector(i).load();
                unroll!(4, |j| {
                    let part = &mut partial[4 * i + j];
                    let total = totals[j] + *part;
                    let lost = *part - (total - totals[j]);
                    // An infinite total must not turn into NaN.
                    *part = if math::abs(lost) < f32::INFINITY { lost } else { 0.0 };
                    totals[j] = total;
                });
                self.vector(i).store(totals);
            });
            self.taps = 0;
        }
        self.taps += taps;
    }

    #[inline(always)]
    pub unsafe fn add_to(self, partial: &mut Sums) {
        unroll!(TOTAL_VECTORS, |i| {
            let totals = self.vector(i).load();
            unroll!(4, |j| partial[4 * i + j] += totals[j]);
        });
    }
}
