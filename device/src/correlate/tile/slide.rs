//! The inner loop: a line of taps slides over a window of quads held in registers.
//!
//! ```text
//! quads    0  1  2  3  4  5  6  7  8  9
//! tap 0   [======================]          sums[i] += tap * quad[i]
//! tap 1      [======================]       Each further tap loads one quad,
//! tap 2         [======================]    and makes 32 products.
//! ```
//!
//! After a *round* of a few taps the window moves along. A ring would save those moves, but its code is
//! twice as long, for every type of pixel.
//!
//! With a stride of `s`, every `s`th tap meets only every `s`th quad. So each of `s` *phases* is a slide of
//! its own, and no product is made for an output that is not kept. No tap is padded with a zero, which
//! could meet a NaN.

use super::widen::Quad;
use selvedge_kernel::{Shared, hint, math, unroll, unrolled_up_to};

/// A cell's sums.
pub(super) type Sums = [Quad; 8];

/// A line of taps, parted into phases.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Slide {
    /// The positions from one output to the next.
    pub stride: u32,
    /// The phases that have a tap.
    pub phases: u32,
    /// The taps of the shortest phase, which may be 0.
    pub least_taps: u32,
    /// The phases, from the first, that have one more.
    pub longer: u32,
}

/// The first of a series, and the step to the next.
pub(super) type Series = [u32; 2];

impl Slide {
    /// For so many taps. The stride is at least 1.
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn new(taps: u32, stride: u32) -> Self {
        Self { stride, phases: stride.min(taps), least_taps: taps / stride, longer: taps % stride }
    }

    #[inline(always)]
    pub(super) fn taps(&self, phase: u32) -> u32 {
        self.least_taps + u32::from(phase < self.longer)
    }

    /// Adds the products to `sums`. `fill` loads what some of `quads` stand for, and `tap` the tap at one of
    /// the addresses `taps`. It reads up to `phases` taps past the last.
    #[inline(always)]
    pub(super) fn run<const ROUND: usize>(
        &self,
        sums: &mut Sums,
        ([first_quad, quad_step], fill): (Series, impl Fn(Fill<'_, ROUND>)),
        ([first_tap, tap_step], tap): (Series, impl Fn(Shared<f32>) -> Quad),
    ) {
        let [hop, tap_hop, mut first_quad, mut first_tap] =
            [quad_step * self.stride, tap_step * self.phases, first_quad, first_tap].map(hint::pin);
        let mut phase = 0;
        loop {
            hint::keep_rolled();
            let (mut at, mut tap_at) = (first_quad, first_tap);
            let (mut old, mut new) = ([[0.0; 4]; 7], [[0.0; 4]; ROUND]);
            let (mut next_tap, mut left) = (tap(Shared::at(tap_at)), self.taps(phase));
            fill(Fill { quads: Quads::Old(&mut old), at: &mut at, hop });
            loop {
                hint::keep_rolled();
                fill(Fill { quads: Quads::New(&mut new, left), at: &mut at, hop });
                let window = |i: usize| if i < 7 { old[i] } else { new[i - 7] };
                unrolled_up_to::<ROUND>(
                    left,
                    #[inline(always)]
                    |t| {
                        // The next tap is loaded a step early, since every product waits for it.
                        tap_at = hint::pin(tap_at + tap_hop);
                        let weights = core::mem::replace(&mut next_tap, tap(Shared::at(tap_at)));
                        unroll!(8, |i| unroll!(4, |lane| {
                            math::add_product(
                                &mut sums[i][lane],
                                weights[lane],
                                window(t + i)[lane],
                            );
                        }));
                    },
                );
                if left <= ROUND as u32 {
                    break;
                }
                let mut moved = old;
                unroll!(7, |i| moved[i] = window(i + ROUND));
                (old, left) = (moved, left - ROUND as u32);
            }
            (first_quad, first_tap, phase) =
                (first_quad + quad_step, first_tap + tap_step, phase + 1);
            if phase == self.phases {
                return;
            }
        }
    }
}

/// Some quads of a window that are to be loaded.
pub(super) struct Fill<'a, const ROUND: usize> {
    quads: Quads<'a, ROUND>,
    at: &'a mut u32,
    hop: u32,
}

enum Quads<'a, const ROUND: usize> {
    Old(&'a mut [Quad; 7]),
    /// No more than so many.
    New(&'a mut [Quad; ROUND], u32),
}

impl<const ROUND: usize> Fill<'_, ROUND> {
    #[inline(always)]
    pub fn with(self, read: impl Fn(u32) -> Quad) {
        let Self { quads, at, hop } = self;
        // The pin keeps each address to one addition. LLVM would give each its own register and product.
        let mut next = || read(core::mem::replace(at, hint::pin(*at + hop)));
        match quads {
            Quads::Old(quads) => unroll!(7, |i| quads[i] = next()),
            Quads::New(quads, count) => unrolled_up_to::<ROUND>(
                count,
                #[inline(always)]
                |i| quads[i] = next(),
            ),
        }
    }
}
