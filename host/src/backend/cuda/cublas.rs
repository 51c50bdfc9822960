//! A device's cuBLAS handles. The device's context must be bound for every call, and for the drop.

use super::{
    cublas_call::{Encoded, call, operation, pointer},
    cublas_lt::Matmul,
    driver,
};
use crate::{
    Result,
    backend::{
        DeviceInfo, GemmCall,
        cublas_library::{self as sys, Functions},
        fork,
    },
    sync::lock,
};
use std::{
    ffi::{c_int, c_void},
    ptr,
    sync::Mutex,
};

/// The room for a factor at the end of a workspace, which stays aligned as cuBLAS asks.
const FACTOR_BYTES: usize = 256;

/// The handles that no thread is using. A handle is slow to make, so streams share them: each call
/// names its stream and its workspace anew.
pub(super) struct Cublas {
    idle: Mutex<Vec<Handle>>,
    /// The newest CUDA that the driver supports.
    driver: (u32, u32),
}

struct Handle {
    raw: sys::Handle,
    functions: &'static Functions,
}

// SAFETY: any thread may use a handle, one at a time.
unsafe impl Send for Handle {}

impl Cublas {
    pub fn new(driver: (u32, u32)) -> Self {
        Self { idle: Mutex::default(), driver }
    }

    pub fn destroy_handles(&self) {
        lock(&self.idle).clear();
    }

    /// Loads the library, makes a handle, and gives the size of workspace that NVIDIA advises.
    pub fn prepare(&self, device: &DeviceInfo) -> Result<usize> {
        self.with_handle(|_| Ok(()))?;
        Ok(if device.compute_capability.0 >= 9 { 32 << 20 } else { 4 << 20 })
    }

    /// # Safety
    /// The stream is live, and the call's matrices and workspace are valid in its order.
    pub unsafe fn gemm(&self, stream: *mut c_void, call: &GemmCall) -> Result<()> {
        // SAFETY: the caller's promise, and the handle is live and this thread's alone.
        self.with_handle(|handle| unsafe {
            match call.has_epilogue() {
                true => Matmul::new(handle.functions, call)?.run(handle.raw, stream),
                false => handle.gemm(stream, call),
            }
        })
    }

    pub fn has_epilogue(&self, call: &GemmCall) -> Result<bool> {
        // SAFETY: the handle is live.
        self.with_handle(|handle| unsafe {
            Matmul::new(handle.functions, call)?.is_supported(handle.raw)
        })
    }

    fn with_handle<T>(&self, work: impl FnOnce(&Handle) -> Result<T>) -> Result<T> {
        let idle = lock(&self.idle).pop();
        let handle = idle.map_or_else(|| Handle::new(Functions::get(self.driver)?), Ok)?;
        let outcome = work(&handle);
        lock(&self.idle).push(handle);
        outcome
    }
}

impl Handle {
    fn new(functions: &'static Functions) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the out pointer is valid, and the handle is used only once it exists.
        unsafe {
            call!(functions.cublasCreate_v2(&mut raw))?;
            let handle = Self { raw, functions };
            // Without it, the partial sums of a half-precision product may be added in that type.
            call!(
                functions.cublasSetMathMode(raw, sys::MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
            )?;
            Ok(handle)
        }
    }

    unsafe fn gemm(&self, stream: *mut c_void, call: &GemmCall) -> Result<()> {
        let Self { raw, functions } = *self;
        let encoded @ Encoded { data, results, compute, .. } = Encoded::new(call);
        // Told that `beta` is 1, it rounds a 16-bit sum and only then adds it to what the output
        // holds. Factors in the device's memory tell it nothing.
        let (workspace, bytes) = call.workspace;
        let (mode, [alpha, beta], bytes) = if call.has_narrow_results() && call.scaling.beta == 1.0
        {
            let places = [1, 2].map(|slots| workspace + (bytes - slots * FACTOR_BYTES) as u64);
            for (place, factor) in places.into_iter().zip([call.scaling.alpha, 1.0]) {
                let bits = (factor as f32).to_bits();
                // SAFETY: the caller vouches for the workspace, and cuBLAS is not given its end.
                unsafe { driver::call!(cuMemsetD32Async(place, bits, 1, stream.cast()))? };
            }
            (
                sys::POINTER_MODE_DEVICE,
                places.map(|at| pointer(at).cast_const()),
                bytes - 2 * FACTOR_BYTES,
            )
        } else {
            (sys::POINTER_MODE_HOST, encoded.factors(), bytes)
        };
        // `GemmCall::new` has checked that these fit.
        let [m, n, k] = call.sizes.map(|size| size as c_int);
        let [(a, op_a, lda, stride_a), (b, op_b, ldb, stride_b), (c, _, ldc, stride_c)] =
            call.operands.map(|operand| {
                let op = operation(operand.order);
                (pointer(operand.address), op, operand.leading as c_int, operand.stride as i64)
            });
        // SAFETY: the caller's promise. Factors on the host are read before the call returns.
        unsafe {
            // In this order, since setting the stream discards the workspace.
            call!(functions.cublasSetStream_v2(raw, stream))?;
            call!(functions.cublasSetWorkspace_v2(raw, pointer(workspace), bytes))?;
            call!(functions.cublasSetPointerMode_v2(raw, mode))?;
            call!(functions.cublasGemmStridedBatchedEx(
                raw,
                op_a,
                op_b,
                m,
                n,
                k,
                alpha,
                a,
                data,
                lda,
                stride_a,
                b,
                data,
                ldb,
                stride_b,
                beta,
                c,
                results,
                ldc,
                stride_c,
                call.batch as c_int,
                compute,
                sys::GEMM_DEFAULT,
            ))
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if fork::check().is_ok() {
            // SAFETY: the handle is ours, and is not used again.
            unsafe { (self.functions.cublasDestroy_v2)(self.raw) };
        }
    }
}
