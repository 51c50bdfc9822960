//! A GPU as a back end. Each method binds the context for its own duration.

use super::{
    allocator::Allocator,
    cache::Cache,
    context::Context,
    cublas::Cublas,
    driver::{self, call, handle, is_out_of_memory},
    event,
    module::Module,
    out_of_memory::{explain, out_of_memory},
    pool::Pool,
    sys,
    virtual_memory::VirtualMemory,
};
use crate::{
    Error, Result,
    backend::{
        Backend, DeviceInfo, GemmCall, Graphs, Launch, MemoryUsage, Ranges, RawEvent, RawRange,
        RawStream, Timing, Views, fork,
    },
    sync::lock,
};
use selvedge_kernel::{Entry, Geometry, Global};
use std::{
    collections::BTreeMap,
    env, ptr,
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

/// By default, this share of the card's memory is kept across waits, so that scratch costs no mapping.
const KEEPS_ONE_IN: u64 = 4;

const PER_THREAD_STREAM: RawStream = RawStream(2);

pub(crate) struct Cuda {
    info: DeviceInfo,
    allocator: Box<dyn Allocator>,
    virtual_memory: VirtualMemory,
    /// An idle stream, as old as the device: see [`Self::introduce_stream`].
    witness: RawStream,
    /// By the address of their kernel, each loaded on first use.
    modules: Mutex<BTreeMap<usize, Module>>,
    /// The driver compiles one module at a time, so threads that need the same one had better share it.
    loading: Mutex<()>,
    cublas: Cublas,
    pub(super) context: Context,
}

impl Cuda {
    pub fn open(ordinal: usize) -> Result<(Self, DeviceInfo)> {
        let (context, info) = Context::retain(ordinal)?;
        let _bound = context.bind()?;
        let hides_pools = cfg!(feature = "internals") && env::var_os("SELVEDGE_NO_POOLS").is_some();
        let allocator: Box<dyn Allocator> = if context.has_memory_pools()? && !hides_pools {
            Box::new(Pool::new(context.device)?)
        } else {
            Box::new(Cache::default())
        };
        allocator.set_limit(info.memory_bytes / KEEPS_ONE_IN)?;
        let virtual_memory = VirtualMemory::new(&context);
        let witness = new_stream().map_err(|error| explain(&info, error, 0))?;
        let modules = Mutex::default();
        let (loading, cublas) = (Mutex::default(), Cublas::new(driver::version()));
        let cuda = Self {
            info: info.clone(),
            allocator,
            virtual_memory,
            witness,
            modules,
            loading,
            cublas,
            context,
        };
        Ok((cuda, info))
    }

    /// Work that the host has waited for needs no wait on the device. But `compute-sanitizer`'s
    /// tracking of stream-ordered races credits such a wait only to the streams that existed then.
    /// A query of one of those passes it on to a new stream. The context must be bound.
    fn introduce_stream(&self) {
        // SAFETY: the stream is live.
        let _ = unsafe { call!(cuStreamQuery(handle(self.witness))) };
    }

    pub(super) fn function(&self, kernel: &'static Entry) -> Result<sys::CUfunction> {
        let key = ptr::from_ref(kernel).addr();
        let loaded = || lock(&self.modules).get(&key).map(|module| module.function);
        if let Some(function) = loaded() {
            return Ok(function);
        }
        let _turn = lock(&self.loading);
        if let Some(function) = loaded() {
            return Ok(function);
        }
        let ptx = kernel.ptx_for(self.info.compute_capability).ok_or_else(|| Error::Kernel {
            kernel: kernel.name,
            reason: "it has no PTX. Declare it in a library whose build.rs calls \
                     `selvedge_build::kernels()`, and not in a test or a program. One of \
                     selvedge's own needs its family in SELVEDGE_FAMILIES, if that is set"
                .into(),
        })?;
        let _bound = self.context.bind()?;
        let module = self.checked(Module::load(kernel.name, ptx, self.info.shared_bytes))?;
        Ok(lock(&self.modules).entry(key).or_insert(module).function)
    }

    /// For a call in which the driver or cuBLAS takes memory for itself.
    pub(super) fn checked<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| {
            let _bound = self.context.bind();
            explain(&self.info, error, 0)
        })
    }
}

/// The context must be bound.
fn new_stream() -> Result<RawStream> {
    let (mut stream, flags) = (ptr::null_mut(), sys::CU_STREAM_NON_BLOCKING);
    // SAFETY: the out pointer is valid.
    unsafe { call!(cuStreamCreate(&mut stream, flags))? };
    Ok(RawStream(stream.expose_provenance()))
}

