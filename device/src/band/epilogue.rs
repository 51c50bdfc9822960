//! The last phase: sums are scaled, rounded once, and staged in shared memory.

use super::{branch::once_if, pixel::Pixel};
use selvedge_kernel::{
    Shared,
    block::tile::{Linear, Target},
    math, unroll,
};

/// Where the sums go, and how they become elements.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Epilogue {
    /// The images.
    pub target: Target,
    /// The bytes of their elements. With the input's type and `is_signed`, that tells their type. A
    /// switch on the type itself would become a slow jump through a table.
    pub output_bytes: u32,
    /// The gain and the delta. The gain also undoes the scales of the taps and of the pixels.
    pub linear: Linear,
    /// 1 if each sum is first divided by `divisor`, to the nearest `f32`. Otherwise 0.
    pub divides: u32,
    /// That divisor, and its reciprocal.
    pub divisor: [f32; 2],
    /// Whether the gain and the delta change anything.
    pub is_scaled: bool,
    /// Whether the output is `i16`.
    pub is_signed: bool,
}

impl Epilogue {
    /// Stages two pairs of neighbouring sums from each of `N` products. `place` gives a pair's row of
    /// the staging memory, and its element there, which is even.
    #[inline(always)]
    pub(super) unsafe fn stage<P: Pixel, const N: usize>(
        &self,
        sums: impl Fn(usize, usize) -> [f32; 2],
        place: impl Fn(usize, usize) -> (Shared<u8>, u32),
    ) {
        let mut pairs = [[[0.0; 2]; 2]; N];
        unroll!(N, |i| pairs[i] = [sums(i, 0), sums(i, 1)]);
        if !P::IS_FLOAT {
            once_if(
                self.divides,
                #[inline(always)]
                || change(&mut pairs, |sum| math::nearest_quotient(sum, self.divisor)),
            );
        }
        if self.is_scaled {
            change(&mut pairs, |sum| self.linear.apply(sum));
        }
        macro_rules! stage_as {
            ($type:ty, |$first:ident, $second:ident| $packed:expr) => {
                unroll!(N, |i| unroll!(2, |pair| {
                    let ((row, element), [$first, $second]) = (place(i, pair), pairs[i][pair]);
                    row.cast::<$type>().add(element).cast().store($packed);
                }))
            };
        }
        let (round, is_byte) = (math::round_to_i32, size_of::<P>() == 1);
        if is_byte && self.output_bytes == 1 {
            stage_as!(u8, |a, b| math::pack_u8(round(a), round(b), 0) as u16);
        } else if P::IS_FLOAT {
            stage_as!(u16, |a, b| math::round_pair_f16(a, b));
        } else if self.output_bytes == 4 {
            stage_as!(f32, |a, b| [a, b]);
        } else if is_byte && self.is_signed {
            stage_as!(i16, |a, b| math::pack_i16(round(a), round(b)));
        } else {
            stage_as!(u16, |a, b| [math::round_to_u16(a), math::round_to_u16(b)]);
        }
    }
}

#[inline(always)]
fn change<const N: usize>(pairs: &mut [[[f32; 2]; 2]; N], to: impl Fn(f32) -> f32) {
    unroll!(N, |i| unroll!(4, |j| pairs[i][j / 2][j % 2] = to(pairs[i][j / 2][j % 2])));
}
