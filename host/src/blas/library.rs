//! The few functions of cuBLAS that we call, found at run time.
#![cfg_attr(not(feature = "cuda"), allow(dead_code))]

use crate::{Error, Result};
use libloading::Library;
use std::{
    ffi::{CStr, c_char, c_int, c_void},
    sync::OnceLock,
};

const NAMES: &[&str] = if cfg!(windows) {
    &["cublas64_13.dll", "cublas64_12.dll"]
} else {
    &[
        "libcublas.so.13",
        "libcublas.so.12",
        "/usr/local/cuda/lib64/libcublas.so.13",
        "/usr/local/cuda/lib64/libcublas.so.12",
    ]
};

pub(super) type Handle = *mut c_void;
pub(super) type Status = u32;

pub(super) const OP_N: c_int = 0;
pub(super) const OP_T: c_int = 1;
pub(super) const R_32F: c_int = 0;
pub(super) const R_64F: c_int = 1;
pub(super) const R_16F: c_int = 2;
pub(super) const R_16BF: c_int = 14;
pub(super) const COMPUTE_32F: c_int = 68;
pub(super) const COMPUTE_64F: c_int = 70;
pub(super) const COMPUTE_32F_FAST_TF32: c_int = 77;
pub(super) const GEMM_DEFAULT: c_int = -1;
pub(super) const MATH_DISALLOW_REDUCED_PRECISION_REDUCTION: c_int = 16;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Functions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
            _library: Library,
        }

        impl Functions {
            fn open(name: &str) -> Result<Self, libloading::Error> {
                // SAFETY: cuBLAS's initialisers are sound, these are the signatures in its header,
                // and the pointers live no longer than the library beside them.
                unsafe {
                    let library = Library::new(name)?;
                    Ok(Self {
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    cublasCreate_v2(*mut Handle) -> Status;
    cublasDestroy_v2(Handle) -> Status;
    cublasGetStatusName(Status) -> *const c_char;
    cublasSetMathMode(Handle, c_int) -> Status;
    cublasSetStream_v2(Handle, *mut c_void) -> Status;
    cublasSetWorkspace_v2(Handle, *mut c_void, usize) -> Status;
    cublasGemmStridedBatchedEx(
        Handle, c_int, c_int, c_int, c_int, c_int, *const c_void,
        *const c_void, c_int, c_int, i64,
        *const c_void, c_int, c_int, i64,
        *const c_void, *mut c_void, c_int, c_int, i64,
        c_int, c_int, c_int
    ) -> Status;
}

impl Functions {
    /// It is loaded once, and stays loaded.
    pub fn get() -> Result<&'static Self> {
        static LOADED: OnceLock<Result<Functions>> = OnceLock::new();
        LOADED.get_or_init(|| Self::open_first(NAMES)).as_ref().map_err(Error::clone)
    }

    fn open_first(names: &[&str]) -> Result<Self> {
        let mut tried = Vec::new();
        for name in names {
            match Self::open(name) {
                Ok(functions) => return Ok(functions),
                Err(error) => tried.push(format!("{name} ({error})")),
            }
        }
        Err(Error::MissingLibrary { library: "cuBLAS", tried })
    }

    pub fn check(&self, call: &'static str, code: Status) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: it takes any number, and gives null or a static string.
        let name = unsafe {
            let name = (self.cublasGetStatusName)(code);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }
        };
        Err(Error::Driver { call, code, name: name.to_string_lossy().into(), log: String::new() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_library_lists_every_name_tried() {
        let Err(error @ Error::MissingLibrary { .. }) =
            Functions::open_first(&["libabsent.so.13", "libabsent.so.12"])
        else {
            panic!("expected MissingLibrary");
        };
        let message = error.to_string();
        assert!(message.starts_with("cuBLAS could not be loaded; tried libabsent.so.13 ("));
        assert!(message.contains("; libabsent.so.12 ("), "{message}");
    }
}
