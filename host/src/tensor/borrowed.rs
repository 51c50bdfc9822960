//! The two borrows of a tensor.

use super::{Layout, RawSpan, RawView};
use crate::{Device, Element, Result};
use std::{
    fmt,
    marker::PhantomData,
    ops::{Deref, RangeBounds},
};

/// A shared borrow of some of a tensor's elements, as `&[T]` is of a vector's.
///
/// It cannot outlive its tensor:
///
/// ```compile_fail,E0505
/// # let stream = selvedge::Device::emulated().stream()?;
/// let tensor = stream.zeros::<u8>([4])?;
/// let view = tensor.view();
/// drop(tensor);
/// stream.download(view)?;
/// # Ok::<(), selvedge::Error>(())
/// ```
///
/// Nor can the tensor be written while it lives:
///
/// ```compile_fail,E0502
/// # let stream = selvedge::Device::emulated().stream()?;
/// let mut tensor = stream.zeros::<u8>([4])?;
/// stream.copy(tensor.view().flip(0)?, &mut tensor)?;
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct TensorView<'a, T: Element> {
    pub(crate) raw: RawView<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// An exclusive borrow of some of a tensor's elements, as `&mut [T]` is of a vector's. No two of
/// its positions share an element.
///
/// [`split_at`](Self::split_at) gives two spans of one tensor, which share no element either:
///
/// ```
/// # let stream = selvedge::Device::emulated().stream()?;
/// let mut tensor = stream.upload(&[1, 2, 0, 0], [4])?;
/// let (left, right) = tensor.span().split_at(0, 2)?;
/// stream.copy(&left, right)?;
/// assert_eq!(stream.download(&tensor)?, [1, 2, 1, 2]);
/// # Ok::<(), selvedge::Error>(())
/// ```
///
/// There is no other way to have two. A tensor lends one at a time:
///
/// ```compile_fail,E0499
/// # let stream = selvedge::Device::emulated().stream()?;
/// let mut tensor = stream.zeros::<u8>([4])?;
/// let (first, second) = (tensor.span(), tensor.span());
/// stream.copy(first, second)?;
/// # Ok::<(), selvedge::Error>(())
/// ```
///
/// A span cannot be copied:
///
/// ```compile_fail,E0382
/// # let stream = selvedge::Device::emulated().stream()?;
/// let mut tensor = stream.zeros::<u8>([4])?;
/// let span = tensor.span();
/// stream.copy(span.narrow(0, 0..3)?, span.narrow(0, 1..4)?)?;
/// # Ok::<(), selvedge::Error>(())
/// ```
///
/// And a view, which may repeat its elements, never becomes a span:
///
/// ```compile_fail,E0277
/// # let stream = selvedge::Device::emulated().stream()?;
/// let tensor = stream.zeros::<u8>([1])?;
/// stream.fill(7u8, tensor.view().broadcast_to([4])?)?;
/// # Ok::<(), selvedge::Error>(())
/// ```
pub struct TensorSpan<'a, T: Element> {
    pub(crate) raw: RawSpan<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

macro_rules! borrow {
    ($name:ident, $raw:ident) => {
        impl<'a, T: Element> $name<'a, T> {
            /// `raw` holds elements of type `T`, borrowed as this type requires.
            pub(crate) fn from_raw(raw: $raw<'a>) -> Self {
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

        impl<T: Element> Deref for $name<'_, T> {
            type Target = Layout;

            fn deref(&self) -> &Layout {
                self.raw.layout.queries()
            }
        }

        impl<T: Element> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>({:?})", stringify!($name), T::TYPE, self.raw.layout)
            }
        }
    };
}
borrow!(TensorView, RawView);
borrow!(TensorSpan, RawSpan);

impl<T: Element> TensorView<'_, T> {
    /// The dense part of this shape that starts `offset` elements in, in row-major order.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if this is not contiguous, or the part reaches past its end.
    pub fn subview(self, offset: usize, shape: impl AsRef<[usize]>) -> Result<Self> {
        self.raw.part("subview", offset, shape.as_ref()).map(Self::from_raw)
    }

    /// Repeats the elements to fill `shape`, by NumPy's rules, without copying them.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the rules do not allow it.
    pub fn broadcast_to(self, shape: impl AsRef<[usize]>) -> Result<Self> {
        self.raw.broadcast_to("broadcast_to", "self", shape.as_ref()).map(Self::from_raw)
    }
}

impl<T: Element> TensorSpan<'_, T> {
    /// The dense part of this shape that starts `offset` elements in, in row-major order.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if this is not contiguous, or the part reaches past its end.
    pub fn subspan(self, offset: usize, shape: impl AsRef<[usize]>) -> Result<Self> {
        self.raw.part("subspan", offset, shape.as_ref()).map(Self::from_raw)
    }

    /// Borrows it for reading.
    pub fn view(&self) -> TensorView<'_, T> {
        TensorView::from_raw(self.raw.view())
    }

    /// Borrows it again for a shorter time, leaving this span usable afterwards.
    pub fn span(&mut self) -> TensorSpan<'_, T> {
        TensorSpan::from_raw(self.raw)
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
        Self::from_raw(span.raw.view())
    }
}

impl<'a, T: Element> From<&'a mut TensorSpan<'_, T>> for TensorSpan<'a, T> {
    fn from(span: &'a mut TensorSpan<'_, T>) -> Self {
        span.span()
    }
}
