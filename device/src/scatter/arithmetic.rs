//! What a reduction needs of an element, beyond [`Number`].
//!
//! Sums and products of integers wrap, so one type serves both signs of each width. Where the sign
//! matters, [`Reduction`](super::reduction::Reduction) has it as a run-time value.

use core::ops::{Add, Mul};
use selvedge_kernel::{Number, bf16, f16};

/// An element that updates can be combined in.
pub trait Arithmetic: Number {
    /// The bits of infinity, or 0 for an integer.
    const INFINITY: u64;
    /// The bits of 1.
    const ONE: u64;
    const IS_FLOAT: bool = Self::ELEMENT.is_float();
    /// Its highest bit, and all of its bits.
    const SIGN: u64 = 1 << (8 * size_of::<Self>() - 1);
    const ALL: u64 = Self::SIGN | (Self::SIGN - 1);

    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;

    #[inline(always)]
    fn is_nan(self) -> bool {
        Self::IS_FLOAT && self.bits() & !Self::SIGN > Self::INFINITY
    }

    /// Moves it between lanes, with a `shuffle` for each 32 bits.
    #[inline(always)]
    fn shuffled(self, shuffle: impl Fn(u32) -> u32) -> Self {
        let high = if size_of::<Self>() == 8 { shuffle((self.bits() >> 32) as u32) } else { 0 };
        Self::with_bits(u64::from(high) << 32 | u64::from(shuffle(self.bits() as u32)))
    }
}

macro_rules! arithmetic {
    ($($type:ty: infinity $infinity:expr, one $one:expr, $plus:expr, $times:expr;)*) => {$(
        impl Arithmetic for $type {
            const INFINITY: u64 = $infinity;
            const ONE: u64 = $one;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                Self::narrow($plus(self.widen(), other.widen()))
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                Self::narrow($times(self.widen(), other.widen()))
            }
        }
    )*};
}

// `f32` is wide enough that a 16-bit float's result, though rounded twice, is the correct one.
arithmetic! {
    u8: infinity 0, one 1, u8::wrapping_add, u8::wrapping_mul;
    u16: infinity 0, one 1, u16::wrapping_add, u16::wrapping_mul;
    u32: infinity 0, one 1, u32::wrapping_add, u32::wrapping_mul;
    i64: infinity 0, one 1, i64::wrapping_add, i64::wrapping_mul;
    f16: infinity 0x7c00, one 0x3c00, f32::add, f32::mul;
    bf16: infinity 0x7f80, one 0x3f80, f32::add, f32::mul;
    f32: infinity f32::INFINITY.to_bits() as u64, one 1f32.to_bits() as u64, f32::add, f32::mul;
    f64: infinity f64::INFINITY.to_bits(), one 1f64.to_bits(), f64::add, f64::mul;
}
