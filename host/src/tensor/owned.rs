//! The owner of device memory.

use super::{
    DynSpan, DynView, Layout, RawLayout, RawSpan, RawView, TensorSpan, TensorView,
    fronts::{fronts, lends},
};
use crate::{Device, Element, ElementType, Error, Result, Stream, profiler, runtime::Allocation};
use std::{marker::PhantomData, sync::Arc};

/// A cache line.
const PITCH_BYTES: usize = 128;

/// An array in device memory, of rank 0 to 8. Make one with [`Stream::upload`] or [`Stream::zeros`].
///
/// It may be dropped at any time: its memory is freed after the work that uses it. It is not
/// `Clone`, since a copy needs a stream: see [`Stream::to_contiguous`].
pub struct Tensor<T: Element> {
    pub(crate) raw: RawTensor,
    element: PhantomData<T>,
}

/// A [`Tensor`] whose element type is known at run time. Make one with [`Stream::upload_dyn`] or
/// [`Stream::zeros_dyn`], and give it to the methods whose names end in `_dyn`.
///
/// ```
/// use selvedge::{Device, DynTensor, ElementType};
///
/// let stream = Device::emulated().stream()?;
/// let bytes = DynTensor::from(stream.upload(&[1u8, 2, 3], [3])?);
/// let floats = stream.cast_dyn(&bytes, "float32".parse()?)?;
/// assert_eq!(floats.element_type(), ElementType::F32);
/// assert_eq!(stream.download(&floats.into_typed::<f32>()?)?, [1.0, 2.0, 3.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
pub struct DynTensor {
    pub(crate) raw: RawTensor,
}

/// A tensor without its element type.
pub(crate) struct RawTensor {
    pub(super) allocation: Arc<Allocation>,
    /// The bytes from the allocation's address to the first element.
    pub(super) offset: u64,
    pub(super) element: ElementType,
    pub layout: RawLayout,
}

impl RawTensor {
    /// Its first element is at the allocation's address.
    pub(super) fn new(
        allocation: Arc<Allocation>,
        element: ElementType,
        layout: RawLayout,
    ) -> Self {
        Self { allocation, offset: 0, element, layout }
    }

    /// A dense tensor that holds whatever was in its memory. It must be written before the user
    /// sees it.
    pub fn uninitialized(
        stream: &Stream,
        operation: &'static str,
        element: ElementType,
        shape: &[usize],
    ) -> Result<Self> {
        let layout = RawLayout::contiguous(operation, shape)?;
        let bytes = layout.dense_bytes(operation, element)?;
        Ok(Self::new(stream.allocate(bytes)?, element, layout))
    }

    /// See [`Stream::zeros`].
    pub fn zeros(
        stream: &Stream,
        operation: &'static str,
        element: ElementType,
        shape: &[usize],
    ) -> Result<Self> {
        let _range = profiler::range("zeros");
        let mut tensor = Self::uninitialized(stream, operation, element, shape)?;
        let bytes = tensor.layout.len() * element.size();
        // SAFETY: the tensor is dense, this large, and not yet shared.
        unsafe { stream.set_bytes(tensor.span().written(), 0, bytes)? };
        Ok(tensor)
    }

    /// See [`Stream::zeros_pitched`].
    fn zeros_pitched(
        stream: &Stream,
        element: ElementType,
        shape: &[usize],
        row_axis: isize,
    ) -> Result<Self> {
        let _range = profiler::range("zeros");
        let dense = RawLayout::contiguous("zeros_pitched", shape)?;
        let inner = dense.resolve_axis("zeros_pitched", row_axis)? + 1;
        let mut padded = dense.shape()[..inner].to_vec();
        let row: usize = dense.shape()[inner..].iter().product();
        // Rows are folded into one axis for the allocation, so that the rank cannot pass the limit.
        let pitch = row.next_multiple_of(PITCH_BYTES / element.size());
        let bytes = padded
            .iter()
            .chain([&pitch])
            .try_fold(element.size(), |bytes, &len| bytes.checked_mul(len.max(1)));
        if bytes.is_none_or(|bytes| isize::try_from(bytes).is_err()) {
            let got = format!("{:?} of {element}", dense.shape());
            return Err(Error::shape(
                "zeros_pitched",
                "shape",
                got,
                "below 2^63 bytes, once padded",
            ));
        }
        padded[inner - 1] *= pitch;
        let mut tensor = Self::zeros(stream, "zeros_pitched", element, &padded)?;
        let outer = tensor.layout.strides()[..inner - 1].iter().copied().chain([pitch as isize]);
        let strides = outer.chain(dense.strides()[inner..].iter().copied());
        tensor.layout = RawLayout::from_axes(dense.shape().iter().copied().zip(strides));
        Ok(tensor)
    }

    /// As [`uninitialized`](Self::uninitialized), with the type and shape of a view.
    pub fn shaped_like(
        stream: &Stream,
        operation: &'static str,
        view: &RawView<'_>,
    ) -> Result<Self> {
        Self::uninitialized(stream, operation, view.element, view.layout.shape())
    }

    /// Uninitialised bytes, for an operation's own use.
    pub fn scratch(stream: &Stream, bytes: usize) -> Result<Self> {
        Ok(Self::new(stream.allocate(bytes)?, ElementType::U8, RawLayout::from_axes([(bytes, 1)])))
    }

    pub fn device(&self) -> &Device {
        self.allocation.device()
    }

