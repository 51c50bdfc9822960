//! The few functions of cuBLAS and cuBLASLt that we call, found at run time.
#![cfg_attr(not(cuda), allow(dead_code))]

use crate::{Error, Result};
use libloading::Library;
use std::{
    env,
    ffi::{CStr, c_char, c_int, c_void},
    fmt::Display,
    path::PathBuf,
    sync::OnceLock,
};

/// The major versions that serve, newest first, each with the first driver release that runs it.
const VERSIONS: [(u32, u32); 2] = [(13, 580), (12, 525)];

/// cuBLAS and cuBLASLt, in each place to try: the loader's own search, then the toolkit's folders.
fn files(major: u32) -> Vec<[PathBuf; 2]> {
    let mut folders = vec![PathBuf::new()];
    let names = if cfg!(windows) {
        let toolkit = env::var_os("CUDA_PATH").map(PathBuf::from);
        folders.extend(toolkit.iter().flat_map(|root| [root.join(r"bin\x64"), root.join("bin")]));
        ["cublas", "cublasLt"].map(|name| format!("{name}64_{major}.dll"))
    } else {
        folders.push("/usr/local/cuda/lib64".into());
        ["cublas", "cublasLt"].map(|name| format!("lib{name}.so.{major}"))
    };
    folders.iter().map(|folder| names.each_ref().map(|name| folder.join(name))).collect()
}

pub(super) type Handle = *mut c_void;
pub(super) type Status = u32;

const STATUS_NOT_INITIALIZED: Status = 1;
const STATUS_ALLOC_FAILED: Status = 3;
pub(super) const OP_N: c_int = 0;
pub(super) const OP_T: c_int = 1;
pub(super) const R_32F: c_int = 0;
pub(super) const R_64F: c_int = 1;
pub(super) const R_16F: c_int = 2;
pub(super) const R_16BF: c_int = 14;
pub(super) const COMPUTE_32F: c_int = 68;
pub(super) const COMPUTE_64F: c_int = 70;
pub(super) const COMPUTE_32F_FAST_TF32: c_int = 77;
pub(super) const POINTER_MODE_HOST: c_int = 0;
pub(super) const POINTER_MODE_DEVICE: c_int = 1;
pub(super) const GEMM_DEFAULT: c_int = -1;
pub(super) const MATH_DISALLOW_REDUCED_PRECISION_REDUCTION: c_int = 16;

/// cuBLASLt's own names, less their prefixes.
pub(super) mod lt {
    use std::ffi::c_int;

    pub const STATUS_NOT_SUPPORTED: super::Status = 15;
    pub const DESC_TRANSA: c_int = 3;
    pub const DESC_TRANSB: c_int = 4;
    pub const DESC_EPILOGUE: c_int = 7;
    pub const DESC_BIAS_POINTER: c_int = 8;
    pub const LAYOUT_BATCH_COUNT: c_int = 5;
    pub const LAYOUT_STRIDED_BATCH_OFFSET: c_int = 6;
    pub const PREF_MAX_WORKSPACE_BYTES: c_int = 1;
    pub const PREF_REDUCTION_SCHEME_MASK: c_int = 3;
    /// Those of `b`, `c` and `d` follow it.
    pub const PREF_MIN_ALIGNMENT_A_BYTES: c_int = 5;
    pub const REDUCTION_SCHEME_COMPUTE_TYPE: u32 = 2;
    pub const ALGO_CONFIG_SPLITK_NUM: c_int = 2;
    pub const EPILOGUE_RELU: u32 = 2;
    pub const EPILOGUE_BIAS: u32 = 4;
    pub const EPILOGUE_GELU: u32 = 32;

    #[repr(C)]
    #[derive(Default)]
    pub struct HeuristicResult {
        pub algo: [u64; 8],
        workspace_size: usize,
        state: super::Status,
        waves_count: f32,
        reserved: [c_int; 4],
    }
}

/// Sets an attribute of one of cuBLASLt's descriptors.
pub(super) type SetAttribute = unsafe extern "C" fn(Handle, c_int, *const c_void, usize) -> Status;

