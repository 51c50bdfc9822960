//! Asks the driver about GPU 0, for `./dev` and a kit. `nvidia-smi` is missing from some containers
//! and boards, and takes no notice of `CUDA_VISIBLE_DEVICES`.
//!
//! It succeeds if the GPU can run the kernels. With `--huge`, it must also have room for the tests
//! in modules of that name. With `--turing`, it must be a card that needs that feature. On failure it
//! prints the reason.

use std::{
    env,
    ffi::{CStr, c_char, c_int, c_void},
    mem::transmute_copy,
    process::ExitCode,
    ptr,
};

/// Two tensors of a little over 4 GiB, beside the rest of the suite.
const HUGE_GIBIBYTES: usize = 11;
const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;
const RTLD_LAZY: c_int = 1;

#[link(name = "dl")]
unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// # Safety
/// `F` is the type of a pointer to that function.
unsafe fn driver_function<F>(name: &CStr) -> Result<F, String> {
    // SAFETY: both names end in a zero, and the caller vouches for the type.
    unsafe {
        let driver = dlopen(c"libcuda.so.1".as_ptr(), RTLD_LAZY);
        let function = if driver.is_null() { driver } else { dlsym(driver, name.as_ptr()) };
        if function.is_null() {
            return Err("there is no NVIDIA driver".into());
        }
        Ok(transmute_copy(&function))
    }
}

/// Calls a function of the driver, with the arguments given and their types.
macro_rules! call {
    ($name:literal, $($argument:expr => $type:ty),*) => {
        match driver_function::<unsafe extern "C" fn($($type),*) -> u32>($name)?($($argument),*) {
            0 => {}
            100 => return Err("the NVIDIA driver finds no GPU".into()),
            status => return Err(format!("{:?} failed with status {status}", $name)),
        }
    };
}

fn check(has_option: impl Fn(&str) -> bool) -> Result<(), String> {
    let (mut device, mut major, mut minor) = (0, 0, 0);
    // SAFETY: these are the types in `cuda.h`, and the out pointers are valid.
    unsafe {
        call!(c"cuInit", 0 => u32);
        call!(c"cuDeviceGet", &mut device => *mut c_int, 0 => c_int);
        call!(c"cuDeviceGetAttribute", &mut major => *mut c_int, COMPUTE_CAPABILITY_MAJOR => c_int, device => c_int);
        call!(c"cuDeviceGetAttribute", &mut minor => *mut c_int, COMPUTE_CAPABILITY_MINOR => c_int, device => c_int);
    }
    if (major, minor) < (7, 5) {
        return Err("GPU 0 is older than compute capability 7.5".into());
    }
    if has_option("--turing") && major >= 8 {
        return Err("GPU 0 is newer than Turing".into());
    }
    if !has_option("--huge") {
        return Ok(());
    }
    let (mut context, mut free, mut total) = (ptr::null_mut(), 0, 0);
    // SAFETY: as above.
    unsafe {
        call!(c"cuDevicePrimaryCtxRetain", &mut context => *mut *mut c_void, device => c_int);
        call!(c"cuCtxSetCurrent", context => *mut c_void);
        call!(c"cuMemGetInfo_v2", &mut free => *mut usize, &mut total => *mut usize);
    }
    match free >> 30 {
        HUGE_GIBIBYTES.. => Ok(()),
        _ => Err(format!(
            "they need {HUGE_GIBIBYTES} GiB of GPU memory, and {} MiB is free",
            free >> 20
        )),
    }
}

fn main() -> ExitCode {
    match check(|option| env::args().any(|argument| argument == option)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            println!("{reason}");
            ExitCode::FAILURE
        }
    }
}
