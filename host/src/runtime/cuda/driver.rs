//! Calls the driver through `cust`'s bindings, keeping each status as a number.
//!
//! `cust` declares the status as a closed enum from CUDA 11.4. A newer driver has more codes, and
//! to receive one as that enum would be undefined behaviour.

use crate::Error;
use cust::sys;
use std::{ffi::CStr, mem::transmute, ptr};

/// `call!(cuName(arguments))` calls a driver function, and gives a `Result<()>`.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let declared: unsafe extern "C" fn($($crate::runtime::cuda::driver::infer!($argument)),*) -> _ =
            cust::sys::$name;
        match $crate::runtime::cuda::driver::Numbered::numbered(declared)($($argument),*) {
            0 => Ok(()),
            code => Err($crate::runtime::cuda::driver::error(stringify!($name), code)),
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
        log: String::new(),
    }
}

/// Whether the driver failed with this status.
pub(super) fn has_code(error: &Error, status: sys::CUresult) -> bool {
    matches!(error, Error::Driver { code, .. } if *code == status as u32)
}
