//! A result in our own memory, for libraries whose allocator we cannot use.

use crate::{devices::consumer_queue, element, error::Result};
use dlpark::{
    DlpackFlags, Managed, ManagedTensorBase,
    ffi::{DLDevice, DLDeviceType},
    metadata::Dynamic,
    python::{CudaStreamRequest, ExportRequest},
};
use pyo3::{exceptions::PyBufferError, prelude::*, types::PyTuple};
use selvedge::{DynTensor, Event};
use std::{ptr, sync::Arc};

/// A result on the GPU, which any library's `from_dlpack` takes with no copy.
///
/// It is returned for an input that speaks DLPack, but whose library selvedge cannot make arrays of.
#[pyclass(frozen, module = "selvedge")]
pub struct Array {
    tensor: Arc<DynTensor>,
    ordinal: usize,
    /// After the work that wrote it.
    written: Arc<Event>,
    /// Whether the streams that its consumer names live as long as the process.
    has_lasting_consumer: bool,
}

impl Array {
    pub fn new(tensor: DynTensor, ordinal: usize, written: Event) -> Self {
        Self {
            tensor: Arc::new(tensor),
            ordinal,
            written: Arc::new(written),
            has_lasting_consumer: false,
        }
    }

    fn device(&self) -> DLDevice {
        DLDevice::cuda(self.ordinal as i32)
    }

    fn managed<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let tensor = &self.tensor;
        let layout = Dynamic::new(tensor.shape(), tensor.strides());
        let managed = layout.initialize_as::<M>(tensor.clone());
        let mut managed = managed.map_err(|error| PyBufferError::new_err(error.to_string()))?;
        managed.set_data(ptr::without_provenance_mut(tensor.device_pointer() as usize));
        managed.set_dtype(element::to_dlpack(tensor.element_type())).set_device(self.device());
        // SAFETY: every field is the tensor's, and the context keeps that alive.
        Ok(unsafe { managed.finish() })
    }
}

#[pymethods]
impl Array {
    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.tensor.shape())
    }

    /// The name of the element type, such as "float32".
    #[getter]
    fn dtype(&self) -> &'static str {
        element::name(self.tensor.element_type())
    }

    fn _for_lasting_consumer(&self) -> Self {
        let (tensor, written) = (self.tensor.clone(), self.written.clone());
        Self { tensor, written, has_lasting_consumer: true, ..*self }
    }

    fn __dlpack_device__(&self) -> (u32, usize) {
        (DLDeviceType::CUDA.0, self.ordinal)
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__(
        &self,
        py: Python<'_>,
        stream: Option<&Bound<'_, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> Result<Py<PyAny>> {
        let request = ExportRequest::parse(stream, max_version, dl_device, copy)?;
        let raw = match request.cuda_stream()? {
            CudaStreamRequest::NoSync => None,
            CudaStreamRequest::Pointer(raw) => Some(raw),
            // The per-thread stream follows the legacy one.
            _ => Some(0),
        };
        match raw {
            None => {}
            Some(raw) if raw == 0 || self.has_lasting_consumer => {
                let consumer = consumer_queue(py, self.ordinal, raw)?;
                py.detach(|| consumer.stream.wait(&self.written))?;
            }
            // We could not tell when it is destroyed, so the host waits in its place.
            Some(_) => py.detach(|| self.written.synchronize())?,
        }
        let (device, flags) = (self.device(), DlpackFlags::empty());
        Ok(request.export_zero_copy(py, device, flags, || self.managed(), || self.managed())?)
    }

    fn __repr__(&self) -> String {
        let (shape, dtype) = (self.tensor.shape(), self.dtype());
        format!("<selvedge.Array of {dtype} {shape:?} on cuda:{}>", self.ordinal)
    }
}
