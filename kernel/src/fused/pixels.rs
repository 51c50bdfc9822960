//! The pixels of several images at once.

use super::{
    pixel::{Format, Pixel},
    words::Words,
};
use crate::{Number, unroll};

/// The most inputs, and the most outputs.
pub const IMAGES: usize = 4;

/// A group of each image.
pub type Groups = [Words; IMAGES];

/// Work on one image after another, whose types differ.
pub trait Visitor {
    /// # Safety
    /// Image `nth` has such pixels.
    unsafe fn visit<P: Pixel>(&mut self, nth: usize, group: &mut Words);
}

/// A pixel of one image, or of each of up to four.
#[diagnostic::on_unimplemented(
    message = "a fused filter takes and gives one to four pixels, not `{Self}`",
    label = "a pixel is a number, or an array of numbers such as `[u8; 3]`"
)]
pub trait Pixels: Copy + sealed::Sealed {
    /// The element type of each.
    type Elements;
    /// That of the first image.
    type First: Pixel;
    /// Of each.
    const FORMATS: &[Format];

    /// That of the first image.
    fn first(self) -> Self::First;

    /// From its place in the groups.
    fn read(groups: &Groups, pixel: usize) -> Self;

    /// # Safety
    /// The visitor's images have these pixels.
    unsafe fn for_each(groups: &mut Groups, visitor: &mut impl Visitor);
}

/// Outputs that can be made of an epilogue's results `R`, which have the same shapes and any types.
#[diagnostic::on_unimplemented(
    message = "`{R}` cannot become the output `{Self}`",
    label = "this needs a channel for each number that the epilogue gives",
    note = "with no epilogue, each plane becomes a channel of the one output"
)]
pub trait MadeFrom<R>: sealed::Sealed {
    /// Converts them into their place in the groups, once the pixels before it are written.
    fn write(results: R, groups: &mut [Words], pixel: usize);
}

#[diagnostic::do_not_recommend]
impl<T: Number, U: Number> MadeFrom<T> for U {
    #[inline(always)]
    fn write(result: T, groups: &mut [Words], pixel: usize) {
        groups[0].put_converted::<T, U>(pixel, result);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Number, U: Number, const N: usize> MadeFrom<[T; N]> for [U; N] {
    #[inline(always)]
    fn write(results: [T; N], groups: &mut [Words], pixel: usize) {
        unroll!(N, |channel| groups[0]
            .put_converted::<T, U>(pixel * N + channel, results[channel]));
    }
}

macro_rules! tuples {
    ($([$($from:ident $to:ident $nth:tt),*])*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($from, $to: Pixel + MadeFrom<$from>),*> MadeFrom<($($from),*)> for ($($to),*) {
            #[inline(always)]
            fn write(results: ($($from),*), groups: &mut [Words], pixel: usize) {
                $($to::write(results.$nth, &mut groups[$nth..], pixel);)*
            }
        }
    )*};
}
tuples!([A T 0, B U 1] [A T 0, B U 1, C V 2] [A T 0, B U 1, C V 2, D W 3]);

mod sealed {
    pub trait Sealed {}
}

macro_rules! pixels {
    ($([$($type:ident $name:ident $nth:tt),*])*) => {$(
        #[allow(unused_parens)]
        impl<$($type: Pixel),*> sealed::Sealed for ($($type),*) {}

        #[allow(unused_parens, unused_variables)]
        #[diagnostic::do_not_recommend]
        impl<$($type: Pixel),*> Pixels for ($($type),*) {
            type Elements = ($($type::Element),*);
            type First = A;
            const FORMATS: &[Format] = &[$($type::FORMAT),*];

            #[inline(always)]
            fn first(self) -> A {
                let ($($name),*) = self;
                ($($name,)*).0
            }

            #[inline(always)]
            fn read(groups: &Groups, pixel: usize) -> Self {
                ($(groups[$nth].pixel::<$type>(pixel)),*)
            }

            #[inline(always)]
            unsafe fn for_each(groups: &mut Groups, visitor: &mut impl Visitor) {
                $(visitor.visit::<$type>($nth, &mut groups[$nth]);)*
            }
        }
    )*};
}
pixels!([A a 0] [A a 0, B b 1] [A a 0, B b 1, C c 2] [A a 0, B b 1, C c 2, D d 3]);
