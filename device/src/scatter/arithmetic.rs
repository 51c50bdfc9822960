//! The types that updates are combined in.
//!
//! Whatever is narrower than 32 bits is widened first: a half's sum is then rounded only once, and
//! every total has atomics of its own. Sums and products of integers wrap, so one type serves both
//! signs of each width. Where the sign matters, it is a run-time value.

use core::ops::{Add, Div, Mul, Sub};
use selvedge_kernel::{Number, bf16, f16, math::Float};

/// A type that updates are combined in.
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
                $plus(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }
        }
    )*};
}

arithmetic! {
    u32: infinity 0, one 1, u32::wrapping_add, u32::wrapping_mul;
    i64: infinity 0, one 1, i64::wrapping_add, i64::wrapping_mul;
    f32: infinity f32::INFINITY.to_bits() as u64, one 1f32.to_bits() as u64, f32::add, f32::mul;
    f64: infinity f64::INFINITY.to_bits(), one 1f64.to_bits(), f64::add, f64::mul;
}

/// A total that is a float.
pub trait Real:
    Arithmetic
    + Float
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    const LOWEST: Self;
    const HIGHEST: Self;
}

impl Real for f32 {
    const LOWEST: Self = Self::NEG_INFINITY;
    const HIGHEST: Self = Self::INFINITY;
}

impl Real for f64 {
    const LOWEST: Self = Self::NEG_INFINITY;
    const HIGHEST: Self = Self::INFINITY;
}

/// An element of the data or the updates.
pub trait Term: Number {
    /// The type that it is combined in.
    type Total: Arithmetic;
    /// Whether that is another type.
    const IS_NARROW: bool = size_of::<Self>() < 4;

    /// The same value.
    #[inline(always)]
    fn total(self, signed: bool) -> Self::Total {
        let bits = self.widen().bits();
        let unused = 32u32.saturating_sub(8 * size_of::<Self::Wide>() as u32);
        let extended = ((bits as i32) << unused >> unused) as u64;
        Self::Total::with_bits(if signed && unused > 0 { extended } else { bits })
    }

    /// A float is rounded, and an integer wraps.
    #[inline(always)]
    fn from_total(total: Self::Total) -> Self {
        Self::narrow(Self::Wide::with_bits(total.bits()))
    }

    /// Its product with `factor`. An integer's wraps in its own type.
    #[inline(always)]
    fn scaled(self, factor: Self::Total, signed: bool) -> Self::Total {
        let product = self.total(false).times(factor);
        if Self::Total::IS_FLOAT { product } else { Self::from_total(product).total(signed) }
    }
}

macro_rules! terms {
    ($($type:ty => $total:ty),*) => {$(
        impl Term for $type {
            type Total = $total;
        }
    )*};
}
terms!(u8 => u32, u16 => u32, u32 => u32, i64 => i64, f16 => f32, bf16 => f32, f32 => f32, f64 => f64);
