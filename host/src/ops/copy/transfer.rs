//! Copies between host and device.

use crate::{
    DynSpan, DynTensor, DynView, Element, ElementType, Error, Result, Stream, Tensor, TensorSpan,
    TensorView, profiler,
    tensor::{RawLayout, RawSpan, RawTensor, RawView},
};

impl Stream {
    /// A new dense tensor that holds `data`, in row-major order. It waits for the stream.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the shape is invalid or does not hold `data.len()` elements;
    /// [`OutOfMemory`](Error::OutOfMemory).
    pub fn upload<T: Element>(&self, data: &[T], shape: impl AsRef<[usize]>) -> Result<Tensor<T>> {
        let tensor =
            self.upload_new(bytemuck::cast_slice(data), Unit::Elements, shape.as_ref(), T::TYPE)?;
        Ok(tensor.assume_typed())
    }

    /// As [`upload`](Self::upload), for a type that is known at run time. `data` holds the bytes of
    /// the elements, little-endian, at any alignment.
    ///
    /// # Errors
    /// As [`upload`](Self::upload).
    pub fn upload_dyn(
        &self,
        data: &[u8],
        shape: impl AsRef<[usize]>,
        element: ElementType,
    ) -> Result<DynTensor> {
        self.upload_new(data, Unit::Bytes, shape.as_ref(), element)
    }

    /// Writes `data`, in row-major order, to a span with any strides. It waits for the stream.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the span does not hold `data.len()` elements;
    /// [`WrongDevice`](Error::WrongDevice); [`OutOfMemory`](Error::OutOfMemory) if it is not
    /// contiguous and the device has no room for a dense copy.
    pub fn upload_into<'a, T: Element>(
        &self,
        data: &[T],
        to: impl Into<TensorSpan<'a, T>>,
    ) -> Result<()> {
        self.upload_checked(bytemuck::cast_slice(data), Unit::Elements, to.into().raw)
    }

    /// As [`upload_into`](Self::upload_into), for a type that is known at run time. `data` holds
    /// the bytes of the elements, little-endian.
    ///
    /// # Errors
    /// As [`upload_into`](Self::upload_into).
    pub fn upload_into_dyn<'a>(&self, data: &[u8], to: impl Into<DynSpan<'a>>) -> Result<()> {
        self.upload_checked(data, Unit::Bytes, to.into().raw)
    }

    /// The elements of a view with any strides, in row-major order. It waits for the stream.
    ///
    /// # Errors
    /// [`Index`](Error::Index) as [`synchronize`](Self::synchronize) gives it, and for a view that
    /// rests on a bad index, until that is overwritten or [cleared](Self::clear_fault);
    /// [`WrongDevice`](Error::WrongDevice); [`OutOfMemory`](Error::OutOfMemory) if the host has no
    /// room for them, or the device none for a dense copy; [`Shape`](Error::Shape) if a broadcast
    /// view stands for 2^63 bytes or more.
    pub fn download<'a, T: Element>(&self, from: impl Into<TensorView<'a, T>>) -> Result<Vec<T>> {
        let from = from.into();
        self.check_device("download", "from", from.device())?;
        let mut data = host_vec("download", from.shape())?;
        self.download_raw(from.raw, bytemuck::cast_slice_mut(&mut data))?;
        Ok(data)
    }

    /// As [`download`](Self::download), for a type that is known at run time. It gives the bytes of
    /// the elements, little-endian.
    ///
    /// # Errors
    /// As [`download`](Self::download).
    pub fn download_dyn<'a>(&self, from: impl Into<DynView<'a>>) -> Result<Vec<u8>> {
        let from = from.into().raw;
        self.check_device("download", "from", from.device())?;
        let mut data = host_vec("download", &[from.layout.dense_bytes("download", from.element)?])?;
        self.download_raw(from, &mut data)?;
        Ok(data)
    }

    /// As [`download`](Self::download), into memory that the caller already has.
    ///
    /// # Errors
    /// As [`download`](Self::download), and [`Shape`](Error::Shape) if the view does not hold
    /// `data.len()` elements. After [`Index`](Error::Index), `data` may have changed.
    pub fn download_into<'a, T: Element>(
        &self,
        from: impl Into<TensorView<'a, T>>,
        data: &mut [T],
    ) -> Result<()> {
        self.download_checked(from.into().raw, bytemuck::cast_slice_mut(data), Unit::Elements)
    }

    /// As [`download_into`](Self::download_into), for a type that is known at run time. `data`
    /// takes the bytes of the elements, little-endian.
    ///
    /// # Errors
    /// As [`download_into`](Self::download_into).
    pub fn download_into_dyn<'a>(
        &self,
        from: impl Into<DynView<'a>>,
        data: &mut [u8],
    ) -> Result<()> {
        self.download_checked(from.into().raw, data, Unit::Bytes)
    }

    fn upload_new(
        &self,
        data: &[u8],
        unit: Unit,
        shape: &[usize],
        element: ElementType,
    ) -> Result<DynTensor> {
        unit.check_size("upload", data.len(), &RawLayout::contiguous("upload", shape)?, element)?;
        let mut tensor = RawTensor::uninitialized(self, "upload", element, shape)?;
        self.upload_raw(data, tensor.span())?;
        Ok(DynTensor::from_raw(tensor))
    }

    fn upload_checked(&self, data: &[u8], unit: Unit, to: RawSpan<'_>) -> Result<()> {
        self.check_device("upload_into", "to", to.device())?;
        unit.check_size("upload_into", data.len(), &to.layout, to.element)?;
        self.upload_raw(data, to)
    }

    fn download_checked(&self, from: RawView<'_>, data: &mut [u8], unit: Unit) -> Result<()> {
        self.check_device("download_into", "from", from.device())?;
        unit.check_size("download_into", data.len(), &from.layout, from.element)?;
        self.download_raw(from, data)
    }

    /// `data` is as large as the elements of `to`.
    fn upload_raw(&self, data: &[u8], to: RawSpan<'_>) -> Result<()> {
        let _range = profiler::range("upload");
        if to.layout.is_contiguous() {
            // SAFETY: it is dense, as large as the data, and borrowed exclusively.
            let outcome = unsafe { self.upload_bytes(data, to.written()) };
            self.release_owners();
            return outcome;
        }
        let mut dense = RawTensor::shaped_like(self, "upload_into", &to)?;
        self.upload_raw(data, dense.span())?;
        self.copy_raw(dense.view(), to)
    }

    /// `data` is as large as the elements of `from`.
    fn download_raw(&self, from: RawView<'_>, data: &mut [u8]) -> Result<()> {
        let _range = profiler::range("download");
        if from.layout.is_contiguous() {
            // SAFETY: it is dense, and as large as the data.
            let outcome = unsafe { self.download_bytes(from.read(), data) };
            self.release_owners();
            return outcome;
        }
        self.download_raw(self.contiguous_raw("download", from)?.view(), data)
    }
}

