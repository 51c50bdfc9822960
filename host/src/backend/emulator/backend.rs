//! The emulator as a back end.

use super::{
    machine::{self, Command, Machine},
    settings::Emulator,
    trace::{self, Call},
};
use crate::{
    Error, Result,
    backend::{
        Backend, GemmCall, Launch, MemoryUsage, OwnedLaunch, Ranges, RawEvent, RawRange, RawStream,
        Timing, Views,
    },
    sync::lock,
};
use selvedge_kernel::{Global, engine::View};
use std::{sync::Mutex, time::Duration};

/// The lock is held during every access to device memory: kernels read a little beyond their
/// views, which on the host would race with another thread's kernel.
pub(crate) struct Emulated(Mutex<Machine>);

impl Emulated {
    pub fn new(settings: Emulator) -> Self {
        Self(Mutex::new(Machine::new(settings)))
    }
}

impl Backend for Emulated {
    fn create_stream(&self) -> Result<RawStream> {
        Ok(RawStream(lock(&self.0).new_handle() as usize))
    }

    unsafe fn adopt_stream(&self, _: RawStream) -> Result<RawStream> {
        self.create_stream()
    }

    unsafe fn destroy_stream(&self, stream: RawStream) {
        let _ = lock(&self.0).synchronize(stream);
    }

    fn synchronize(&self, stream: RawStream) -> Result<()> {
        trace::note(Call::Synchronize(stream));
        lock(&self.0).synchronize(stream)
    }

    fn is_idle(&self, stream: RawStream) -> bool {
        lock(&self.0).is_idle(stream)
    }

    /// Other code's work on the host runs at once, so the stream's own must be done.
    fn lend(&self, stream: RawStream, work: &mut dyn FnMut()) -> Result<()> {
        lock(&self.0).synchronize(stream)?;
        work();
        Ok(())
    }

    /// As `lend`, but a kernel's failure is left for a call that can report it.
    fn call_allocator(&self, stream: RawStream, work: &mut dyn FnMut()) -> Result<()> {
        lock(&self.0).drain_to(stream, 0);
        work();
        Ok(())
    }

    fn record_event(&self, stream: RawStream, _: Timing) -> Result<RawEvent> {
        trace::note(Call::Record(stream));
        Ok(lock(&self.0).record(stream))
    }

    unsafe fn destroy_event(&self, event: RawEvent) {
        lock(&self.0).forget(event);
    }

    fn wait_event(&self, waiter: RawStream, event: RawEvent) -> Result<()> {
        trace::note(Call::Wait(waiter));
        lock(&self.0).wait(waiter, event);
        Ok(())
    }

    fn synchronize_event(&self, event: RawEvent) -> Result<()> {
        lock(&self.0).synchronize_event(event)
    }

    fn has_happened(&self, event: RawEvent) -> Result<bool> {
        Ok(lock(&self.0).poll(event))
    }

    fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let [start, end] =
            [start, end].map(|event| lock(&self.0).event(event).happened.get().copied());
        Ok(end.zip(start).map_or(Duration::ZERO, |(end, start)| end.duration_since(start)))
    }

    fn allocate(&self, _: RawStream, bytes: usize) -> Result<u64> {
        lock(&self.0).allocate(bytes)
    }

    unsafe fn free(&self, stream: RawStream, address: u64, bytes: usize) {
        // SAFETY: the caller's promise, and an allocation is a range that is mapped whole.
        unsafe { self.release(stream, RawRange { address, reserved: bytes, mapped: bytes }) };
    }

    fn usage(&self) -> Result<MemoryUsage> {
        let in_use = lock(&self.0).allocated;
        Ok(MemoryUsage { in_use, held: in_use })
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        machine::allocate_on_host(bytes).ok_or_else(|| Error::out_of_memory_in("the host", bytes))
    }

    unsafe fn free_pinned(&self, address: u64, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { machine::free_on_host(address, bytes) };
    }

    unsafe fn is_raised(&self, flag: Global<u32>) -> bool {
        let _exclusive = lock(&self.0);
        // SAFETY: the caller's promise, and no kernel is running.
        unsafe { machine::host(flag.address()).cast::<u32>().read() != 0 }
    }

    unsafe fn upload(
        &self,
        stream: RawStream,
        to: u64,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller vouches for both ranges, and host buffers are never device memory.
        unsafe { self.copy(stream, to, from.expose_provenance() as u64, bytes) }
    }

    unsafe fn download(
        &self,
        stream: RawStream,
        to: *mut u8,
        from: u64,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: as for `upload`.
        unsafe { self.copy(stream, to.expose_provenance() as u64, from, bytes) }
    }

    unsafe fn copy(&self, stream: RawStream, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges, and that they are apart.
        unsafe { lock(&self.0).submit(stream, Command::Copy { to, from, bytes }) }
    }

    unsafe fn set(&self, stream: RawStream, to: u64, byte: u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { lock(&self.0).submit(stream, Command::Set { to, byte, bytes }) }
    }

    fn prepare_blas(&self) -> Result<usize> {
        Ok(0)
    }

    fn has_epilogue(&self, _: &GemmCall) -> Result<bool> {
        Ok(true)
    }

    unsafe fn gemm(&self, stream: RawStream, call: &GemmCall) -> Result<()> {
        // SAFETY: the caller vouches for the matrices.
        unsafe { lock(&self.0).submit(stream, Command::Gemm(*call)) }
    }

    unsafe fn launch(&self, stream: RawStream, launch: &Launch, views: Views<'_>) -> Result<()> {
        let views = views()
            .into_iter()
            .map(|(footprint, is_writable)| View { footprint, is_writable })
            .collect();
        // SAFETY: the caller vouches for the parameters and the views.
        unsafe { lock(&self.0).submit(stream, Command::Launch(OwnedLaunch::new(launch), views)) }
    }

    fn ranges(&self) -> Option<&dyn Ranges> {
        Some(self)
    }
}

impl Ranges for Emulated {
    /// Far less than a GPU's, as its tensors are.
    fn page_bytes(&self) -> usize {
        machine::ALIGNMENT
    }

    fn reserve(&self, bytes: usize) -> Option<u64> {
        lock(&self.0).reserve(bytes)
    }

    unsafe fn map(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { lock(&self.0).map(address, bytes) }
    }

    unsafe fn release(&self, stream: RawStream, range: RawRange) {
        trace::note(Call::Free(stream));
        // SAFETY: the caller's promise.
        let _ = unsafe { lock(&self.0).submit(stream, Command::Free(range)) };
    }
}
