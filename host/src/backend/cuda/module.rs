//! One kernel's PTX, compiled by the driver.

use super::{
    driver::{self, call},
    sys,
};
use crate::{Error, Result};
use std::{
    ffi::{CStr, CString},
    ptr,
};

/// It must be made and unloaded with its context bound.
pub(super) struct Module {
    raw: sys::CUmodule,
    pub function: sys::CUfunction,
}

// SAFETY: the driver lets any thread use a module, and these are only its handles.
unsafe impl Send for Module {}
// SAFETY: as for `Send`.
unsafe impl Sync for Module {}

impl Module {
    /// Compiles the module, and lets its kernel use up to `shared_bytes` of shared memory.
    pub fn load(name: &'static str, ptx: &str, shared_bytes: u32) -> Result<Self> {
        let terminated = |text: &str| {
            CString::new(text)
                .map_err(|error| Error::Kernel { kernel: name, reason: error.to_string() })
        };
        let (c_name, c_ptx) = (terminated(name)?, terminated(ptx)?);
        let mut log = vec![0u8; 16 << 10];
        let mut options = [
            sys::CU_JIT_ERROR_LOG_BUFFER,
            sys::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            sys::CU_JIT_GENERATE_LINE_INFO,
        ];
        // A build with `SELVEDGE_LINE_INFO` names its source files.
        let has_lines = ptx.contains("\n.file");
        let [len, lines] = [log.len() - 1, has_lines.into()].map(ptr::without_provenance_mut);
        let mut values = [log.as_mut_ptr().cast(), len, lines];
        let mut module = Self { raw: ptr::null_mut(), function: ptr::null_mut() };
        // SAFETY: the text ends in a zero, each option has its value, and the log is that long.
        let loaded = unsafe {
            call!(cuModuleLoadDataEx(
                &mut module.raw,
                c_ptx.as_ptr().cast(),
                options.len() as u32,
                options.as_mut_ptr(),
                values.as_mut_ptr()
            ))
        };
        loaded.map_err(|error| with_log(error, name, ptx, &log))?;
        let limit = sys::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the module is loaded, and the name ends in a zero.
        unsafe {
            call!(cuModuleGetFunction(&mut module.function, module.raw, c_name.as_ptr()))?;
            call!(cuFuncSetAttribute(module.function, limit, shared_bytes as i32))?;
        }
        Ok(module)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: a module that has run is dropped with its device, after every stream's work.
            let _ = unsafe { call!(cuModuleUnload(self.raw)) };
        }
    }
}

/// Has a GPU's driver compile PTX as it does the crate's own, so that tests can see it refuse.
#[cfg(feature = "internals")]
pub fn compile_ptx(ordinal: usize, name: &'static str, ptx: &str) -> Result<()> {
    let (context, _) = super::context::Context::retain(ordinal)?;
    let _bound = context.bind()?;
    Module::load(name, ptx, 0).map(drop)
}

fn with_log(mut error: Error, name: &str, ptx: &str, jit_log: &[u8]) -> Error {
    let (major, minor) = driver::version();
    if let Error::Driver { log, .. } = &mut error {
        let header =
            |key: &str| ptx.lines().find_map(|line| line.strip_prefix(key)).unwrap_or("unknown");
        let remedy = if log.is_empty() { String::new() } else { format!(": {log}") };
        *log = format!(
            "kernel {name} is PTX ISA {} for {}, and the driver supports CUDA {major}.{minor}{remedy}. \
             JIT log: {}",
            header(".version "),
            header(".target "),
            CStr::from_bytes_until_nul(jit_log).unwrap_or_default().to_string_lossy(),
        );
    }
    error
}