impl Backend for Cuda {
    fn check_process(&self) -> Result<()> {
        fork::check()
    }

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
        self.allocator.after_wait();
        self.virtual_memory.unmap_idle();
        Ok(())
    }

    fn is_idle(&self, stream: RawStream) -> bool {
        let _bound = self.context.bind();
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamQuery(handle(stream))) }.is_ok()
    }

    fn lend(&self, _: RawStream, work: &mut dyn FnMut()) -> Result<()> {
        let _current = self.context.make_current()?;
        work();
        Ok(())
    }

    fn call_allocator(&self, _: RawStream, work: &mut dyn FnMut()) -> Result<()> {
        let _bound = self.context.bind()?;
        work();
        Ok(())
    }

    fn record_event(&self, stream: RawStream, timing: Timing) -> Result<RawEvent> {
        let _bound = self.context.bind()?;
        event::record(stream, timing)
    }

    unsafe fn destroy_event(&self, event: RawEvent) {
        let _bound = self.context.bind();
        // SAFETY: the caller's promise.
        unsafe { event::destroy(event) };
    }

    fn wait_event(&self, waiter: RawStream, event: RawEvent) -> Result<()> {
        let _bound = self.context.bind()?;
        event::wait(waiter, event)
    }

    fn synchronize_event(&self, event: RawEvent) -> Result<()> {
        let _bound = self.context.bind()?;
        event::synchronize(event)
    }

    fn has_happened(&self, event: RawEvent) -> Result<bool> {
        let _bound = self.context.bind()?;
        event::has_happened(event)
    }

    fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let _bound = self.context.bind()?;
        event::elapsed(start, end)
    }

    fn allocate(&self, stream: RawStream, bytes: usize) -> Result<u64> {
        let _bound = self.context.bind()?;
        if bytes as u64 > self.info.memory_bytes {
            return Err(out_of_memory(&self.info, bytes));
        }
        self.allocator.allocate(stream, bytes).map_err(|error| {
            // What was gathered for the failed request goes back, for other libraries to use.
            self.allocator.release_unused();
            explain(&self.info, error, bytes)
        })
    }

    unsafe fn free(&self, stream: RawStream, address: u64, bytes: usize) {
        let _bound = self.context.bind();
        // SAFETY: the caller's promise.
        unsafe { self.allocator.free(stream, address, bytes) };
    }

    fn release_unused(&self) {
        let _bound = self.context.bind();
        self.allocator.release_unused();
    }

    fn usage(&self) -> Result<MemoryUsage> {
        let _bound = self.context.bind()?;
        let (pool, mapped) = (self.allocator.usage()?, self.virtual_memory.bytes_in_use());
        Ok(MemoryUsage { in_use: pool.in_use + mapped, held: pool.held + mapped })
    }

    fn set_limit(&self, bytes: u64) -> Result<()> {
        let _bound = self.context.bind()?;
        self.allocator.set_limit(bytes)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        let _bound = self.context.bind()?;
        let mut memory = ptr::null_mut();
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the out pointer is valid.
        match unsafe { call!(cuMemHostAlloc(&mut memory, bytes, flags)) } {
            Err(error) if is_out_of_memory(&error) => {
                Err(Error::out_of_memory_in("the host", bytes))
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
        self.checked(self.cublas.prepare(&self.info))
    }

    fn has_epilogue(&self, call: &GemmCall) -> Result<bool> {
        let _bound = self.context.bind()?;
        self.checked(self.cublas.has_epilogue(call))
    }

    unsafe fn gemm(&self, stream: RawStream, call: &GemmCall) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        self.checked(unsafe { self.cublas.gemm(handle(stream).cast(), call) })
    }

    unsafe fn launch(&self, stream: RawStream, launch: &Launch, _: Views<'_>) -> Result<()> {
        // No capture forbids a launch on another stream, so this spares each one two driver calls.
        let _current = self.context.make_current()?;
        let function = self.function(launch.entry)?;
        let Geometry { grid: [x, y, z], threads, shared_bytes, .. } = launch.geometry;
        let mut arguments = [launch.params.cast_mut().cast()];
        #[cfg(feature = "internals")]
        crate::backend::launch_log::note(launch.entry.name);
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
        self.function(entry).map(drop)
    }

    fn graphs(&self) -> Option<&dyn Graphs> {
        Some(self)
    }

    fn ranges(&self) -> Option<&dyn Ranges> {
        (self.page_bytes() > 0).then_some(self)
    }
}

impl Ranges for Cuda {
    fn page_bytes(&self) -> usize {
        self.virtual_memory.page_bytes
    }

    fn reserve(&self, bytes: usize) -> Option<u64> {
        let _bound = self.context.bind().ok()?;
        self.virtual_memory.reserve(bytes)
    }

    unsafe fn map(&self, address: u64, bytes: usize) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.virtual_memory.map(address, bytes) };
        outcome.map_err(|error| explain(&self.info, error, bytes))
    }

    unsafe fn release(&self, stream: RawStream, range: RawRange) {
        let _bound = self.context.bind();
        // SAFETY: the caller's promise.
        unsafe { self.virtual_memory.release(stream, range) };
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let _bound = self.context.bind();
        lock(&self.modules).clear();
        self.cublas.destroy_handles();
        self.virtual_memory.close();
        // SAFETY: every allocation keeps the device open, so all have been freed. Nothing can
        // reach the stream after this.
        unsafe {
            self.allocator.close();
            self.destroy_stream(self.witness);
        }
    }
}
