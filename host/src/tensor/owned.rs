//! The owner of device memory.

use super::{Layout, RawLayout, RawSpan, RawView, TensorSpan, TensorView};
use crate::{Device, Element, ElementType, Error, Result, Stream, runtime::Allocation};
use std::{fmt, marker::PhantomData, ops::Deref, sync::Arc};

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

/// A tensor without its element type.
pub(crate) struct RawTensor {
    allocation: Arc<Allocation>,
    element: ElementType,
    pub layout: RawLayout,
}

impl RawTensor {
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
        Ok(Self { allocation: stream.allocate(bytes)?, element, layout })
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
        let allocation = stream.allocate(bytes)?;
        Ok(Self {
            allocation,
            element: ElementType::U8,
            layout: RawLayout::from_axes([(bytes, 1)]),
        })
    }

    pub fn span(&mut self) -> RawSpan<'_> {
        RawSpan::new(self.view())
    }

    pub fn view(&self) -> RawView<'_> {
        let address = self.allocation.pointer::<u8>().address();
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
        Ok(Self {
            raw: RawTensor::uninitialized(stream, operation, T::TYPE, shape)?,
            element: PhantomData,
        })
    }

    /// See [`Stream::zeros`].
    pub(crate) fn zeros(stream: &Stream, operation: &'static str, shape: &[usize]) -> Result<Self> {
        let mut tensor = Self::uninitialized(stream, operation, shape)?;
        let bytes = tensor.len() * size_of::<T>();
        // SAFETY: the tensor is dense, this large, and not yet shared.
        unsafe { stream.set_bytes(tensor.raw.span().written(), 0, bytes)? };
        Ok(tensor)
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        self.raw.allocation.device()
    }

    /// Borrows it for reading.
    pub fn view(&self) -> TensorView<'_, T> {
        TensorView::from_raw(self.raw.view())
    }

    /// Borrows it for writing.
    pub fn span(&mut self) -> TensorSpan<'_, T> {
        TensorSpan::from_raw(self.raw.span())
    }

    /// Discards the contents, and becomes a dense tensor of zeros of this shape.
    ///
    /// # Errors
    /// As [`Stream::zeros`], and [`WrongDevice`](crate::Error::WrongDevice). The tensor is then as
    /// it was.
    pub fn resize(&mut self, stream: &Stream, shape: impl AsRef<[usize]>) -> Result<()> {
        stream.check_device("resize", "self", self.device())?;
        stream.check_running("resize")?;
        *self = Self::zeros(stream, "resize", shape.as_ref())?;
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
        self.raw.allocation = Allocation::empty(self.device());
        self.raw.layout = RawLayout::from_axes([(0, 1)]);
    }
}

impl Stream {
    /// A new dense tensor of zeros.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the rank is above 8 or the size overflows;
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn zeros<T: Element>(&self, shape: impl AsRef<[usize]>) -> Result<Tensor<T>> {
        Tensor::zeros(self, "zeros", shape.as_ref())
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
        let dense = RawLayout::contiguous("zeros_pitched", shape.as_ref())?;
        let inner = dense.resolve_axis("zeros_pitched", row_axis)? + 1;
        let mut padded = dense.shape()[..inner].to_vec();
        let row: usize = dense.shape()[inner..].iter().product();
        // Rows are folded into one axis for the allocation, so that the rank cannot pass the limit.
        let pitch = row.next_multiple_of(PITCH_BYTES / size_of::<T>());
        let bytes = padded
            .iter()
            .chain([&pitch])
            .try_fold(size_of::<T>(), |bytes, &len| bytes.checked_mul(len.max(1)));
        if bytes.is_none_or(|bytes| isize::try_from(bytes).is_err()) {
            let got = format!("{:?} of {}", dense.shape(), T::TYPE);
            return Err(Error::shape(
                "zeros_pitched",
                "shape",
                got,
                "below 2^63 bytes, once padded",
            ));
        }
        padded[inner - 1] *= pitch;
        let mut tensor = Tensor::zeros(self, "zeros_pitched", &padded)?;
        let outer = tensor.strides()[..inner - 1].iter().copied().chain([pitch as isize]);
        let strides = outer.chain(dense.strides()[inner..].iter().copied());
        tensor.raw.layout = RawLayout::from_axes(dense.shape().iter().copied().zip(strides));
        Ok(tensor)
    }
}

impl<'a, T: Element> From<&'a Tensor<T>> for TensorView<'a, T> {
    fn from(tensor: &'a Tensor<T>) -> Self {
        tensor.view()
    }
}

impl<'a, T: Element> From<&'a mut Tensor<T>> for TensorView<'a, T> {
    fn from(tensor: &'a mut Tensor<T>) -> Self {
        tensor.view()
    }
}

impl<'a, T: Element> From<&'a mut Tensor<T>> for TensorSpan<'a, T> {
    fn from(tensor: &'a mut Tensor<T>) -> Self {
        tensor.span()
    }
}

impl<T: Element> Deref for Tensor<T> {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        self.raw.layout.queries()
    }
}

impl<T: Element> fmt::Debug for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor<{}>({:?})", T::TYPE, self.raw.layout)
    }
}
