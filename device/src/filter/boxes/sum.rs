//! The types in which pixels are added up.

use selvedge_kernel::{Number, Plain, f16, math};

/// A sum of pixels. That of integers is exact. It wraps, since idle threads add up whatever they find.
pub(crate) trait Sum: Number {
    fn plus(self, other: Self) -> Self;

    /// A float is scaled by this power of two, so that a sum overflows no sooner than the result
    /// would. An integer stays as it is.
    fn weighted(self, weight: f32) -> Self;

    fn to_f32(self) -> f32;

    /// For integers: with one term added, and another taken away.
    #[inline(always)]
    fn slid(self, entering: Self, leaving: Self) -> Self {
        Self::with_bits(self.bits().wrapping_add(entering.bits()).wrapping_sub(leaving.bits()))
    }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Sum for $type {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn weighted(self, _: f32) -> Self {
                self
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }
        }
    )*};
}
integers!(u32 i32 i64);

impl Sum for f32 {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn weighted(self, weight: f32) -> Self {
        self * weight
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }
}

/// An element type of the input.
pub(crate) trait Pixel: Number {
    /// Holds the sum of a run of the box's columns, in 4 bytes.
    type Part: Sum;
    /// Holds the sum of the whole box.
    type Total: Sum + From<Self::Part>;
    /// Holds the sum of 32 pixels.
    type Short: Plain + Into<Self::Part>;

    fn part(self) -> Self::Part;

    /// The pixels in 4 bytes, as the one or two words that they make as `Short`s. Adding those words
    /// adds the pixels side by side.
    fn unpack(word: u32, nth: usize) -> Self::Part;
}

macro_rules! pixels {
    ($($type:ty: $short:ty, $part:ty, $total:ty, $unpack:expr;)*) => {$(
        impl Pixel for $type {
            type Short = $short;
            type Part = $part;
            type Total = $total;

            #[inline(always)]
            fn part(self) -> $part {
                self.widen().into()
            }

            #[inline(always)]
            fn unpack(word: u32, nth: usize) -> $part {
                $unpack(word, nth as u32)
            }
        }
    )*};
}
pixels! {
    u8: u16, u32, u32, |word, nth| math::permute_bytes(word, 0, 0x4140 + nth * 0x202);
    u16: u32, u32, i64, nth_pixel::<u16>;
    i16: i32, i32, i64, nth_pixel::<i16>;
    f16: f32, f32, f32, nth_pixel::<f16>;
    f32: f32, f32, f32, nth_pixel::<f32>;
}

#[inline(always)]
fn nth_pixel<E: Pixel>(word: u32, nth: u32) -> E::Part {
    E::with_bits((word >> (16 * nth)).into()).part()
}
