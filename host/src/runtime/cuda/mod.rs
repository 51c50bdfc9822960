//! The CUDA back end. Each method binds the context for its own duration.

mod context;
mod driver;
mod graph;
mod module;

use super::{
    DeviceInfo,
    backend::{Backend, Graphs, Launch, RawEvent, RawStream, Timing, host_out_of_memory},
    ptx,
};
use crate::{Error, Result};
use context::Context;
pub(super) use context::list;
use cust::sys::{self, CUresult};
use driver::{call, has_code};
use module::Module;
#[cfg(feature = "internals")]
pub use module::compile_ptx;
use selvedge_device::{arch::Global, kernel::Entry};
use std::{
    ptr,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

/// The pool keeps this share of the card's memory across waits, so that scratch costs no mapping.
const POOL_KEEPS_ONE_IN: u64 = 4;

const PER_THREAD_STREAM: RawStream = RawStream(2);

pub(super) struct Cuda {
    info: DeviceInfo,
    /// Our own, so that the settings of the default pool stay as other libraries left them.
    pool: sys::CUmemoryPool,
    /// In the order of `ptx::MODULES`, each loaded on first use.
    modules: Vec<OnceLock<Module>>,
    /// The driver compiles one module at a time, so threads that need the same one had better share it.
    loading: Mutex<()>,
    cublas: crate::blas::Cublas,
    context: Context,
}

// SAFETY: the driver lets any thread use a pool, and the other fields are `Send`.
unsafe impl Send for Cuda {}
// SAFETY: as for `Send`.
unsafe impl Sync for Cuda {}

fn handle(stream: RawStream) -> sys::CUstream {
    ptr::with_exposed_provenance_mut(stream.0)
}

fn event_handle(event: RawEvent) -> sys::CUevent {
    ptr::with_exposed_provenance_mut(event.0 as usize)
}

impl Cuda {
    pub fn open(ordinal: usize) -> Result<(Self, DeviceInfo)> {
        let (context, info) = Context::retain(ordinal)?;
        let _bound = context.bind()?;
        let properties = sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: context.device,
            },
            win32SecurityAttributes: ptr::null_mut(),
            reserved: [0; 64],
        };
        let (mut pool, mut kept) = (ptr::null_mut(), info.memory_bytes / POOL_KEEPS_ONE_IN);
        let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: the pointers are valid, and the threshold is a 64-bit number.
        unsafe {
            call!(cuMemPoolCreate(&mut pool, &properties))?;
            call!(cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()))?;
        }
        let modules = ptx::MODULES.iter().map(|_| OnceLock::new()).collect();
        let (loading, cublas) = Default::default();
        Ok((Self { info: info.clone(), pool, modules, loading, cublas, context }, info))
    }

    /// The context must be bound.
    fn function(&self, index: usize) -> Result<sys::CUfunction> {
        let loaded = || self.modules[index].get().map(|module| module.function);
        if let Some(function) = loaded() {
            return Ok(function);
        }
        let _turn = super::lock(&self.loading);
        if let Some(function) = loaded() {
            return Ok(function);
        }
        let (name, ptx) = ptx::MODULES[index];
        let module = Module::load(name, ptx, self.info.shared_bytes)?;
        Ok(self.modules[index].get_or_init(|| module).function)
    }

    fn out_of_memory(&self, requested: usize) -> Error {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pool is live, and the out pointers are valid.
        unsafe {
            // What the pool gathered for the failed request goes back, for other libraries to use.
            let _ = call!(cuMemPoolTrimTo(self.pool, 0));
            let _ = call!(cuMemGetInfo_v2(&mut free, &mut total));
        }
        let [requested, free, total] = [requested, free, total].map(|bytes| bytes as u64);
        Error::OutOfMemory { device: self.info.to_string(), requested, free, total }
    }
}

