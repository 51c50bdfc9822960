//! Calls the driver, through one table of its functions.

use super::sys::{self, Functions};
use crate::{
    Error, Result,
    backend::{RawStream, fork},
};
use std::{ffi::CStr, ptr, sync::LazyLock};

const UPDATE: &str = "update the NVIDIA driver to release 530 (CUDA 12.1) or later";

/// `call!(cuName(arguments))` calls a driver function, and gives a `Result<()>`.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        match $crate::backend::cuda::driver::functions() {
            Ok(functions) => match (functions.$name)($($argument),*) {
                0 => Ok(()),
                code => Err($crate::backend::cuda::driver::error(functions, stringify!($name), code)),
            },
            Err(error) => Err(error),
        }
    };
}
pub(super) use call;

#[inline]
pub(super) fn functions() -> Result<&'static Functions> {
    static FUNCTIONS: LazyLock<Result<Functions>> = LazyLock::new(find_functions);
    fork::check()?;
    FUNCTIONS.as_ref().map_err(Error::clone)
}

#[cfg(not(feature = "cuda-dynamic"))]
fn find_functions() -> Result<Functions> {
    Ok(Functions::linked())
}

/// Also if both features are on, so that whoever asked for this one can start with no driver.
#[cfg(feature = "cuda-dynamic")]
fn find_functions() -> Result<Functions> {
    let name = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    // SAFETY: the driver's initialisers are sound.
    let driver = unsafe { libloading::Library::new(name) }.map_err(|error| {
        let tried = vec![format!("{name} ({error})")];
        Error::MissingLibrary { library: "the NVIDIA driver", tried }
    })?;
    // SAFETY: it has the driver's name. It stays loaded, since its threads outlive any handle.
    unsafe { Functions::found_in(Box::leak(Box::new(driver))) }.map_err(|call| Error::Driver {
        call,
        code: 36,
        name: "CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER".into(),
        log: UPDATE.into(),
    })
}

pub(super) fn handle(stream: RawStream) -> sys::CUstream {
    ptr::with_exposed_provenance_mut(stream.0)
}

#[cold]
pub(super) fn error(functions: &Functions, call: &'static str, code: u32) -> Error {
    let mut text = ptr::null();
    // SAFETY: the driver leaves null or a static string.
    let name = unsafe {
        (functions.cuGetErrorName)(code, &mut text);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    };
    Error::Driver {
        call,
        code,
        name: name.unwrap_or_else(|| "an unknown error".into()),
        log: remedy(code).into(),
    }
}

/// For the statuses that mean a driver which is too old, wrongly installed or inherited. Some are
/// newer than `cust`'s names for them.
fn remedy(code: u32) -> &'static str {
    match code {
        // Not initialised: what a child gets if another library started the driver in its parent.
        3 => "a process that was forked after its parent used CUDA cannot use it. Spawn it instead",
        34 => {
            "the libcuda that was loaded is the toolkit's stub. Take its folder off the library path"
        }
        // Insufficient driver, call requires newer driver, and unsupported PTX version.
        35 | 36 | 222 => UPDATE,
        // System driver mismatch, and forward compatibility not supported.
        803 | 804 => {
            "libcuda does not match the driver's kernel module. Restart after a driver update, or remove a `cuda-compat` package"
        }
        _ => "",
    }
}

/// The newest CUDA that the driver supports, as major and minor.
pub(super) fn version() -> (u32, u32) {
    let mut version = 0;
    // SAFETY: the out pointer is valid.
    let _ = unsafe { call!(cuDriverGetVersion(&mut version)) };
    (version as u32 / 1000, version as u32 % 1000 / 10)
}

pub(super) fn is_out_of_memory(error: &Error) -> bool {
    // cuBLAS has statuses of its own, and none is 2.
    has_code(error, sys::CUDA_ERROR_OUT_OF_MEMORY)
}

/// Whether the driver failed with this status.
pub(super) fn has_code(error: &Error, status: u32) -> bool {
    matches!(error, Error::Driver { code, .. } if *code == status)
}
