//! The arithmetic of each element type. Signed integers use the unsigned type of their width.

use crate::arch::{Plain, math};

/// An element, as the kernels see it.
pub trait Number: Plain {
    /// The bits of infinity, or 0 for an integer.
    const INFINITY: u64;
    /// The bits of 1.
    const ONE: u64;
    const IS_FLOAT: bool = Self::INFINITY != 0;
    const SIGN: u64 = 1 << (8 * size_of::<Self>() - 1);
    const ALL: u64 = Self::SIGN | (Self::SIGN - 1);

    fn bits(self) -> u64;
    /// From the low bits.
    fn with_bits(bits: u64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;

    #[inline(always)]
    fn is_nan(self) -> bool {
        Self::IS_FLOAT && self.bits() & !Self::SIGN > Self::INFINITY
    }
}

macro_rules! number {
    ($type:ty, $infinity:expr, $one:expr, $bits:expr, $with_bits:expr, $plus:expr, $times:expr) => {
        impl Number for $type {
            const INFINITY: u64 = $infinity;
            const ONE: u64 = $one;

            #[inline(always)]
            fn bits(self) -> u64 {
                $bits(self).into()
            }

            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                $with_bits(bits as _)
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }
        }
    };
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        number!($type, 0, 1, $type::to_le, $type::from_le, $type::wrapping_add, $type::wrapping_mul);
    )*};
}
integers!(u8 u16 u32 u64);

macro_rules! floats {
    ($($type:ident)*) => {$(
        number!(
            $type, $type::INFINITY.to_bits() as _, $type::to_bits(1.0) as _,
            $type::to_bits, $type::from_bits, core::ops::Add::add, core::ops::Mul::mul
        );
    )*};
}
floats!(f32 f64);

macro_rules! short_floats {
    ($($name:ident $infinity:literal $one:literal $widen:ident $narrow:ident,)*) => {$(
        /// Computed in `f32`, which is wide enough that rounding twice gives the correct result.
        #[repr(transparent)]
        #[derive(Clone, Copy)]
        pub struct $name(u16);

        // SAFETY: it is a `u16`.
        unsafe impl Plain for $name {}

        impl $name {
            #[inline(always)]
            pub fn widen(self) -> f32 {
                math::$widen(self.0)
            }

            #[inline(always)]
            pub fn narrow(value: f32) -> Self {
                Self(math::$narrow(value))
            }
        }

        number!(
            $name, $infinity, $one, |value: Self| value.0, Self,
            |a: Self, b: Self| Self::narrow(a.widen() + b.widen()),
            |a: Self, b: Self| Self::narrow(a.widen() * b.widen())
        );
    )*};
}
short_floats! {
    F16 0x7c00 0x3c00 f16_to_f32 f32_to_f16,
    BF16 0x7f80 0x3f80 bf16_to_f32 f32_to_bf16,
}
