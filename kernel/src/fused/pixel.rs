//! The types that a fused filter's closures take and give.

use crate::{ElementType, Number, Plain, unroll::array};

/// A pixel's type, as a value.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// That of each channel.
    pub element: ElementType,
    /// 1 for a plain number.
    pub channels: usize,
    /// Whether it is an array, even of one.
    pub is_array: bool,
}

impl Format {
    /// Those of a pixel.
    pub const fn bytes(&self) -> usize {
        self.channels * self.element.size()
    }
}

/// Those of some images together.
pub const fn channels(formats: &[Format]) -> usize {
    match formats {
        [first, rest @ ..] => first.channels + channels(rest),
        [] => 0,
    }
}

/// Those of a pixel of each of some images.
pub const fn bytes(formats: &[Format]) -> usize {
    match formats {
        [first, rest @ ..] => first.bytes() + bytes(rest),
        [] => 0,
    }
}

/// A number, or an array with one for each channel or plane.
#[diagnostic::on_unimplemented(
    message = "a pixel is a number or an array of numbers, not `{Self}`",
    label = "such as `u8` or `[f32; 3]`"
)]
pub trait Pixel: Plain + sealed::Sealed {
    /// One channel.
    type Element: Number;
    /// The same shape, of `f32`.
    type Sums: SumsOf<Self>;
    /// The type as a value.
    const FORMAT: Format;

    /// `nth` is a constant below the count of channels.
    fn channel(&self, nth: usize) -> Self::Element;

    /// From each channel.
    fn from_channels(channel: impl FnMut(usize) -> Self::Element) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

impl<T: Number> sealed::Sealed for T {}
impl<T: Number, const N: usize> sealed::Sealed for [T; N] {}

#[diagnostic::do_not_recommend]
impl<T: Number> Pixel for T {
    type Element = T;
    type Sums = f32;
    const FORMAT: Format = Format { element: T::ELEMENT, channels: 1, is_array: false };

    #[inline(always)]
    fn channel(&self, _: usize) -> T {
        *self
    }

    #[inline(always)]
    fn from_channels(mut channel: impl FnMut(usize) -> T) -> Self {
        channel(0)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Number, const N: usize> Pixel for [T; N] {
    type Element = T;
    type Sums = [f32; N];
    const FORMAT: Format = Format { element: T::ELEMENT, channels: N, is_array: true };

    #[inline(always)]
    fn channel(&self, nth: usize) -> T {
        self[nth]
    }

    #[inline(always)]
    fn from_channels(channel: impl FnMut(usize) -> T) -> Self {
        array(channel)
    }
}

/// The type in which an epilogue takes one set's sums of the planes `P`.
#[diagnostic::on_unimplemented(
    message = "the sums of the planes `{P}` are not `{Self}`",
    label = "this takes an `f32` for each plane",
    note = "the sums of a number are `f32`, and those of an array of N are `[f32; N]`"
)]
pub trait SumsOf<P>: Pixel<Element = f32> {}

#[diagnostic::do_not_recommend]
impl<T: Number> SumsOf<T> for f32 {}
#[diagnostic::do_not_recommend]
impl<T: Number, const N: usize> SumsOf<[T; N]> for [f32; N] {}
