//! The inner loop: a line of taps slides over a ring of eight quads, held in registers.
//!
//! ```text
//! quads    0  1  2  3  4  5  6  7  8  9
//! tap 0   [======================]          sums[i] += tap * quad[i]
//! tap 1      [======================]       Each further tap loads one quad,
//! tap 2         [======================]    and makes 32 products.
//! ```
//!
//! With a stride of `s`, every `s`th tap meets only every `s`th quad. So each of `s` *phases* is a slide of
//! its own, and no product is made for an output that is not kept. No tap is padded with a zero, which
//! could meet a NaN.

use crate::{Shared, hint, math, unroll, unrolled_up_to};

/// Four values that meet the same tap, or four taps.
pub type Quad = [f32; 4];

/// A cell's sums.
pub type Sums = [Quad; 8];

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
pub type Series = [u32; 2];

impl Slide {
    /// For so many taps. The stride is at least 1.
    #[inline(always)]
    pub fn new(taps: u32, stride: u32) -> Self {
        Self {
            stride,
            phases: stride.min(taps.max(1)),
            least_taps: taps / stride,
            longer: taps % stride,
        }
    }

    /// Those of one phase.
    #[inline(always)]
    pub fn taps(&self, phase: u32) -> u32 {
        self.least_taps + u32::from(phase < self.longer)
    }

    /// Adds the products to `sums`. `quad` loads what one of `quads` stands for, and `tap` the tap at one of
    /// the addresses `taps`. It reads up to `phases` taps past the last.
    #[inline(always)]
    pub fn run(
        &self,
        sums: &mut Sums,
        ([first_quad, quad_step], quad): (Series, impl Fn(u32) -> Quad),
        ([first_tap, tap_step], tap): (Series, impl Fn(Shared<f32>) -> Quad),
    ) {
        let (hop, tap_hop) = (quad_step * self.stride, tap_step * self.phases);
        // The pins keep each address to one addition. LLVM would give each its own register and product.
        let (mut first_quad, mut first_tap, mut phase) =
            (hint::pin(first_quad), hint::pin(first_tap), 0);
        loop {
            hint::keep_rolled();
            let (mut at, mut tap_at, mut ring) = (first_quad, first_tap, [[0.0; 4]; 8]);
            let (mut next_tap, mut left) = (tap(Shared::at(tap_at)), self.taps(phase));
            unroll!(7, |i| (ring[i], at) = (quad(at), hint::pin(at + hop)));
            loop {
                hint::keep_rolled();
                unrolled_up_to::<8>(
                    left,
                    #[inline(always)]
                    |t| {
                        (ring[(t + 7) % 8], at) = (quad(at), hint::pin(at + hop));
                        // The next tap is loaded a step early, since every product waits for it.
                        tap_at = hint::pin(tap_at + tap_hop);
                        let weights = core::mem::replace(&mut next_tap, tap(Shared::at(tap_at)));
                        unroll!(8, |i| unroll!(4, |lane| {
                            math::add_product(
                                &mut sums[i][lane],
                                weights[lane],
                                ring[(t + i) % 8][lane],
                            );
                        }));
                    },
                );
                if left <= 8 {
                    break;
                }
                left -= 8;
            }
            phase += 1;
            if phase == self.phases {
                return;
            }
            (first_quad, first_tap) =
                (hint::pin(first_quad + quad_step), hint::pin(first_tap + tap_step));
        }
    }
}

/// An element's place in a row of transposed sums. A gap after every eight puts the lanes' quads in
/// different banks.
#[inline(always)]
pub fn spread(element: u32) -> u32 {
    element + element / 8
}

/// Stores the sums of 8 rows by 4 elements as quads of rows, so that a pass along the rows is a slide
/// too. The first four rows start at `first`, and the others `pitch` bytes on.
///
/// # Safety
/// As those stores.
#[inline(always)]
pub unsafe fn store_transposed(sums: &Sums, first: Shared<Quad>, pitch: u32) {
    unroll!(2, |half| {
        let to = first.byte_offset((half as u32 * pitch) as i32);
        unroll!(4, |lane| {
            let at = |row: usize| sums[4 * half + row][lane];
            to.add(lane as u32).store([at(0), at(1), at(2), at(3)]);
        });
    });
}
