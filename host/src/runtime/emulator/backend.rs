//! The emulator as a back end.

use super::{
    Emulator,
    trace::{self, Call},
};
use crate::{
    Error, Result,
    runtime::{
        Access,
        backend::{Backend, Launch, RawEvent, RawStream, Timing, host_out_of_memory},
        lock,
    },
};
use selvedge_device::arch::{
    Global,
    engine::{self, Region},
};
use std::{
    alloc, ptr,
    sync::Mutex,
    time::{Duration, Instant},
};

/// Work runs at once, on the calling thread, so streams have nothing to wait for.
pub(super) struct Emulated {
    settings: Emulator,
    /// An event is the nanoseconds since this.
    opened: Instant,
    /// Held during every access to device memory: kernels read a little beyond their views, which
    /// on the host would race with another thread's kernel.
    state: Mutex<State>,
}

struct State {
    seed: u64,
    allocated: u64,
    streams: usize,
}

fn host(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

fn layout(bytes: usize) -> Option<alloc::Layout> {
    alloc::Layout::from_size_align(bytes, 256).ok()
}

impl Emulated {
    pub fn new(settings: Emulator) -> Self {
        let state = Mutex::new(State { seed: settings.seed, allocated: 0, streams: 0 });
        Self { state, opened: Instant::now(), settings }
    }

    /// # Safety
    /// As `ptr::copy_nonoverlapping`.
    unsafe fn transfer(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let _exclusive = lock(&self.state);
        // SAFETY: the caller's promise.
        unsafe { to.copy_from_nonoverlapping(from, bytes) };
        Ok(())
    }
}

impl Backend for Emulated {
    fn create_stream(&self) -> Result<RawStream> {
        let mut state = lock(&self.state);
        state.streams += 1;
        Ok(RawStream(state.streams))
    }

    unsafe fn adopt_stream(&self, _: RawStream) -> Result<RawStream> {
        self.create_stream()
    }

    unsafe fn destroy_stream(&self, _: RawStream) {}

    fn synchronize(&self, stream: RawStream) -> Result<()> {
        trace::note(Call::Synchronize(stream));
        Ok(())
    }

    fn is_idle(&self, _: RawStream) -> bool {
        true
    }

    fn record_event(&self, stream: RawStream, _: Timing) -> Result<RawEvent> {
        trace::note(Call::Record(stream));
        Ok(RawEvent(self.opened.elapsed().as_nanos() as u64))
    }

    unsafe fn destroy_event(&self, _: RawEvent) {}

    fn wait_event(&self, waiter: RawStream, _: RawEvent) -> Result<()> {
        trace::note(Call::Wait(waiter));
        Ok(())
    }

    fn synchronize_event(&self, _: RawEvent) -> Result<()> {
        Ok(())
    }

    fn has_happened(&self, _: RawEvent) -> Result<bool> {
        Ok(true)
    }

    fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        Ok(Duration::from_nanos(end.0.saturating_sub(start.0)))
    }

    fn allocate(&self, _: RawStream, bytes: usize) -> Result<u64> {
        let mut state = lock(&self.state);
        let (info, requested) = (&self.settings.info, bytes as u64);
        let free = info.memory_bytes - state.allocated;
        let layout = layout(bytes).filter(|_| requested <= free);
        // SAFETY: the trait rules out a size of zero.
        let memory = layout.map_or(ptr::null_mut(), |layout| unsafe { alloc::alloc(layout) });
        if memory.is_null() {
            return Err(Error::OutOfMemory {
                device: info.to_string(),
                requested,
                free,
                total: info.memory_bytes,
            });
        }
        // SAFETY: the memory is new and this large.
        unsafe { memory.write_bytes(engine::POISON, bytes) };
        state.allocated += requested;
        Ok(memory.expose_provenance() as u64)
    }

    unsafe fn free(&self, stream: RawStream, address: u64, bytes: usize) {
        trace::note(Call::Free(stream));
        if let Some(layout) = layout(bytes) {
            // SAFETY: `allocate` made it with this layout, and all work on it has run.
            unsafe { alloc::dealloc(host(address), layout) };
            lock(&self.state).allocated -= bytes as u64;
        }
    }

    fn bytes_in_use(&self) -> Result<u64> {
        Ok(lock(&self.state).allocated)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        // SAFETY: the trait rules out a size of zero.
        let memory =
            layout(bytes).map_or(ptr::null_mut(), |layout| unsafe { alloc::alloc(layout) });
        if memory.is_null() {
            return Err(host_out_of_memory(bytes));
        }
        Ok(memory.expose_provenance() as u64)
    }

    unsafe fn free_pinned(&self, address: u64, bytes: usize) {
        if let Some(layout) = layout(bytes) {
            // SAFETY: `allocate_pinned` made it with this layout, and all work on it has run.
            unsafe { alloc::dealloc(host(address), layout) };
        }
    }

    unsafe fn is_raised(&self, flag: Global<u32>) -> bool {
        let _exclusive = lock(&self.state);
        // SAFETY: the caller's promise, and no kernel is running.
        unsafe { host(flag.address()).cast::<u32>().read() != 0 }
    }

    unsafe fn upload(&self, _: RawStream, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges, and host buffers are never device memory.
        unsafe { self.transfer(host(to), from, bytes) }
    }

    unsafe fn download(&self, _: RawStream, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: as for `upload`.
        unsafe { self.transfer(to, host(from), bytes) }
    }

    unsafe fn copy(&self, _: RawStream, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges, and that they are apart.
        unsafe { self.transfer(host(to), host(from), bytes) }
    }

    unsafe fn set(&self, _: RawStream, to: u64, byte: u8, bytes: usize) -> Result<()> {
        let _exclusive = lock(&self.state);
        // SAFETY: the caller vouches for the range.
        unsafe { host(to).write_bytes(byte, bytes) };
        Ok(())
    }

    fn prepare_blas(&self) -> Result<usize> {
        Ok(0)
    }

    unsafe fn gemm(&self, _: RawStream, call: &crate::blas::GemmCall) -> Result<()> {
        let _exclusive = lock(&self.state);
        // SAFETY: the caller vouches for the matrices, and the lock keeps other threads out.
        unsafe { call.emulate() };
        Ok(())
    }

    unsafe fn launch(&self, _: RawStream, launch: &Launch<'_>) -> Result<()> {
        let Launch { entry, geometry, params, accesses } = *launch;
        let checks = accesses.iter().filter_map(|view| view.allocation.check());
        let flags = checks.map(|check| Region::new(check.sink.flag.address(), 4, &[], &[], true));
        let regions: Vec<_> = accesses.iter().map(Access::region).chain(flags).collect();
        let mut state = lock(&self.state);
        state.seed = state.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let check_races = self.settings.check_races;
        let run = engine::Launch { geometry, regions: &regions, seed: state.seed, check_races };
        // SAFETY: the regions lie in padded allocations that the accesses keep alive, and the lock
        // keeps other threads out of them.
        let outcome = unsafe { engine::run(entry, params, &run) };
        outcome.map_err(|reason| Error::Kernel { kernel: entry.name, reason })
    }
}
