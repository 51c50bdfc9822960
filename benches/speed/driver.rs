//! The few driver calls that the harness makes by itself. Handles and addresses are `usize`.

use crate::Outcome;
use libloading::Library;
use std::{ffi::c_void, sync::LazyLock};

static DRIVER: LazyLock<Result<Library, libloading::Error>> =
    // SAFETY: this is NVIDIA's driver, whose initialisers are sound.
    LazyLock::new(|| unsafe {
        Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })
    });

macro_rules! functions {
    ($($name:ident = $symbol:literal($($argument:ident: $type:ty),*);)*) => {$(
        /// # Safety
        #[doc = concat!("As for `", $symbol, "`.")]
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn $name($($argument: $type),*) -> Outcome {
            type Function = unsafe extern "C" fn($($type),*) -> u32;
            // Looked up once, since a bare launch is itself timed.
            static FUNCTION: LazyLock<Result<Function, String>> = LazyLock::new(|| {
                let driver = DRIVER.as_ref().map_err(ToString::to_string)?;
                // SAFETY: this is the function's signature, and the library is never unloaded.
                let found = unsafe { driver.get::<Function>($symbol.as_bytes()) };
                found.map(|function| *function).map_err(|error| error.to_string())
            });
            // SAFETY: the caller vouches for the arguments.
            match unsafe { FUNCTION.clone()?($($argument),*) } {
                0 => Ok(()),
                status => Err(format!("{} failed with status {status}", $symbol).into()),
            }
        }
    )*};
}

functions! {
    attribute = "cuDeviceGetAttribute"(value: &mut i32, attribute: i32, device: i32);
    retain_context = "cuDevicePrimaryCtxRetain"(context: &mut usize, device: i32);
    set_context = "cuCtxSetCurrent"(context: usize);
    pin = "cuMemHostRegister_v2"(address: *mut c_void, bytes: usize, flags: u32);
    copy = "cuMemcpyDtoDAsync_v2"(to: u64, from: u64, bytes: usize, stream: *mut c_void);
    load_module = "cuModuleLoadData"(module: &mut usize, ptx: *const u8);
    find_function = "cuModuleGetFunction"(function: &mut usize, module: usize, name: *const u8);
    launch = "cuLaunchKernel"(
        function: usize, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32,
        block_z: u32, shared_bytes: u32, stream: *mut c_void, params: *const *const c_void, extra: usize
    );
}