    pub fn span(&mut self) -> RawSpan<'_> {
        RawSpan::new(self.view())
    }

    pub fn view(&self) -> RawView<'_> {
        let address = self.allocation.pointer::<u8>().address() + self.offset;
        RawView {
            allocation: &self.allocation,
            address,
            element: self.element,
            layout: self.layout,
        }
    }
}

impl<T: Element> Tensor<T> {
    /// See [`RawTensor::uninitialized`].
    pub(crate) fn uninitialized(
        stream: &Stream,
        operation: &'static str,
        shape: &[usize],
    ) -> Result<Self> {
        RawTensor::uninitialized(stream, operation, T::TYPE, shape).map(Self::from_raw)
    }
}

impl DynTensor {
    /// For a typed method, whose erased twin has made a tensor of type `T`.
    pub(crate) fn assume_typed<T: Element>(self) -> Tensor<T> {
        Tensor::from_raw(self.raw)
    }
}

fronts!(Tensor, DynTensor: RawTensor);

macro_rules! owner {
    ([$($generics:tt)*] $owner:ty, $view:ty, $span:ty) => {
        impl<$($generics)*> $owner {
            /// Borrows it for reading.
            pub fn view(&self) -> $view {
                <$view>::from_raw(self.raw.view())
            }

            /// Borrows it for writing.
            pub fn span(&mut self) -> $span {
                <$span>::from_raw(self.raw.span())
            }

            /// Discards the contents, and becomes a dense tensor of zeros of this shape.
            ///
            /// # Errors
            /// As [`Stream::zeros`], and [`WrongDevice`](Error::WrongDevice). The tensor is then as
            /// it was.
            pub fn resize(&mut self, stream: &Stream, shape: impl AsRef<[usize]>) -> Result<()> {
                stream.check_device("resize", "self", self.device())?;
                stream.check_running("resize")?;
                self.raw = RawTensor::zeros(stream, "resize", self.raw.element, shape.as_ref())?;
                Ok(())
            }

            /// Resizes to the shape of another tensor, span or view.
            ///
            /// # Errors
            /// As [`resize`](Self::resize).
            pub fn resize_as(&mut self, stream: &Stream, other: &Layout) -> Result<()> {
                self.resize(stream, other.shape())
            }

            /// Frees the memory, after the work that uses it, and leaves shape `[0]`.
            pub fn clear(&mut self) {
                let (element, layout) = (self.raw.element, RawLayout::from_axes([(0, 1)]));
                self.raw = RawTensor::new(Allocation::empty(self.device()), element, layout);
            }
        }
    };
}
owner!([T: Element] Tensor<T>, TensorView<'_, T>, TensorSpan<'_, T>);
owner!([] DynTensor, DynView<'_>, DynSpan<'_>);

lends!([] Tensor, DynTensor => view: TensorView, DynView);
lends!([mut] Tensor, DynTensor => view: TensorView, DynView);
lends!([mut] Tensor, DynTensor => span: TensorSpan, DynSpan);

impl Stream {
    /// A new dense tensor of zeros.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the rank is above 8 or the size overflows;
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn zeros<T: Element>(&self, shape: impl AsRef<[usize]>) -> Result<Tensor<T>> {
        RawTensor::zeros(self, "zeros", T::TYPE, shape.as_ref()).map(Tensor::from_raw)
    }

    /// As [`zeros`](Self::zeros), of a type that is known at run time.
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros).
    pub fn zeros_dyn(&self, shape: impl AsRef<[usize]>, element: ElementType) -> Result<DynTensor> {
        RawTensor::zeros(self, "zeros", element, shape.as_ref()).map(DynTensor::from_raw)
    }

    /// As [`zeros_dyn`](Self::zeros_dyn), less the fill: for an output that is about to be written.
    ///
    /// # Safety
    /// No element is read, or downloaded, before it is written.
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros).
    pub unsafe fn uninitialized_dyn(
        &self,
        shape: impl AsRef<[usize]>,
        element: ElementType,
    ) -> Result<DynTensor> {
        RawTensor::uninitialized(self, "uninitialized", element, shape.as_ref())
            .map(DynTensor::from_raw)
    }

    /// A new tensor of zeros whose rows each start at a multiple of 128 bytes. `row_axis` counts
    /// the rows, and the axes after it make up one: it is `-2` for `[.., H, W]`, and `-3` for
    /// `[.., H, W, C]`.
    ///
    /// ```
    /// # let stream = selvedge::Device::emulated().stream()?;
    /// let image = stream.zeros_pitched::<u8>([4, 50, 3], -3)?;
    /// assert_eq!(image.strides(), [256, 3, 1]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`zeros`](Self::zeros), and [`Axis`](crate::Error::Axis) if there is no such axis.
    pub fn zeros_pitched<T: Element>(
        &self,
        shape: impl AsRef<[usize]>,
        row_axis: isize,
    ) -> Result<Tensor<T>> {
        RawTensor::zeros_pitched(self, T::TYPE, shape.as_ref(), row_axis).map(Tensor::from_raw)
    }

    /// As [`zeros_pitched`](Self::zeros_pitched), of a type that is known at run time.
    ///
    /// # Errors
    /// As [`zeros_pitched`](Self::zeros_pitched).
    pub fn zeros_pitched_dyn(
        &self,
        shape: impl AsRef<[usize]>,
        row_axis: isize,
        element: ElementType,
    ) -> Result<DynTensor> {
        RawTensor::zeros_pitched(self, element, shape.as_ref(), row_axis).map(DynTensor::from_raw)
    }
}
