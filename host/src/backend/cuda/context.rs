//! A GPU's primary context, which other libraries in the process share.

use super::{
    driver::{call, has_code},
    out_of_memory::explain,
};
use crate::{
    Error, Result,
    backend::{DeviceInfo, Multiprocessor},
};
use cust::sys::{self, CUdevice_attribute as Attribute, CUresult};
use std::{ffi::CStr, ptr};

pub(super) struct Context {
    pub device: sys::CUdevice,
    pub raw: sys::CUcontext,
}

// SAFETY: the driver lets any thread use a context, and this is only its handle.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

/// Keeps the context current on this thread, then puts back what was there.
pub(super) struct Bound {
    pushed: bool,
}

impl Context {
    pub fn retain(ordinal: usize) -> Result<(Self, DeviceInfo)> {
        let unusable = |reason: String| Error::NoDevice { ordinal, reason };
        let count = device_count().map_err(|error| unusable(error.to_string()))?;
        if ordinal >= count {
            return Err(unusable(match count {
                0 => "the driver finds no GPU".into(),
                _ => format!("the driver's GPUs are numbered 0 to {}", count - 1),
            }));
        }
        let (device, info) = describe(ordinal)?;
        if let Some(reason) = info.lacks_kernels() {
            return Err(unusable(reason));
        }
        let mut raw = ptr::null_mut();
        // SAFETY: the driver is initialised, and the out pointer is valid.
        let retained = unsafe { call!(cuDevicePrimaryCtxRetain(&mut raw, device)) };
        retained.map_err(|error| explain(&info, error, 0))?;
        Ok((Self { device, raw }, info))
    }

    /// A fractional vGPU has none, nor has a card in Windows' TCC mode.
    pub fn has_memory_pools(&self) -> Result<bool> {
        Ok(attribute(self.device, Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0)
    }

    pub fn has_virtual_memory(&self) -> Result<bool> {
        let supported = Attribute::CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED;
        Ok(attribute(self.device, supported)? != 0)
    }

    /// # Safety
    /// The stream is live. The context must be bound.
    pub unsafe fn owns(&self, stream: sys::CUstream) -> Result<bool> {
        let mut owner = ptr::null_mut();
        // SAFETY: the caller's promise, and the out pointer is valid.
        unsafe { call!(cuStreamGetCtx(stream, &mut owner))? };
        Ok(owner == self.raw)
    }

    pub fn bind(&self) -> Result<Bound> {
        let mut current = ptr::null_mut();
        // SAFETY: the out pointer is valid, and the context is retained while `self` lives.
        unsafe {
            call!(cuCtxGetCurrent(&mut current))?;
            if current != self.raw {
                call!(cuCtxPushCurrent_v2(self.raw))?;
            }
        }
        Ok(Bound { pushed: current != self.raw })
    }
}

impl Drop for Bound {
    fn drop(&mut self) {
        if self.pushed {
            // SAFETY: this undoes the push that `bind` made on this thread.
            let _ = unsafe { call!(cuCtxPopCurrent_v2(&mut ptr::null_mut())) };
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this gives back the reference that `retain` took.
        let _ = unsafe { call!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}

/// Every GPU. No context is made.
pub(crate) fn list_gpus() -> Result<Vec<DeviceInfo>> {
    (0..device_count()?).map(|ordinal| Ok(describe(ordinal)?.1)).collect()
}

/// Starts the driver, and counts its GPUs.
fn device_count() -> Result<usize> {
    let mut count = 0;
    // SAFETY: `cuInit` may be called at any time, and the out pointer is valid.
    match unsafe { call!(cuInit(0)).and_then(|()| call!(cuDeviceGetCount(&mut count))) } {
        Err(error) if !has_code(&error, CUresult::CUDA_ERROR_NO_DEVICE) => Err(error),
        _ => Ok(count as usize),
    }
}

fn attribute(device: sys::CUdevice, attribute: Attribute) -> Result<u32> {
    let mut value = 0;
    // SAFETY: the device exists, and the out pointer is valid.
    unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device)) }.map(|()| value as u32)
}

fn describe(ordinal: usize) -> Result<(sys::CUdevice, DeviceInfo)> {
    let (mut device, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
    // SAFETY: the driver is initialised, the out pointers are valid, and the name's length is right.
    unsafe {
        call!(cuDeviceGet(&mut device, ordinal as i32))?;
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
        call!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
    }
    let attribute = |name| attribute(device, name);
    let info = DeviceInfo {
        ordinal: Some(ordinal),
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
        memory_bytes: memory_bytes as u64,
        compute_capability: (
            attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        multiprocessor: Multiprocessor {
            shared_bytes: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
            )?,
            reserved_bytes: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
            )?,
            threads: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            blocks: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)?,
        },
        shared_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        l2_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?.into(),
    };
    #[cfg(feature = "internals")]
    let info = crate::backend::pose::as_asked(info)?;
    Ok((device, info))
}