struct Libraries {
    blas: Library,
    lt: Library,
}

macro_rules! functions {
    ($($library:ident: $name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Functions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
            _libraries: Libraries,
        }

        impl Functions {
            fn open([blas, lt]: &[PathBuf; 2]) -> Result<Self, libloading::Error> {
                // SAFETY: cuBLAS's initialisers are sound, these are the signatures in its header,
                // and the pointers live no longer than the library beside them.
                unsafe {
                    // cuBLAS depends on it, and Windows would not look for it in the same folder.
                    let lt = Library::new(lt)?;
                    let libraries = Libraries { blas: Library::new(blas)?, lt };
                    Ok(Self {
                        $($name: *libraries.$library.get(stringify!($name).as_bytes())?,)*
                        _libraries: libraries,
                    })
                }
            }
        }
    };
}

functions! {
    blas: cublasCreate_v2(*mut Handle) -> Status;
    blas: cublasDestroy_v2(Handle) -> Status;
    blas: cublasGetProperty(c_int, *mut c_int) -> Status;
    blas: cublasGetStatusName(Status) -> *const c_char;
    blas: cublasSetPointerMode_v2(Handle, c_int) -> Status;
    blas: cublasSetMathMode(Handle, c_int) -> Status;
    blas: cublasSetStream_v2(Handle, *mut c_void) -> Status;
    blas: cublasSetWorkspace_v2(Handle, *mut c_void, usize) -> Status;
    blas: cublasGemmStridedBatchedEx(
        Handle, c_int, c_int, c_int, c_int, c_int, *const c_void,
        *const c_void, c_int, c_int, i64,
        *const c_void, c_int, c_int, i64,
        *const c_void, *mut c_void, c_int, c_int, i64,
        c_int, c_int, c_int
    ) -> Status;
    lt: cublasLtMatmulDescCreate(*mut Handle, c_int, c_int) -> Status;
    lt: cublasLtMatmulDescSetAttribute(Handle, c_int, *const c_void, usize) -> Status;
    lt: cublasLtMatmulDescDestroy(Handle) -> Status;
    lt: cublasLtMatrixLayoutCreate(*mut Handle, c_int, u64, u64, i64) -> Status;
    lt: cublasLtMatrixLayoutSetAttribute(Handle, c_int, *const c_void, usize) -> Status;
    lt: cublasLtMatrixLayoutDestroy(Handle) -> Status;
    lt: cublasLtMatmulPreferenceCreate(*mut Handle) -> Status;
    lt: cublasLtMatmulPreferenceSetAttribute(Handle, c_int, *const c_void, usize) -> Status;
    lt: cublasLtMatmulPreferenceDestroy(Handle) -> Status;
    lt: cublasLtMatmulAlgoGetHeuristic(
        Handle, Handle, Handle, Handle, Handle, Handle, Handle,
        c_int, *mut lt::HeuristicResult, *mut c_int
    ) -> Status;
    lt: cublasLtMatmulAlgoConfigGetAttribute(*const [u64; 8], c_int, *mut c_void, usize, *mut usize) -> Status;
    lt: cublasLtMatmul(
        Handle, Handle, *const c_void,
        *const c_void, Handle,
        *const c_void, Handle,
        *const c_void, *const c_void, Handle,
        *mut c_void, Handle,
        *const [u64; 8], *mut c_void, usize, *mut c_void
    ) -> Status;
}

impl Functions {
    /// It is loaded once, and stays loaded. `driver` is the newest CUDA that the driver supports.
    pub fn get(driver: (u32, u32)) -> Result<&'static Self> {
        static LOADED: OnceLock<Result<Functions>> = OnceLock::new();
        LOADED.get_or_init(|| open_newest(driver, Self::open)).as_ref().map_err(Error::clone)
    }

    /// Such as `13.1.0`.
    fn version(&self) -> String {
        let part = |property| {
            let mut number = 0;
            // SAFETY: properties 0 to 2 are the parts of the version, and the out pointer is valid.
            unsafe { (self.cublasGetProperty)(property, &mut number) };
            number.to_string()
        };
        [0, 1, 2].map(part).join(".")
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
        let log = format!("this is cuBLAS {}", self.version());
        Err(Error::Driver { call, code, name: name.to_string_lossy().into(), log })
    }
}