/// Zeros on the host. A broadcast view can ask for any amount, so failure must not abort.
pub(crate) fn host_vec<T: Element>(operation: &'static str, shape: &[usize]) -> Result<Vec<T>> {
    let layout = RawLayout::contiguous(operation, shape)?;
    let bytes = layout.dense_bytes(operation, T::TYPE)?;
    bytemuck::try_zeroed_vec(layout.len()).map_err(|()| Error::out_of_memory_in("the host", bytes))
}

/// What the caller counts host data in, and so what an error does.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Elements,
    Bytes,
}

impl Unit {
    /// Refuses host data of any size but that of the elements.
    pub fn check_size(
        self,
        operation: &'static str,
        bytes: usize,
        layout: &RawLayout,
        element: ElementType,
    ) -> Result<()> {
        // A broadcast view can stand for more bytes than a `usize` counts.
        let (shape, needed) = (layout.shape(), layout.len() as u128 * element.size() as u128);
        if bytes as u128 == needed {
            return Ok(());
        }
        let (got, needs) = match self {
            Self::Elements => (
                format!("{} elements", bytes / element.size()),
                format!("{}, for shape {shape:?}", layout.len()),
            ),
            Self::Bytes => {
                (format!("{bytes} bytes"), format!("{needed}, for shape {shape:?} of {element}"))
            }
        };
        Err(Error::shape(operation, "data", got, needs))
    }
}
