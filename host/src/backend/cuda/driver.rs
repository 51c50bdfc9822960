//! Calls the driver through `cust`'s bindings, keeping each status as a number.
//!
//! `cust` declares the status as a closed enum from CUDA 11.4. A newer driver has more codes, and
//! to receive one as that enum would be undefined behaviour.

use crate::{Error, backend::RawStream};
use cust::sys;
use std::{ffi::CStr, mem::transmute, ptr};

/// `call!(cuName(arguments))` calls a driver function, and gives a `Result<()>`.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let declared: unsafe extern "C" fn($($crate::backend::cuda::driver::infer!($argument)),*) -> _ =
            cust::sys::$name;
        match $crate::backend::cuda::driver::Numbered::numbered(declared)($($argument),*) {
            0 => Ok(()),
            code => Err($crate::backend::cuda::driver::error(stringify!($name), code)),
        }
    }};
}

macro_rules! infer {
    ($argument:expr) => {
        _
    };
}

pub(super) use {call, infer};

/// A driver function that can be retyped to return its status as a number.
pub(super) trait Numbered {
    type Function;
    fn numbered(self) -> Self::Function;
}

macro_rules! arities {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> Numbered for unsafe extern "C" fn($first, $($rest),*) -> sys::CUresult {
            type Function = unsafe extern "C" fn($first, $($rest),*) -> u32;

            fn numbered(self) -> Self::Function {
                // SAFETY: the C function returns a 32-bit integer, whatever Rust calls it.
                unsafe { transmute::<Self, Self::Function>(self) }
            }
        }
        arities!($($rest)*);
    };
}
arities!(A B C D E F G H I J K);

pub(super) fn handle(stream: RawStream) -> sys::CUstream {
    ptr::with_exposed_provenance_mut(stream.0)
}

#[cold]
pub(super) fn error(call: &'static str, code: u32) -> Error {
    type Declared =
        unsafe extern "C" fn(sys::CUresult, *mut *const std::ffi::c_char) -> sys::CUresult;
    type Numeric = unsafe extern "C" fn(u32, *mut *const std::ffi::c_char) -> u32;
    let mut text = ptr::null();
    // SAFETY: both statuses are 32-bit integers in C. The driver leaves null or a static string.
    let name = unsafe {
        transmute::<Declared, Numeric>(sys::cuGetErrorName)(code, &mut text);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    };
    Error::Driver {
        call,
        code,
        name: name.unwrap_or_else(|| "an unknown error".into()),
        log: remedy(code).into(),
    }
}

/// For the statuses that mean a driver which is too old or wrongly installed. Some are newer than
/// `cust`'s names for them.
fn remedy(code: u32) -> &'static str {
    match code {
        34 => {
            "the libcuda that was loaded is the toolkit's stub. Take its folder off the library path"
        }
        // Insufficient driver, call requires newer driver, and unsupported PTX version.
        35 | 36 | 222 => "update the NVIDIA driver to release 530 (CUDA 12.1) or later",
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
    has_code(error, sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY)
}

/// Whether the driver failed with this status.
pub(super) fn has_code(error: &Error, status: sys::CUresult) -> bool {
    matches!(error, Error::Driver { code, .. } if *code == status as u32)
}