/// A version that is too new for the driver would load, and then fail in its first call.
fn open_newest<L, E: Display>(
    (major, minor): (u32, u32),
    mut open: impl FnMut(&[PathBuf; 2]) -> Result<L, E>,
) -> Result<L> {
    let mut tried = Vec::new();
    for (version, release) in VERSIONS {
        if version > major {
            tried.push(format!(
                "cuBLAS {version} (passed over: the driver supports CUDA {major}.{minor}. To use \
                 it, update the driver to release {release} or later)"
            ));
            continue;
        }
        for pair in files(version) {
            match open(&pair) {
                Ok(library) => return Ok(library),
                Err(error) => tried.push(format!("{} ({error})", pair[0].display())),
            }
        }
    }
    Err(Error::MissingLibrary { library: "cuBLAS", tried })
}

/// Some versions report a full card only as a failure to start, so the bytes that are `free` decide.
pub(crate) fn is_out_of_memory(error: &Error, free: u64) -> bool {
    match *error {
        Error::Driver { call, code: STATUS_ALLOC_FAILED, .. } => call.starts_with("cublas"),
        Error::Driver { call: "cublasCreate_v2", code: STATUS_NOT_INITIALIZED, .. } => {
            free < 1 << 30
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The file that is taken on a machine with these major versions.
    fn choose(driver: (u32, u32), installed: &[u32]) -> Result<String> {
        let is_installed = |pair: &_| installed.iter().any(|&major| files(major)[0] == *pair);
        open_newest(driver, |pair| {
            is_installed(pair).then(|| pair[0].display().to_string()).ok_or("absent")
        })
    }

    #[test]
    fn the_newest_version_that_the_driver_runs_is_taken() {
        for (driver, installed, expected) in [
            ((13, 0), &[12, 13][..], "13"),
            ((14, 2), &[12, 13], "13"),
            ((13, 0), &[12], "12"),
            ((12, 9), &[12, 13], "12"),
        ] {
            assert!(choose(driver, installed).unwrap().contains(expected), "{driver:?}");
        }
    }

    #[test]
    fn a_driver_that_is_too_old_for_the_only_version_is_named_with_the_remedy() {
        let message = choose((12, 4), &[13]).unwrap_err().to_string();
        let absent = if cfg!(windows) { "12.dll (absent)" } else { "12 (absent)" };
        for words in ["cuBLAS 13 (passed over", "supports CUDA 12.4", "release 580", absent] {
            assert!(message.contains(words), "{message}");
        }
    }

    #[test]
    fn a_failure_to_start_is_out_of_memory_only_on_a_full_card() {
        let failure = |call, code| Error::Driver { call, code, name: "".into(), log: "".into() };
        assert!(is_out_of_memory(&failure("cublasCreate_v2", 3), 1 << 33));
        assert!(is_out_of_memory(&failure("cublasCreate_v2", 1), 1 << 20));
        assert!(!is_out_of_memory(&failure("cublasCreate_v2", 1), 1 << 33));
        assert!(!is_out_of_memory(&failure("cuLaunchKernel", 3), 1 << 20));
    }

    #[test]
    fn a_missing_library_lists_every_name_tried() {
        let absent =
            |pair: &[PathBuf; 2]| Functions::open(&pair.each_ref().map(|file| file.join("absent")));
        let Err(error @ Error::MissingLibrary { .. }) = open_newest((13, 0), absent) else {
            panic!("expected MissingLibrary");
        };
        let message = error.to_string();
        let [newer, older] = match cfg!(windows) {
            true => ["cublas64_13.dll", "cublas64_12.dll"],
            false => ["libcublas.so.13", "libcublas.so.12"],
        };
        assert!(message.starts_with(&format!("cuBLAS could not be loaded; tried {newer} (")));
        assert!(message.contains(&format!("; {older} (")), "{message}");
    }
}
