//! Elements as they leave the tile: widened to `f32`, exactly.

use selvedge_kernel::{
    ElementType::{self, U8, U16},
    Number, f16, math,
};

/// Whether the unrolled kernels leave this type unconverted, which saves up to a fifth of their
/// instructions. The bits of an unsigned `n` are the subnormal float `n` times 2^-149, which the taps
/// and the gain must make up for.
#[inline(always)]
pub const fn reads_subnormals(input: ElementType) -> bool {
    matches!(input, U8 | U16)
}

/// An element type of the input.
pub(crate) trait Input: Number {
    fn to_f32(self) -> f32;

    /// For the unrolled kernels: see [`reads_subnormals`].
    #[inline(always)]
    fn to_f32_or_subnormal(self) -> f32 {
        if const { reads_subnormals(Self::ELEMENT) } {
            f32::from_bits(self.bits() as u32)
        } else {
            self.to_f32()
        }
    }
}

macro_rules! inputs {
    ($($type:ty: |$value:ident| $widened:expr;)*) => {$(
        impl Input for $type {
            #[inline(always)]
            fn to_f32(self) -> f32 {
                let $value = self;
                $widened
            }
        }
    )*};
}
inputs! {
    u8: |value| math::i32_to_f32(value.into());
    u16: |value| math::i32_to_f32(value.into());
    i16: |value| math::i32_to_f32(value.into());
    f16: |value| value.widen();
    f32: |value| value;
}
