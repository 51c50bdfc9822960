//! The emulator as a back end.

use super::{
    Emulator,
    queue::{
        Queues, State,
        trace::{self, Call},
    },
};
use crate::{
    Error, Result,
    runtime::{
        Access,
        backend::{Backend, Launch, RawEvent, RawGraph, RawStream, Timing, host_out_of_memory},
    },
};
use selvedge_device::{
    arch::{
        Global,
        engine::{self, Region},
    },
    kernel::Entry,
};
use std::{
    alloc, ptr,
    time::{Duration, Instant},
};

pub(super) struct Emulated {
    settings: Emulator,
    /// An event is the nanoseconds since this.
    opened: Instant,
    queues: Queues,
}

fn host(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

fn layout(bytes: usize) -> Option<alloc::Layout> {
    alloc::Layout::from_size_align(bytes, 256).ok()
}

impl Emulated {
    pub fn new(settings: Emulator) -> Self {
        Self { queues: Queues::new(settings.seed), opened: Instant::now(), settings }
    }

    /// # Safety
    /// As `ptr::copy_nonoverlapping`.
    unsafe fn transfer(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let _exclusive = self.queues.state();
        // SAFETY: the caller's promise.
        unsafe { to.copy_from_nonoverlapping(from, bytes) };
        Ok(())
    }
}

impl Backend for Emulated {
    fn create_stream(&self) -> Result<RawStream> {
        Ok(self.queues.create())
    }

    unsafe fn adopt_stream(&self, _: RawStream) -> Result<RawStream> {
        self.create_stream()
    }

    unsafe fn destroy_stream(&self, stream: RawStream) {
        self.queues.destroy(stream);
    }

    fn synchronize(&self, _: RawStream) -> Result<()> {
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
        let mut state = self.queues.state();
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
            self.queues.state().allocated -= bytes as u64;
        }
    }

    fn bytes_in_use(&self) -> Result<u64> {
        Ok(self.queues.state().allocated)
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
        let _exclusive = self.queues.state();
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

    unsafe fn copy(&self, stream: RawStream, to: u64, from: u64, bytes: usize) -> Result<()> {
        self.queues.give(stream, move |_| {
            // SAFETY: the caller vouches for both ranges, and that they are apart.
            unsafe { host(to).copy_from_nonoverlapping(host(from), bytes) };
            Ok(())
        })
    }

    unsafe fn set(&self, stream: RawStream, to: u64, byte: u8, bytes: usize) -> Result<()> {
        self.queues.give(stream, move |_| {
            // SAFETY: the caller vouches for the range.
            unsafe { host(to).write_bytes(byte, bytes) };
            Ok(())
        })
    }

    fn prepare_blas(&self) -> Result<usize> {
        // It needs none, but a token one is tracked as a GPU's is.
        Ok(256)
    }

    unsafe fn gemm(&self, stream: RawStream, &call: &crate::blas::GemmCall) -> Result<()> {
        self.queues.give(stream, move |_| {
            // SAFETY: the caller vouches for the matrices, and the queues run one piece at a time.
            unsafe { call.emulate() };
            Ok(())
        })
    }

    unsafe fn launch(&self, stream: RawStream, launch: &Launch<'_>) -> Result<()> {
        let Launch { entry, geometry, accesses, .. } = *launch;
        let checks = accesses.iter().filter_map(|view| view.allocation.check());
        let flags = checks.map(|check| Region::new(check.sink.flag.address(), 4, &[], &[], true));
        let regions: Vec<_> = accesses.iter().map(Access::region).chain(flags).collect();
        // SAFETY: the caller's promise.
        let params = unsafe { launch.copy_params() };
        let check_races = self.settings.check_races;
        self.queues.give(stream, move |state: &mut State| {
            let run = engine::Launch {
                geometry,
                regions: &regions,
                seed: state.next_seed(),
                check_races,
            };
            // SAFETY: the regions lie in padded allocations that the accesses keep alive, and the
            // state's lock keeps other threads out of them.
            let outcome = unsafe { engine::run(entry, params.as_ptr().cast(), &run) };
            outcome.map_err(|reason| Error::Kernel { kernel: entry.name, reason })
        })
    }

    fn load(&self, _: &'static Entry) -> Result<()> {
        Ok(())
    }

    fn load_all(&self) -> Result<()> {
        Ok(())
    }

    fn capture(&self, stream: RawStream, work: &mut dyn FnMut() -> Result<()>) -> Result<RawGraph> {
        self.queues.capture(stream, work)
    }

    unsafe fn launch_graph(&self, _: RawStream, graph: RawGraph) -> Result<()> {
        self.queues.replay(graph)
    }

    /// Its work goes with the stream that captured it.
    unsafe fn destroy_graph(&self, _: RawGraph) {}
}
