//! The two borrows of a tensor.

use super::{Layout, RawView, Tensor};
use crate::{Device, Element, Result};
use std::{
    fmt,
    marker::PhantomData,
    ops::{Deref, RangeBounds},
};

/// A shared borrow of some of a tensor's elements, as `&[T]` is of a vector's.
#[derive(Clone, Copy)]
pub struct TensorView<'a, T: Element> {
    pub(crate) raw: RawView<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// An exclusive borrow of some of a tensor's elements, as `&mut [T]` is of a vector's. No two of
/// its positions share an element.
pub struct TensorSpan<'a, T: Element> {
    pub(crate) raw: RawView<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

macro_rules! borrow {
    ($name:ident) => {
        impl<'a, T: Element> $name<'a, T> {
            /// `raw` holds elements of type `T`, borrowed as this type requires.
            pub(crate) fn from_raw(raw: RawView<'a>) -> Self {
                Self { raw, borrow: PhantomData }
            }

            /// The device that holds the elements.
            pub fn device(&self) -> &'a Device {
                self.raw.device()
            }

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

            /// The same elements in the same row-major order, under another shape. One length may
            /// be [`INFER`](crate::INFER). It never copies; `Reshape` does when it must.
            ///
            /// # Errors
            /// [`Shape`](crate::Error::Shape) if the shape holds another number of elements, or
            /// if no strides can express it.
            pub fn reshape(self, shape: impl AsRef<[usize]>) -> Result<Self> {
                self.raw.reshape(shape.as_ref()).map(Self::from_raw)
            }

            /// Swaps two axes.
            ///
            /// # Errors
            /// [`Axis`](crate::Error::Axis) if one does not exist.
            pub fn transpose(self, first: isize, second: isize) -> Result<Self> {
                self.raw.transpose(first, second).map(Self::from_raw)
            }
        }

        impl<T: Element> Deref for $name<'_, T> {
            type Target = Layout;

            fn deref(&self) -> &Layout {
                &self.raw.layout
            }
        }

        impl<T: Element> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>({:?})", stringify!($name), T::TYPE, self.raw.layout)
            }
        }
    };
}
borrow!(TensorView);
borrow!(TensorSpan);

impl<T: Element> TensorView<'_, T> {
    /// Repeats the elements to fill `shape`, by NumPy's rules, without copying them.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the rules do not allow it.
    pub fn broadcast_to(self, shape: impl AsRef<[usize]>) -> Result<Self> {
        self.raw.broadcast_to("broadcast_to", "self", shape.as_ref()).map(Self::from_raw)
    }
}

impl<T: Element> TensorSpan<'_, T> {
    /// Borrows it for reading.
    pub fn view(&self) -> TensorView<'_, T> {
        TensorView::from_raw(self.raw)
    }

    /// Borrows it again for a shorter time, leaving this span usable afterwards.
    pub fn span(&mut self) -> TensorSpan<'_, T> {
        TensorSpan::from_raw(self.raw)
    }
}

impl<'a, T: Element> From<&'a Tensor<T>> for TensorView<'a, T> {
    fn from(tensor: &'a Tensor<T>) -> Self {
        tensor.view()
    }
}

impl<'a, T: Element> From<&'a TensorSpan<'_, T>> for TensorView<'a, T> {
    fn from(span: &'a TensorSpan<'_, T>) -> Self {
        span.view()
    }
}

impl<'a, T: Element> From<&TensorView<'a, T>> for TensorView<'a, T> {
    fn from(view: &TensorView<'a, T>) -> Self {
        *view
    }
}

impl<'a, T: Element> From<TensorSpan<'a, T>> for TensorView<'a, T> {
    fn from(span: TensorSpan<'a, T>) -> Self {
        Self::from_raw(span.raw)
    }
}

impl<'a, T: Element> From<&'a mut Tensor<T>> for TensorSpan<'a, T> {
    fn from(tensor: &'a mut Tensor<T>) -> Self {
        tensor.span()
    }
}

impl<'a, T: Element> From<&'a mut TensorSpan<'_, T>> for TensorSpan<'a, T> {
    fn from(span: &'a mut TensorSpan<'_, T>) -> Self {
        span.span()
    }
}
