//! The part of `half`'s types that a kernel can use. That crate converts in software, with branches.

use super::math;
use core::{cmp::Ordering, ops};

macro_rules! operators {
    ($name:ident: $($trait:ident $method:ident $assign:ident $assign_method:ident,)*) => {$(
        impl ops::$trait for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_f32(ops::$trait::$method(self.to_f32(), other.to_f32()))
            }
        }

        impl ops::$assign for $name {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                *self = ops::$trait::$method(*self, other);
            }
        }
    )*};
}

macro_rules! float16 {
    ($name:ident, $widen:ident, $narrow:ident, one $one:literal, infinity $infinity:literal) => {
        #[allow(non_camel_case_types)]
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name(u16);

        // SAFETY: it is a `u16`.
        unsafe impl crate::Plain for $name {}

        impl $name {
            pub const ZERO: Self = Self(0);
            pub const ONE: Self = Self($one);
            pub const MAX: Self = Self($infinity - 1);
            pub const MIN: Self = Self(0x8000 | Self::MAX.0);
            pub const INFINITY: Self = Self($infinity);
            pub const NEG_INFINITY: Self = Self(0x8000 | $infinity);

            #[inline(always)]
            pub const fn from_bits(bits: u16) -> Self {
                Self(bits)
            }

            #[inline(always)]
            pub const fn to_bits(self) -> u16 {
                self.0
            }

            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                Self(math::$narrow(value))
            }

            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                math::$widen(self.0)
            }

            #[inline(always)]
            pub const fn is_nan(self) -> bool {
                self.0 & 0x7fff > $infinity
            }
        }

        impl From<$name> for f32 {
            #[inline(always)]
            fn from(value: $name) -> Self {
                value.to_f32()
            }
        }

        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl ops::Neg for $name {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ 0x8000)
            }
        }

        operators!($name: Add add AddAssign add_assign, Sub sub SubAssign sub_assign,);
        operators!($name: Mul mul MulAssign mul_assign, Div div DivAssign div_assign,);
    };
}
float16!(f16, f16_to_f32, f32_to_f16, one 0x3c00, infinity 0x7c00);
float16!(bf16, bf16_to_f32, f32_to_bf16, one 0x3f80, infinity 0x7f80);
