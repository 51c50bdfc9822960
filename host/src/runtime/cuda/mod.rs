//! The CUDA back end. Each method binds the context for its own duration.

mod cache;
mod context;
mod driver;
mod graph;
mod module;
mod pool;

use super::{
    DeviceInfo,
    backend::{Backend, Graphs, Launch, RawEvent, RawStream, Timing, host_out_of_memory},
    ptx,
};
use crate::{Error, Result};
use cache::Cache;
use context::Context;
pub(super) use context::list;
use cust::sys::{self, CUresult};
use driver::{call, has_code, is_out_of_memory};
use module::Module;
#[cfg(feature = "internals")]
pub use module::compile_ptx;
use pool::Pool;
use selvedge_device::{arch::Global, kernel::Entry};
use std::{
    env, ptr,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

/// This share of the card's memory is kept across waits, so that scratch costs no mapping.
const KEEPS_ONE_IN: u64 = 4;

const PER_THREAD_STREAM: RawStream = RawStream(2);

/// Where device memory comes from. The context is bound for each method, and `allocate`, `free`,
/// `bytes_in_use` and `release_unused` are those of [`Backend`].
trait Allocator: Send + Sync {
    fn allocate(&self, cuda: &Cuda, stream: RawStream, bytes: usize) -> Result<u64>;
    unsafe fn free(&self, cuda: &Cuda, stream: RawStream, address: u64, bytes: usize);
    fn bytes_in_use(&self) -> Result<u64>;
    fn release_unused(&self, cuda: &Cuda);

    /// The host has waited for a stream, so more of what was freed may be idle.
    fn after_wait(&self, _: &Cuda) {}

    /// # Safety
    /// Everything has been freed, and it is not used again.
    unsafe fn close(&self, cuda: &Cuda);
}

pub(super) struct Cuda {
    info: DeviceInfo,
    allocator: Box<dyn Allocator>,
    /// An idle stream, as old as the device: see [`Self::introduce_stream`].
    witness: RawStream,
    /// In the order of `ptx::MODULES`, each loaded on first use.
    modules: Vec<OnceLock<Module>>,
    /// The driver compiles one module at a time, so threads that need the same one had better share it.
    loading: Mutex<()>,
    cublas: crate::blas::Cublas,
    context: Context,
}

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
        let kept_bytes = info.memory_bytes / KEEPS_ONE_IN;
        let hides_pools = cfg!(feature = "internals") && env::var_os("SELVEDGE_NO_POOLS").is_some();
        let allocator: Box<dyn Allocator> = if context.has_memory_pools()? && !hides_pools {
            Box::new(Pool::new(context.device, kept_bytes)?)
        } else {
            Box::new(Cache::new(kept_bytes))
        };
        let witness = new_stream().map_err(|error| explain(&info, error, 0))?;
        let modules = ptx::MODULES.iter().map(|_| OnceLock::new()).collect();
        let (loading, cublas) = (Mutex::default(), crate::blas::Cublas::new(driver::version()));
        let cuda =
            Self { info: info.clone(), allocator, witness, modules, loading, cublas, context };
        Ok((cuda, info))
    }

    /// Work that the host has waited for needs no wait on the device. But `compute-sanitizer`'s
    /// tracking of stream-ordered races credits such a wait only to the streams that existed then.
    /// A query of one of those passes it on to a new stream. The context must be bound.
    fn introduce_stream(&self) {
        // SAFETY: the stream is live.
        let _ = unsafe { call!(cuStreamQuery(handle(self.witness))) };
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
        let module = self.checked(Module::load(name, ptx, self.info.shared_bytes))?;
        Ok(self.modules[index].get_or_init(|| module).function)
    }

    /// For a call in which the driver or cuBLAS takes memory for itself. The context must be bound.
    fn checked<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| explain(&self.info, error, 0))
    }
}

/// The context must be bound.
fn new_stream() -> Result<RawStream> {
    let (mut stream, flags) = (ptr::null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING);
    // SAFETY: the out pointer is valid.
    unsafe { call!(cuStreamCreate(&mut stream, flags as u32))? };
    Ok(RawStream(stream.expose_provenance()))
}

