//! Copies between host and device that do not wait.

use super::transfer::Unit;
use crate::{
    DynSpan, DynView, Element, PinnedBuffer, Result, Stream, TensorSpan, TensorView, Transfer,
    profiler,
    tensor::{RawSpan, RawTensor, RawView},
};

impl Stream {
    /// Starts writing `data`, in row-major order, to a span with any strides. Later work may use
    /// the span at once.
    ///
    /// ```
    /// let device = selvedge::Device::emulated();
    /// let stream = device.stream()?;
    /// let mut tensor = stream.zeros::<u8>([3])?;
    /// let mut buffer = device.pinned::<u8>(3)?;
    /// buffer.copy_from_slice(&[1, 2, 3]);
    ///
    /// let upload = stream.upload_async(buffer, &mut tensor)?;
    /// let download = stream.download_async(tensor.view().flip(0)?, device.pinned(3)?)?;
    /// assert_eq!(*download.wait()?, [3, 2, 1]);
    /// let buffer = upload.wait()?; // Ready for the next frame.
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`upload_into`](Self::upload_into). The buffer is then freed.
    pub fn upload_async<'a, T: Element>(
        &self,
        data: PinnedBuffer<T>,
        to: impl Into<TensorSpan<'a, T>>,
    ) -> Result<Transfer<T>> {
        self.start_upload(data, Unit::Elements, to.into().raw)
    }

    /// As [`upload_async`](Self::upload_async), for a type that is known at run time. `data` holds
    /// the bytes of the elements, little-endian.
    ///
    /// # Errors
    /// As [`upload_async`](Self::upload_async).
    pub fn upload_async_dyn<'a>(
        &self,
        data: PinnedBuffer<u8>,
        to: impl Into<DynSpan<'a>>,
    ) -> Result<Transfer<u8>> {
        self.start_upload(data, Unit::Bytes, to.into().raw)
    }

    /// Starts reading a view with any strides into `data`, in row-major order. Later work may
    /// overwrite the view at once.
    ///
    /// # Errors
    /// As [`download_into`](Self::download_into), but a bad index is reported by
    /// [`Transfer::wait`]. The buffer is then freed.
    pub fn download_async<'a, T: Element>(
        &self,
        from: impl Into<TensorView<'a, T>>,
        data: PinnedBuffer<T>,
    ) -> Result<Transfer<T>> {
        self.start_download(from.into().raw, data, Unit::Elements)
    }

    /// As [`download_async`](Self::download_async), for a type that is known at run time. `data`
    /// takes the bytes of the elements, little-endian.
    ///
    /// # Errors
    /// As [`download_async`](Self::download_async).
    pub fn download_async_dyn<'a>(
        &self,
        from: impl Into<DynView<'a>>,
        data: PinnedBuffer<u8>,
    ) -> Result<Transfer<u8>> {
        self.start_download(from.into().raw, data, Unit::Bytes)
    }

    fn start_upload<T: Element>(
        &self,
        data: PinnedBuffer<T>,
        unit: Unit,
        to: RawSpan<'_>,
    ) -> Result<Transfer<T>> {
        const NAME: &str = "upload_async";
        let _range = profiler::range(NAME);
        self.check_running(NAME)?;
        self.check_device(NAME, "to", to.device())?;
        unit.check_size(NAME, size_of_val(&*data), &to.layout, to.element)?;
        if to.layout.is_contiguous() {
            // SAFETY: it is dense, as large as the data, and borrowed exclusively.
            return unsafe { self.upload_pinned(data, to.written()) };
        }
        let mut dense = RawTensor::shaped_like(self, NAME, &to)?;
        // SAFETY: it is dense, as large as the data, and not shared.
        let transfer = unsafe { self.upload_pinned(data, dense.span().written())? };
        self.copy_raw(dense.view(), to)?;
        Ok(transfer)
    }

    fn start_download<T: Element>(
        &self,
        from: RawView<'_>,
        data: PinnedBuffer<T>,
        unit: Unit,
    ) -> Result<Transfer<T>> {
        const NAME: &str = "download_async";
        let _range = profiler::range(NAME);
        self.check_running(NAME)?;
        self.check_device(NAME, "from", from.device())?;
        unit.check_size(NAME, size_of_val(&*data), &from.layout, from.element)?;
        let copy = (!from.layout.is_contiguous()).then(|| self.contiguous_raw(NAME, from));
        let copy = copy.transpose()?;
        let dense = copy.as_ref().map_or(from, RawTensor::view);
        // SAFETY: it is dense, and as large as the data.
        unsafe { self.download_pinned(dense.read(), data) }
    }
}
