//! Asks another library, by DLPack, where an array is and then for its memory.

use crate::{
    array::Imported,
    error::{Named, Result},
    framework::Framework,
};
use dlpark::{
    TensorRef,
    ffi::{DLDevice, DLDeviceType},
    python::{
        DlpackStream, ImportRequest, StreamArg,
        consumer::{exchange::ExchangeApi, stream},
    },
};
use pyo3::{exceptions::PyTypeError, prelude::*, types::IntoPyDict};
use selvedge::Stream;
use std::{ffi::c_void, fmt, ptr};

/// Where an array's memory is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Host,
    Gpu(usize),
}

/// An array that has said where it is, and has not yet been asked for its memory.
pub struct Located<'py> {
    pub named: Named,
    pub place: Place,
    pub framework: Framework<'py>,
    pub object: Bound<'py, PyAny>,
    source: Source<'py>,
}

enum Source<'py> {
    Request(ImportRequest<'py>),
    Borrowed(Imported),
}

impl<'py> Located<'py> {
    /// One of the caller's arrays. PyTorch has seen to all that `accept` does, if it `is_operand`.
    pub fn argument(
        named: Named,
        array: &Bound<'py, PyAny>,
        is_output: bool,
        is_operand: bool,
    ) -> Result<Self> {
        let framework = Framework::of(array)?;
        // SAFETY: an operator has only PyTorch's tensors, which its caller keeps for the current stream.
        if is_operand && let Some(borrowed) = unsafe { Self::borrowed(named, &framework, array)? } {
            return Ok(borrowed);
        }
        let object = framework.accept(array, is_output);
        Self::new(named, framework, object.map_err(|error| named.explain(array.py(), error))?)
    }

    pub fn new(named: Named, framework: Framework<'py>, object: Bound<'py, PyAny>) -> Result<Self> {
        let explain = |error| named.explain(object.py(), error);
        let request = ImportRequest::new(object.as_borrowed()).map_err(explain)?;
        let device = request.device().map_err(explain)?;
        let place = match device.device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => Place::Host,
            DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => Place::Gpu(device.device_id as usize),
            DLDeviceType(kind) => {
                let got = format!("on a device of DLPack's type {kind}");
                return Err(named.value_error(got, "on the host or on an NVIDIA GPU"));
            }
        };
        Ok(Self { named, place, framework, object, source: Source::Request(request) })
    }

    /// The quickest way, which asks for no ownership and no order. `None` unless the array is on a GPU,
    /// and its library has DLPack's C exchange.
    ///
    /// # Safety
    /// The work goes on the library's current stream, and the library keeps the memory for that.
    pub unsafe fn borrowed(
        named: Named,
        framework: &Framework<'py>,
        object: &Bound<'py, PyAny>,
    ) -> Result<Option<Self>> {
        let (py, array) = (object.py(), object.as_borrowed());
        let Some(exchange) = ExchangeApi::from_object(array)? else { return Ok(None) };
        let found = exchange.with_tensor_view_no_sync(array, |tensor, _| {
            let ordinal = (tensor.device.device_type == DLDeviceType::CUDA)
                .then_some(tensor.device.device_id)?;
            // SAFETY: the library has just described the tensor, and that lasts for this closure.
            Some((ordinal, Imported::borrowed(py, named, unsafe { TensorRef::from_raw(tensor) })))
        });
        let Some((ordinal, imported)) = found.map_err(|error| named.explain(py, error))? else {
            return Ok(None);
        };
        let (place, source) = (Place::Gpu(ordinal as usize), Source::Borrowed(imported?));
        Ok(Some(Self {
            named,
            place,
            framework: framework.clone(),
            object: object.clone(),
            source,
        }))
    }

    /// The producer orders `consumer` after its own work. An array on the host needs none.
    pub fn import(self, consumer: Option<&Stream>) -> Result<Imported> {
        let (named, object, request) = match self.source {
            Source::Request(request) => (self.named, self.object, request),
            Source::Borrowed(imported) => return Ok(imported),
        };
        let (py, consumer) = (object.py(), consumer.map(|own| Consumer(own.as_raw().addr())));
        let owner = request.import(consumer.as_ref().map(|own| own as _), None).or_else(|error| {
            if !error.is_instance_of::<PyTypeError>(py) {
                return Err(error);
            }
            // The protocol's way to meet a producer from before `max_version`.
            let stream = consumer.map(|Consumer(raw)| ("stream", raw.max(1)));
            let capsule = object.call_method("__dlpack__", (), Some(&stream.into_py_dict(py)?))?;
            dlpark::python::from_dlpack(capsule.as_borrowed(), None, None)
        });
        let owner = owner.map_err(|error| named.explain(py, error))?;
        Imported::owned(py, named, owner)
    }
}

/// The `CUstream` that will use an array.
#[derive(Clone, Copy)]
struct Consumer(usize);

// SAFETY: it is the handle of a `Stream` that is borrowed for the import.
unsafe impl DlpackStream for Consumer {
    fn as_python_arg(&self, _: Python<'_>, _: DLDevice) -> PyResult<StreamArg> {
        Ok(stream::cuda(ptr::without_provenance_mut(self.0)))
    }

    /// The quick way serves only if there is nothing to wait for. 0 and 1 are both the legacy stream.
    unsafe fn wait_for_producer(&self, _: DLDevice, producer: *mut c_void) -> PyResult<bool> {
        Ok(producer.addr().max(1) == self.0.max(1))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("on the host"),
            Self::Gpu(ordinal) => write!(f, "on the device cuda:{ordinal}"),
        }
    }
}
