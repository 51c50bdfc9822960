//! Copies between host and device.

use super::{Layout, Tensor, TensorView};
use crate::{Element, Error, Result, Stream, runtime::Usage};

impl Stream {
    /// A new dense tensor that holds `data`, in row-major order. It waits for the stream.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the shape is invalid or does not hold `data.len()` elements;
    /// [`OutOfMemory`](Error::OutOfMemory).
    pub fn upload<T: Element>(&self, data: &[T], shape: impl AsRef<[usize]>) -> Result<Tensor<T>> {
        let shape = shape.as_ref();
        let len = Layout::contiguous("upload", shape)?.len();
        if data.len() != len {
            return Err(Error::shape(
                "upload",
                "data",
                format!("{} elements", data.len()),
                format!("{len}, for shape {shape:?}"),
            ));
        }
        let tensor = Tensor::uninitialized(self, "upload", shape)?;
        // SAFETY: the tensor is dense, as large as the data, and not yet shared.
        unsafe {
            self.upload_bytes(bytemuck::cast_slice(data), tensor.raw.view().access(Usage::Write))?
        };
        Ok(tensor)
    }

    /// The elements in row-major order. It waits for the stream.
    ///
    /// # Errors
    /// [`WrongDevice`](Error::WrongDevice); [`Argument`](Error::Argument) if it is not contiguous.
    pub fn download<'a, T: Element>(&self, tensor: impl Into<TensorView<'a, T>>) -> Result<Vec<T>> {
        let view = tensor.into();
        self.check_device("download", "tensor", view.device())?;
        if !view.is_contiguous() {
            return Err(Error::argument(
                "download",
                "tensor",
                format!("of {:?}", *view),
                "contiguous",
            ));
        }
        let mut data = vec![T::default(); view.len()];
        // SAFETY: the view is dense, and as large as the vector.
        unsafe {
            self.download_bytes(view.raw.access(Usage::Read), bytemuck::cast_slice_mut(&mut data))?
        };
        Ok(data)
    }
}