/// Turns a status that means a full card into [`Error::OutOfMemory`].
fn explain(info: &DeviceInfo, error: Error, requested: usize) -> Error {
    let is_full = is_out_of_memory(&error) || crate::blas::is_out_of_memory(&error, free_bytes());
    if is_full { out_of_memory(info, requested) } else { error }
}

fn free_bytes() -> u64 {
    let (mut free, mut total) = (0, 0);
    // SAFETY: the out pointers are valid. With no context it fails, and nothing counts as free.
    let _ = unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) };
    free as u64
}

fn out_of_memory(info: &DeviceInfo, requested: usize) -> Error {
    let (requested, free) = (requested as u64, free_bytes());
    Error::OutOfMemory { device: info.to_string(), requested, free, total: info.memory_bytes }
}

impl Backend for Cuda {
    fn create_stream(&self) -> Result<RawStream> {
        let _bound = self.context.bind()?;
        self.checked(new_stream()).inspect(|_| self.introduce_stream())
    }

    unsafe fn adopt_stream(&self, stream: RawStream) -> Result<RawStream> {
        let refusal = |got, needs| Err(Error::argument("adopt_stream", "stream", got, needs));
        if stream == PER_THREAD_STREAM {
            return refusal("CU_STREAM_PER_THREAD", "the same stream on every thread");
        }
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        if !unsafe { self.context.owns(handle(stream))? } {
            return refusal("of another context", "of this device's primary context");
        }
        self.introduce_stream();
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
        unsafe { call!(cuStreamSynchronize(handle(stream)))? };
        self.allocator.after_wait(self);
        Ok(())
    }

    fn is_idle(&self, stream: RawStream) -> bool {
        let _bound = self.context.bind();
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamQuery(handle(stream))) }.is_ok()
    }

    fn lend(&self, _: RawStream, work: &mut dyn FnMut()) -> Result<()> {
        let _bound = self.context.bind()?;
        work();
        Ok(())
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
            // This returns at once. `compute-sanitizer` counts it as order, and the query not.
            outcome => outcome.and_then(|()| self.synchronize_event(event)).map(|()| true),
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
            return Err(out_of_memory(&self.info, bytes));
        }
        self.allocator.allocate(self, stream, bytes).map_err(|error| {
            // What was gathered for the failed request goes back, for other libraries to use.
            self.allocator.release_unused(self);
            explain(&self.info, error, bytes)
        })
    }

    unsafe fn free(&self, stream: RawStream, address: u64, bytes: usize) {
        let _bound = self.context.bind();
        // SAFETY: the caller's promise.
        unsafe { self.allocator.free(self, stream, address, bytes) };
    }

    fn release_unused(&self) {
        let _bound = self.context.bind();
        self.allocator.release_unused(self);
    }

    fn bytes_in_use(&self) -> Result<u64> {
        let _bound = self.context.bind()?;
        self.allocator.bytes_in_use()
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        let _bound = self.context.bind()?;
        let mut memory = ptr::null_mut();
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the out pointer is valid.
        match unsafe { call!(cuMemHostAlloc(&mut memory, bytes, flags)) } {
            Err(error) if is_out_of_memory(&error) => Err(host_out_of_memory(bytes)),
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
        self.checked(self.cublas.prepare(&self.info))
    }

    unsafe fn gemm(&self, stream: RawStream, call: &crate::blas::GemmCall) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        self.checked(unsafe { self.cublas.gemm(handle(stream).cast(), call) })
    }

    unsafe fn launch(&self, stream: RawStream, launch: &Launch<'_>) -> Result<()> {
        let _bound = self.context.bind()?;
        let function = self.function(ptx::index_of(launch.entry)?)?;
        let super::Geometry { grid: [x, y, z], threads, shared_bytes } = launch.geometry;
        let mut arguments = [launch.params.cast_mut().cast()];
        #[cfg(feature = "internals")]
        super::launch_log::note(launch.entry.name);
        // SAFETY: the caller vouches for the kernel. Its one argument is copied before this returns.
        self.checked(unsafe {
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
        })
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
        self.cublas.destroy_handles();
        // SAFETY: every allocation keeps the device open, so all have been freed. Nothing can
        // reach the stream after this.
        unsafe {
            self.allocator.close(self);
            self.destroy_stream(self.witness);
        }
    }
}
