//! Copies between host and device.

use crate::{
    Element, Error, Result, Stream, Tensor, TensorSpan, TensorView,
    tensor::{RawLayout, RawSpan, RawTensor, RawView},
};

impl Stream {
    /// A new dense tensor that holds `data`, in row-major order. It waits for the stream.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the shape is invalid or does not hold `data.len()` elements;
    /// [`OutOfMemory`](Error::OutOfMemory).
    pub fn upload<T: Element>(&self, data: &[T], shape: impl AsRef<[usize]>) -> Result<Tensor<T>> {
        let shape = shape.as_ref();
        check_len("upload", data.len(), &RawLayout::contiguous("upload", shape)?)?;
        let mut tensor = Tensor::uninitialized(self, "upload", shape)?;
        self.upload_raw(bytemuck::cast_slice(data), tensor.raw.span())?;
        Ok(tensor)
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
        let to = to.into();
        self.check_device("upload_into", "to", to.device())?;
        check_len("upload_into", data.len(), &to.raw.layout)?;
        self.upload_raw(bytemuck::cast_slice(data), to.raw)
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
        let from = from.into();
        self.check_device("download_into", "from", from.device())?;
        check_len("download_into", data.len(), &from.raw.layout)?;
        self.download_raw(from.raw, bytemuck::cast_slice_mut(data))
    }

    /// `data` is as large as the elements of `to`.
    fn upload_raw(&self, data: &[u8], to: RawSpan<'_>) -> Result<()> {
        if to.layout.is_contiguous() {
            // SAFETY: it is dense, as large as the data, and borrowed exclusively.
            return unsafe { self.upload_bytes(data, to.written()) };
        }
        let mut dense = RawTensor::shaped_like(self, "upload_into", &to)?;
        self.upload_raw(data, dense.span())?;
        self.copy_raw(dense.view(), to)
    }

    /// `data` is as large as the elements of `from`.
    fn download_raw(&self, from: RawView<'_>, data: &mut [u8]) -> Result<()> {
        if from.layout.is_contiguous() {
            // SAFETY: it is dense, and as large as the data.
            return unsafe { self.download_bytes(from.read(), data) };
        }
        self.download_raw(self.contiguous_raw("download", from)?.view(), data)
    }
}

/// Zeros on the host. A broadcast view can ask for any amount, so failure must not abort.
pub(crate) fn host_vec<T: Element>(operation: &'static str, shape: &[usize]) -> Result<Vec<T>> {
    let layout = RawLayout::contiguous(operation, shape)?;
    let bytes = layout.dense_bytes(operation, T::TYPE)?;
    bytemuck::try_zeroed_vec(layout.len()).map_err(|()| Error::host_out_of_memory(bytes))
}

pub(super) fn check_len(operation: &'static str, len: usize, layout: &RawLayout) -> Result<()> {
    if len == layout.len() {
        return Ok(());
    }
    let needs = format!("{}, for shape {:?}", layout.len(), layout.shape());
    Err(Error::shape(operation, "data", format!("{len} elements"), needs))
}
