//! Another library's memory, as a view of the host's or a tensor on the GPU.

use crate::{
    element,
    error::{Named, Result},
};
use dlpark::{DlpackFlags, TensorRef, python::ImportedDlpack};
use pyo3::{exceptions::PyBufferError, prelude::*};
use selvedge::{Device, DynForeignTensor, ElementType, HostSpan, HostView};
use std::{ops::Range, ptr};

/// An array's memory, which stays allocated for as long as `owner` lives. With none, it is borrowed.
pub struct Imported {
    pub named: Named,
    pub shape: Vec<usize>,
    pub element: ElementType,
    strides: Vec<isize>,
    address: usize,
    is_read_only: bool,
    owner: Option<ImportedDlpack>,
}

impl Imported {
    pub fn owned(py: Python<'_>, named: Named, owner: ImportedDlpack) -> Result<Self> {
        let imported = Self::borrowed(py, named, owner.validate())?;
        // A write to a copy would be lost.
        let is_read_only =
            owner.flags().intersects(DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED);
        Ok(Self { is_read_only, owner: Some(owner), ..imported })
    }

    pub fn borrowed(
        py: Python<'_>,
        named: Named,
        tensor: std::result::Result<TensorRef<'_>, dlpark::tensor::Error>,
    ) -> Result<Self> {
        let invalid = |error: dlpark::tensor::Error| {
            named.explain(py, PyBufferError::new_err(error.to_string()))
        };
        let tensor = tensor.map_err(invalid)?;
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
            is_read_only: false,
            owner: None,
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
