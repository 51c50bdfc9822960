//! The public methods that pick, reorder or reinterpret elements. A view, a span or a share is
//! consumed, and gives a new one.

use super::{
    DynSharedTensor, DynSpan, DynTensor, DynView, SharedTensor, Tensor, TensorSpan, TensorView,
};
use crate::{Element, ElementType, Result};
use std::ops::RangeBounds;

macro_rules! slicing {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> $type {
            /// Keeps only `range` of an axis. Here and elsewhere, a negative axis counts from the end.
            ///
            /// # Errors
            /// [`Axis`](crate::Error::Axis) if there is no such axis; [`Shape`](crate::Error::Shape)
            /// if the range is not inside it.
            pub fn narrow(self, axis: isize, range: impl RangeBounds<usize>) -> Result<Self> {
                self.raw.narrow(axis, range).map(Self::from_raw)
            }

            /// Keeps only position `index` of an axis, and drops the axis.
            ///
            /// # Errors
            /// [`Axis`](crate::Error::Axis) if there is no such axis; [`Shape`](crate::Error::Shape)
            /// if the index is past its end.
            pub fn select(self, axis: isize, index: usize) -> Result<Self> {
                self.raw.select(axis, index).map(Self::from_raw)
            }

            /// Keeps the first position of an axis, and every `step`th after it: NumPy's `[::step]`.
            /// A length of 5 with a step of 2 leaves 3.
            ///
            /// # Errors
            /// [`Axis`](crate::Error::Axis) if there is no such axis;
            /// [`Argument`](crate::Error::Argument) if the step is 0.
            pub fn step_by(self, axis: isize, step: usize) -> Result<Self> {
                self.raw.step_by(axis, step).map(Self::from_raw)
            }

            /// Reverses an axis.
            ///
            /// # Errors
            /// [`Axis`](crate::Error::Axis) if there is no such axis.
            pub fn flip(self, axis: isize) -> Result<Self> {
                self.raw.flip(axis).map(Self::from_raw)
            }

            /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this.
            ///
            /// # Errors
            /// [`Axis`](crate::Error::Axis) if one does not exist; [`Shape`](crate::Error::Shape)
            /// unless each is named once.
            pub fn permute(self, axes: impl AsRef<[isize]>) -> Result<Self> {
                self.raw.permute(axes.as_ref()).map(Self::from_raw)
            }

            /// Splits an axis before position `index`, into two parts that share no position.
            ///
            /// # Errors
            /// [`Axis`](crate::Error::Axis) if there is no such axis; [`Shape`](crate::Error::Shape)
            /// if the index is above its length.
            pub fn split_at(self, axis: isize, index: usize) -> Result<(Self, Self)> {
                let (before, after) = self.raw.split_at(axis, index)?;
                Ok((Self::from_raw(before), Self::from_raw(after)))
            }

            /// Swaps two axes.
            ///
            /// # Errors
            /// [`Axis`](crate::Error::Axis) if one does not exist.
            pub fn transpose(self, first: isize, second: isize) -> Result<Self> {
                self.raw.transpose(first, second).map(Self::from_raw)
            }
        }
    )*};
}
slicing! {
    ['a, T: Element] TensorView<'a, T>;
    ['a, T: Element] TensorSpan<'a, T>;
    [T: Element] SharedTensor<T>;
    [] DynView<'_>;
    [] DynSpan<'_>;
    [] DynSharedTensor;
}

macro_rules! parts {
    ($([$($generics:tt)*] $type:ty: $name:ident;)*) => {$(
        impl<$($generics)*> $type {
            /// The dense part of this shape that starts `offset` elements in, in row-major order.
            ///
            /// # Errors
            /// [`Shape`](crate::Error::Shape) if this is not contiguous, or the part reaches past its
            /// end.
            pub fn $name(self, offset: usize, shape: impl AsRef<[usize]>) -> Result<Self> {
                self.raw.part(stringify!($name), offset, shape.as_ref()).map(Self::from_raw)
            }
        }
    )*};
}
parts! {
    [T: Element] TensorView<'_, T>: subview;
    [T: Element] TensorSpan<'_, T>: subspan;
    [T: Element] SharedTensor<T>: subview;
    [] DynView<'_>: subview;
    [] DynSpan<'_>: subspan;
    [] DynSharedTensor: subview;
}

/// Only for what cannot be written, since the result may overlap itself.
macro_rules! broadcasting {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> $type {
            /// Repeats the elements to fill `shape`, by NumPy's rules, without copying them.
            ///
            /// # Errors
            /// [`Shape`](crate::Error::Shape) if the rules do not allow it.
            pub fn broadcast_to(self, shape: impl AsRef<[usize]>) -> Result<Self> {
                self.raw.broadcast_to("broadcast_to", "self", shape.as_ref()).map(Self::from_raw)
            }
        }
    )*};
}
broadcasting! {
    [T: Element] TensorView<'_, T>;
    [T: Element] SharedTensor<T>;
    [] DynView<'_>;
    [] DynSharedTensor;
}

macro_rules! reinterpreting {
    ($($typed:ident, $erased:ident $(<$life:lifetime>)?;)*) => {$(
        impl<$($life,)? T: Element> $typed<$($life,)? T> {
            /// The same bytes as elements of type `U`, as NumPy's `view` gives them. A type of the
            /// same size takes any layout. Another size changes the length of the last axis.
            ///
            /// # Errors
            /// For another size: [`Shape`](crate::Error::Shape) unless there is a last axis, which
            /// is dense and holds a whole number of the new elements;
            /// [`Argument`](crate::Error::Argument) if one of those would be misaligned.
            #[doc(alias = "bitcast")]
            pub fn reinterpret<U: Element>(self) -> Result<$typed<$($life,)? U>> {
                self.raw.reinterpret(U::TYPE).map($typed::from_raw)
            }
        }

        impl<$($life)?> $erased<$($life)?> {
            /// The same bytes as elements of another type, as [`TensorView::reinterpret`] gives them.
            ///
            /// # Errors
            /// As [`TensorView::reinterpret`].
            #[doc(alias = "bitcast")]
            pub fn reinterpret(self, element: ElementType) -> Result<Self> {
                self.raw.reinterpret(element).map(Self::from_raw)
            }
        }
    )*};
}
reinterpreting! {
    TensorView, DynView<'a>;
    TensorSpan, DynSpan<'a>;
    SharedTensor, DynSharedTensor;
}

macro_rules! shortcuts {
    (@each [$($generics:tt)*] $owner:ty, $view:ty:
        $($name:ident($($argument:ident: $type:ty),*);)*) => {
        impl<$($generics)*> $owner {$(
            #[doc = concat!("Short for `view().", stringify!($name), "(..)`.")]
            ///
            /// # Errors
            #[doc = concat!("As [`TensorView::", stringify!($name), "`].")]
            pub fn $name(&self, $($argument: $type),*) -> Result<$view> {
                self.view().$name($($argument),*)
            }
        )*}
    };
    ($($methods:tt)*) => {
        shortcuts!(@each [T: Element] Tensor<T>, TensorView<'_, T>: $($methods)*);
        shortcuts!(@each [] DynTensor, DynView<'_>: $($methods)*);
    };
}
shortcuts! {
    narrow(axis: isize, range: impl RangeBounds<usize>);
    select(axis: isize, index: usize);
    permute(axes: impl AsRef<[isize]>);
    transpose(first: isize, second: isize);
}
