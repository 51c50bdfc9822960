//! A GPU's primary context, which other libraries in the process share.

use super::{
    driver::{call, has_code},
    out_of_memory::explain,
    sys,
};
use crate::{
    Error, Result,
    backend::{DeviceInfo, Multiprocessor, fork},
};
use std::{ffi::CStr, ptr};

const INSTALL: &str = "Install NVIDIA's driver, release 530 or later; the CUDA toolkit is not needed. \
    A container must be given the GPU, as by `docker run --gpus all`";

pub(super) struct Context {
    pub device: sys::CUdevice,
    pub raw: sys::CUcontext,
}

// SAFETY: the driver lets any thread use a context, and this is only its handle.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

/// Keeps the context current on this thread, then puts back what was there.
pub(super) struct Current {
    pushed: bool,
}

/// Also exempts this thread from the rules of other libraries' stream captures. By default any of
/// them, on any thread, would fail as we allocate, load a kernel or wait for a stream of our own.
pub(super) struct Bound {
    /// The thread's mode of capture, to put back.
    mode: u32,
    _current: Current,
}

impl Context {
    pub fn retain(ordinal: usize) -> Result<(Self, DeviceInfo)> {
        let unusable = |reason: String| Error::NoDevice { ordinal, reason };
        let count = start_driver().map_err(|error| match error {
            Error::MissingLibrary { .. } => unusable(format!("{error}. {INSTALL}")),
            _ => unusable(error.to_string()),
        })?;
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
        Ok(attribute(self.device, sys::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0)
    }

    pub fn has_virtual_memory(&self) -> Result<bool> {
        let supported = sys::CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED;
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
        let (_current, mut mode) = (self.make_current()?, sys::CU_STREAM_CAPTURE_MODE_RELAXED);
        // SAFETY: the pointer is valid.
        unsafe { call!(cuThreadExchangeStreamCaptureMode(&mut mode))? };
        Ok(Bound { mode, _current })
    }

    pub fn make_current(&self) -> Result<Current> {
        let mut current = ptr::null_mut();
        // SAFETY: the out pointer is valid, and the context is retained while `self` lives.
        unsafe {
            call!(cuCtxGetCurrent(&mut current))?;
            if current != self.raw {
                call!(cuCtxPushCurrent_v2(self.raw))?;
            }
        }
        Ok(Current { pushed: current != self.raw })
    }
}

impl Drop for Bound {
    fn drop(&mut self) {
        // SAFETY: the pointer is valid.
        let _ = unsafe { call!(cuThreadExchangeStreamCaptureMode(&mut self.mode)) };
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        if self.pushed {
            // SAFETY: this undoes the push that `make_current` made on this thread.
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

/// Every GPU, or none if there is no driver. No context is made.
pub(crate) fn list_gpus() -> Result<Vec<DeviceInfo>> {
    match start_driver() {
        Err(Error::MissingLibrary { .. }) => Ok(Vec::new()),
        count => (0..count?).map(|ordinal| Ok(describe(ordinal)?.1)).collect(),
    }
}

/// Gives the number of its GPUs.
pub(crate) fn start_driver() -> Result<usize> {
    // SAFETY: it may be called at any time.
    match fork::watch(|| unsafe { call!(cuInit(0)) }) {
        Err(error) if has_code(&error, sys::CUDA_ERROR_NO_DEVICE) => return Ok(0),
        started => started?,
    }
    let mut count = 0;
    // SAFETY: the out pointer is valid.
    unsafe { call!(cuDeviceGetCount(&mut count)) }.map(|()| count as usize)
}

fn attribute(device: sys::CUdevice, attribute: u32) -> Result<u32> {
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
            attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        multiprocessors: attribute(sys::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        multiprocessor: Multiprocessor {
            shared_bytes: attribute(sys::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?,
            reserved_bytes: attribute(sys::CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)?,
            threads: attribute(sys::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            blocks: attribute(sys::CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)?,
        },
        shared_bytes: attribute(sys::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        l2_bytes: attribute(sys::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?.into(),
    };
    #[cfg(feature = "internals")]
    let info = crate::backend::pose::as_asked(info)?;
    Ok((device, info))
}
