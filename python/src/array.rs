//! Another library's array, imported by DLPack.

use crate::{
    element,
    error::{Named, Result},
    framework::Framework,
};
use dlpark::{
    DlpackFlags,
    ffi::{DLDevice, DLDeviceType},
    python::{DlpackStream, ImportRequest, ImportedDlpack, StreamArg, consumer::stream},
};
use pyo3::{
    exceptions::{PyBufferError, PyTypeError},
    prelude::*,
    types::IntoPyDict,
};
use selvedge::{Device, DynForeignTensor, ElementType, HostSpan, HostView, Stream};
use std::{ffi::c_void, fmt, ops::Range, ptr};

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
    request: ImportRequest<'py>,
}

/// An array's memory, which stays allocated for as long as `owner` lives.
pub struct Imported {
    pub named: Named,
    pub shape: Vec<usize>,
    pub element: ElementType,
    strides: Vec<isize>,
    address: usize,
    is_read_only: bool,
    owner: Option<ImportedDlpack>,
}

impl<'py> Located<'py> {
    /// One of the caller's arrays.
    pub fn argument(named: Named, array: &Bound<'py, PyAny>, is_output: bool) -> Result<Self> {
        let framework = Framework::of(array)?;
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
        Ok(Self { named, place, framework, object, request })
    }

    /// The producer orders `consumer` after its own work. An array on the host needs none.
    pub fn import(self, consumer: Option<&Stream>) -> Result<Imported> {
        let Self { named, object, request, .. } = self;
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
        Imported::new(py, named, owner.map_err(|error| named.explain(py, error))?)
    }
}

impl Imported {
    fn new(py: Python<'_>, named: Named, owner: ImportedDlpack) -> Result<Self> {
        let invalid = |error: dlpark::tensor::Error| {
            named.explain(py, PyBufferError::new_err(error.to_string()))
        };
        let tensor = owner.validate().map_err(invalid)?;
        let strides = tensor.strides_or_compact().map_err(invalid)?;
        if tensor.data_ptr().is_null() && tensor.num_elements() > 0 {
            return Err(named.value_error("without memory", "an array that holds its elements"));
        }
        let element = element::from_dlpack(named, tensor.dtype())?;
        let size = element.size() as i64;
        Ok(Self {
            named,
            shape: tensor.shape().iter().map(|&len| len as usize).collect(),
            element,
            // CuPy divides a negative stride in bytes as if it were unsigned. This undoes that.
            strides: strides
                .iter()
                .map(|&step| step.wrapping_mul(size) as isize / size as isize)
                .collect(),
            address: tensor
                .data_ptr()
                .expose_provenance()
                .wrapping_add(tensor.byte_offset() as usize),
            // A write to a copy would be lost.
            is_read_only: owner.flags().intersects(DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED),
            owner: Some(owner),
        })
    }

    pub fn bytes(&self) -> usize {
        element::bytes(self.element, &self.shape)
    }

    /// Whether the two might share an element.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (own, other) = (self.extent(), other.extent());
        own.start.max(other.start) < own.end.min(other.end)
    }

    fn extent(&self) -> Range<i128> {
        let (first, size) = (self.address as i128, self.element.size() as i128);
        let mut extent = first..first + size;
        for (&len, &stride) in self.shape.iter().zip(&self.strides) {
            let Some(steps) = len.checked_sub(1) else { return 0..0 };
            let end = if stride < 0 { &mut extent.start } else { &mut extent.end };
            *end = end.saturating_add((steps as i128 * stride as i128).saturating_mul(size));
        }
        extent
    }

    /// Refuses what cannot be an output, wherever it is.
    pub fn check_writable(&mut self) -> Result<()> {
        if self.is_read_only {
            return Err(self.named.value_error("read-only", "writable"));
        }
        // SAFETY: the span is only a check of the layout, and is never used.
        match unsafe { self.host_span() } {
            Err(selvedge::Error::Shape { argument: "self", got, needs, .. }) => {
                Err(self.named.value_error(got, needs))
            }
            outcome => Ok(outcome.map(drop)?),
        }
    }

    /// Refuses an address that a kernel cannot load from.
    pub fn check_aligned(&self) -> Result<()> {
        let size = self.element.size();
        if self.bytes() > 0 && !self.address.is_multiple_of(size) {
            let got = format!("misaligned, at {:#x}", self.address);
            return Err(self.named.value_error(got, format!("at a multiple of {size} bytes")));
        }
        Ok(())
    }

    /// With each axis that it is broadcast along cut to one element, and the shape that this leaves.
    ///
    /// # Safety
    /// It is on the host.
    pub unsafe fn distinct_host_view(&self) -> selvedge::Result<(HostView<'_>, Vec<usize>)> {
        let axes = self.shape.iter().zip(&self.strides);
        let shape = Vec::from_iter(
            axes.map(|(&len, &step)| if step == 0 && self.bytes() > 0 { len.min(1) } else { len }),
        );
        // SAFETY: the caller's promise, and the owner keeps the memory. That no other thread writes it
        // is up to the Python program, as it is for NumPy's own loops.
        let view = unsafe {
            HostView::from_raw_parts(self.pointer(), &shape, &self.strides, self.element)
        };
        Ok((view?, shape))
    }

    /// # Safety
    /// It is on the host.
    pub unsafe fn host_view(&self) -> selvedge::Result<HostView<'_>> {
        // SAFETY: as for `distinct_host_view`.
        unsafe {
            HostView::from_raw_parts(self.pointer(), &self.shape, &self.strides, self.element)
        }
    }

    /// # Safety
    /// It is on the host and writable, and no view of the same memory is used while the span is.
    pub unsafe fn host_span(&mut self) -> selvedge::Result<HostSpan<'_>> {
        // SAFETY: the caller's promise, and as for `distinct_host_view`.
        unsafe {
            HostSpan::from_raw_parts(self.pointer(), &self.shape, &self.strides, self.element)
        }
    }

    fn pointer(&self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.address)
    }

    /// With `is_held`, the tensor takes the owner, and keeps it until its work has finished.
    ///
    /// # Safety
    /// It is on this device, and was imported for the stream that is to use it. Unless it is held,
    /// its framework keeps the memory for that stream. It is no input and output of one operation.
    pub unsafe fn tensor(
        &mut self,
        device: &Device,
        is_held: bool,
    ) -> selvedge::Result<DynForeignTensor> {
        let Self { address, ref shape, ref strides, element, .. } = *self;
        // SAFETY: the caller's promise. CUDA's allocators pad to far more than 16 bytes.
        let tensor =
            unsafe { DynForeignTensor::new(device, address as u64, shape, strides, element)? };
        Ok(match self.owner.take_if(|_| is_held) {
            Some(owner) => tensor.with_owner(owner),
            None => tensor,
        })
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