impl Backend for Cuda {
    fn create_stream(&self) -> Result<RawStream> {
        let _bound = self.context.bind()?;
        let mut stream = ptr::null_mut();
        // SAFETY: the out pointer is valid.
        unsafe {
            call!(cuStreamCreate(&mut stream, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?
        };
        Ok(RawStream(stream.expose_provenance()))
    }

    unsafe fn adopt_stream(&self, stream: RawStream) -> Result<RawStream> {
        let refusal = |got, needs| Err(Error::argument("adopt_stream", "stream", got, needs));
        if stream == PER_THREAD_STREAM {
            return refusal("CU_STREAM_PER_THREAD", "the same stream on every thread");
        }
        // SAFETY: the caller's promise.
        if !unsafe { self.context.owns(handle(stream))? } {
            return refusal("of another context", "of this device's primary context");
        }
        Ok(stream)
    }

    unsafe fn destroy_stream(&self, stream: RawStream) {
        let _bound = self.context.bind();
        // SAFETY: the caller gives the stream up. The driver lets its work finish.
        let _ = unsafe { call!(cuStreamDestroy_v2(handle(stream))) };
    }

    fn synchronize(&self, stream: RawStream) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamSynchronize(handle(stream))) }
    }

    fn is_idle(&self, stream: RawStream) -> bool {
        let _bound = self.context.bind();
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamQuery(handle(stream))) }.is_ok()
    }

    fn record_event(&self, stream: RawStream, timing: Timing) -> Result<RawEvent> {
        let _bound = self.context.bind()?;
        let flags = match timing {
            Timing::On => sys::CUevent_flags::CU_EVENT_DEFAULT,
            Timing::Off => sys::CUevent_flags::CU_EVENT_DISABLE_TIMING,
        };
        let mut event = ptr::null_mut();
        // SAFETY: the stream is live, and the event is destroyed only if nobody will get it.
        unsafe {
            call!(cuEventCreate(&mut event, flags as u32))?;
            call!(cuEventRecord(event, handle(stream))).inspect_err(|_| {
                let _ = call!(cuEventDestroy_v2(event));
            })?;
        }
        Ok(RawEvent(event.expose_provenance() as u64))
    }

    unsafe fn destroy_event(&self, event: RawEvent) {
        let _bound = self.context.bind();
        // SAFETY: the caller gives the event up.
        let _ = unsafe { call!(cuEventDestroy_v2(event_handle(event))) };
    }

    fn wait_event(&self, waiter: RawStream, event: RawEvent) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: both are live.
        unsafe { call!(cuStreamWaitEvent(handle(waiter), event_handle(event), 0)) }
    }

    fn synchronize_event(&self, event: RawEvent) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the event is live.
        unsafe { call!(cuEventSynchronize(event_handle(event))) }
    }

    fn has_happened(&self, event: RawEvent) -> Result<bool> {
        let _bound = self.context.bind()?;
        // SAFETY: the event is live.
        match unsafe { call!(cuEventQuery(event_handle(event))) } {
            Err(error) if has_code(&error, CUresult::CUDA_ERROR_NOT_READY) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let _bound = self.context.bind()?;
        let mut millis = 0.0;
        // SAFETY: the events are live, and the out pointer is valid.
        unsafe { call!(cuEventElapsedTime(&mut millis, event_handle(start), event_handle(end)))? };
        Ok(Duration::try_from_secs_f64(f64::from(millis) / 1e3).unwrap_or_default())
    }

    fn allocate(&self, stream: RawStream, bytes: usize) -> Result<u64> {
        let _bound = self.context.bind()?;
        if bytes as u64 > self.info.memory_bytes {
            return Err(self.out_of_memory(bytes));
        }
        let mut address = 0;
        // SAFETY: the pool and the stream are live, and the out pointer is valid.
        match unsafe {
            call!(cuMemAllocFromPoolAsync(&mut address, bytes, self.pool, handle(stream)))
        } {
            Err(error) if has_code(&error, CUresult::CUDA_ERROR_OUT_OF_MEMORY) => {
                Err(self.out_of_memory(bytes))
            }
            outcome => outcome.map(|()| address),
        }
    }

    unsafe fn free(&self, stream: RawStream, address: u64, _: usize) {
        let _bound = self.context.bind();
        // SAFETY: the caller's promise.
        let _ = unsafe { call!(cuMemFreeAsync(address, handle(stream))) };
    }

    fn bytes_in_use(&self) -> Result<u64> {
        let _bound = self.context.bind()?;
        let (mut bytes, used) = (0u64, sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
        // SAFETY: the pool is live, and the attribute is a 64-bit number.
        unsafe { call!(cuMemPoolGetAttribute(self.pool, used, (&raw mut bytes).cast()))? };
        Ok(bytes)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        let _bound = self.context.bind()?;
        let mut memory = ptr::null_mut();
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the out pointer is valid.
        match unsafe { call!(cuMemHostAlloc(&mut memory, bytes, flags)) } {
            Err(error) if has_code(&error, CUresult::CUDA_ERROR_OUT_OF_MEMORY) => {
                Err(host_out_of_memory(bytes))
            }
            outcome => outcome.map(|()| memory.expose_provenance() as u64),
        }
    }

    unsafe fn free_pinned(&self, address: u64, _: usize) {
        let _bound = self.context.bind();
        // SAFETY: the caller's promise.
        let _ = unsafe { call!(cuMemFreeHost(ptr::with_exposed_provenance_mut(address as usize))) };
    }

    unsafe fn is_raised(&self, flag: Global<u32>) -> bool {
        let flag = ptr::with_exposed_provenance_mut(flag.address() as usize);
        // SAFETY: the caller's promise, and the device writes the word whole.
        unsafe { AtomicU32::from_ptr(flag) }.load(Ordering::Acquire) != 0
    }

    unsafe fn upload(
        &self,
        stream: RawStream,
        to: u64,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, handle(stream))) }
    }

    unsafe fn download(
        &self,
        stream: RawStream,
        to: *mut u8,
        from: u64,
        bytes: usize,
    ) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, handle(stream))) }
    }

    unsafe fn copy(&self, stream: RawStream, to: u64, from: u64, bytes: usize) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemcpyDtoDAsync_v2(to, from, bytes, handle(stream))) }
    }

    unsafe fn set(&self, stream: RawStream, to: u64, byte: u8, bytes: usize) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemsetD8Async(to, byte, bytes, handle(stream))) }
    }

    fn prepare_blas(&self) -> Result<usize> {
        let _bound = self.context.bind()?;
        self.cublas.prepare(&self.info)
    }

    unsafe fn gemm(&self, stream: RawStream, call: &crate::blas::GemmCall) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        unsafe { self.cublas.gemm(handle(stream).cast(), call) }
    }

    unsafe fn launch(&self, stream: RawStream, launch: &Launch<'_>) -> Result<()> {
        let _bound = self.context.bind()?;
        let function = self.function(ptx::index_of(launch.entry)?)?;
        let super::Geometry { grid: [x, y, z], threads, shared_bytes } = launch.geometry;
        let mut arguments = [launch.params.cast_mut().cast()];
        // SAFETY: the caller vouches for the kernel. Its one argument is copied before this returns.
        unsafe {
            call!(cuLaunchKernel(
                function,
                x,
                y,
                z,
                threads,
                1,
                1,
                shared_bytes,
                handle(stream),
                arguments.as_mut_ptr(),
                ptr::null_mut()
            ))
        }
    }

    fn load(&self, entry: &'static Entry) -> Result<()> {
        let _bound = self.context.bind()?;
        self.function(ptx::index_of(entry)?).map(drop)
    }

    fn load_all(&self) -> Result<()> {
        let _bound = self.context.bind()?;
        let runs_here =
            |name: &str| !name.ends_with("_sm90") || self.info.compute_capability >= (9, 0);
        let mut modules = ptx::MODULES.iter().enumerate().filter(|(_, (name, _))| runs_here(name));
        modules.try_for_each(|(index, _)| self.function(index).map(drop))
    }

    fn graphs(&self) -> Option<&dyn Graphs> {
        Some(self)
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let _bound = self.context.bind();
        self.modules.clear();
        drop(std::mem::take(&mut self.cublas));
        // SAFETY: every allocation keeps the device open, so all have been freed.
        let _ = unsafe { call!(cuMemPoolDestroy(self.pool)) };
    }
}
