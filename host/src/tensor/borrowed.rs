//! The two borrows of a tensor.

use super::{
    RawSpan, RawView,
    fronts::{fronts, lends},
};
use crate::Element;
use std::marker::PhantomData;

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
    element: PhantomData<&'a [T]>,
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
    element: PhantomData<&'a mut [T]>,
}

/// A [`TensorView`] whose element type is known at run time.
///
/// The `_dyn` methods of operations take anything that converts into one: a `&DynTensor`, and also
/// whatever stands for a typed view.
#[derive(Clone, Copy)]
pub struct DynView<'a> {
    pub(crate) raw: RawView<'a>,
}

/// A [`TensorSpan`] whose element type is known at run time.
///
/// The `_dyn` methods of operations take anything that converts into one: a `&mut DynTensor`, and
/// also whatever stands for a typed span. It is as exclusive as one of those:
///
/// ```compile_fail,E0502
/// # use selvedge::ElementType;
/// # let stream = selvedge::Device::emulated().stream()?;
/// let mut tensor = stream.zeros_dyn([4], ElementType::U8)?;
/// stream.copy_dyn(tensor.view().flip(0)?, &mut tensor)?;
/// # Ok::<(), selvedge::Error>(())
/// ```
pub struct DynSpan<'a> {
    pub(crate) raw: RawSpan<'a>,
}

fronts!(TensorView, DynView<'a, '_>: RawView<'a>);
fronts!(TensorSpan, DynSpan<'a, '_>: RawSpan<'a>);

macro_rules! reborrows {
    ([$($generics:tt)*] $span:ty, $view:ty) => {
        impl<$($generics)*> $span {
            /// Borrows it for reading.
            pub fn view(&self) -> $view {
                <$view>::from_raw(self.raw.view())
            }

            /// Borrows it again for a shorter time, leaving this span usable afterwards.
            pub fn span(&mut self) -> $span {
                <$span>::from_raw(self.raw)
            }
        }
    };
}
reborrows!([T: Element] TensorSpan<'_, T>, TensorView<'_, T>);
reborrows!([] DynSpan<'_>, DynView<'_>);

lends!([] TensorSpan, DynSpan<'_> => view: TensorView, DynView);
lends!([mut] TensorSpan, DynSpan<'_> => span: TensorSpan, DynSpan);

impl<'a, T: Element> From<&TensorView<'a, T>> for TensorView<'a, T> {
    fn from(view: &TensorView<'a, T>) -> Self {
        *view
    }
}

impl<'a, T: Element> From<&TensorView<'a, T>> for DynView<'a> {
    fn from(view: &TensorView<'a, T>) -> Self {
        Self::from_raw(view.raw)
    }
}

impl<'a> From<&DynView<'a>> for DynView<'a> {
    fn from(view: &DynView<'a>) -> Self {
        *view
    }
}

impl<'a, T: Element> From<TensorSpan<'a, T>> for TensorView<'a, T> {
    fn from(span: TensorSpan<'a, T>) -> Self {
        Self::from_raw(span.raw.view())
    }
}

impl<'a, T: Element> From<TensorSpan<'a, T>> for DynView<'a> {
    fn from(span: TensorSpan<'a, T>) -> Self {
        Self::from_raw(span.raw.view())
    }
}

impl<'a> From<DynSpan<'a>> for DynView<'a> {
    fn from(span: DynSpan<'a>) -> Self {
        Self::from_raw(span.raw.view())
    }
}
