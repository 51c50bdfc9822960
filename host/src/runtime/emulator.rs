//! The back end that runs the kernels' own source on the CPU.

use super::{
    Access, Device, DeviceInfo,
    backend::{Backend, Launch, RawEvent, RawStream, Timing},
    lock,
};
use crate::{Error, Result};
use selvedge_device::arch::{
    Global,
    engine::{self, Region},
};
use std::{
    alloc, ptr,
    sync::Mutex,
    time::{Duration, Instant},
};

/// Settings for an emulated device, which runs the GPU's kernels on the CPU and checks them.
///
/// It needs no GPU, driver or toolkit. It is far slower than a GPU, and meant for tests.
///
/// ```
/// let device = selvedge::Emulator::new().seed(7).check_races(true).device();
/// assert_eq!(device.info().name(), "emulator");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Emulator {
    seed: u64,
    check_races: bool,
    info: DeviceInfo,
}

impl Emulator {
    /// Seed 0, no race checks and 8 GiB of memory.
    pub fn new() -> Self {
        let info = DeviceInfo {
            ordinal: None,
            name: "emulator".into(),
            memory_bytes: 8 << 30,
            compute_capability: (9, 0),
            multiprocessors: 4,
            shared_bytes: 227 << 10,
            l2_bytes: 50 << 20,
        };
        Self { seed: 0, check_races: false, info }
    }

    /// Decides the order in which blocks and threads run.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Also reports conflicting accesses with no barrier between them. This takes much more time
    /// and memory.
    pub fn check_races(mut self, check: bool) -> Self {
        self.check_races = check;
        self
    }

    /// The most that the device may allocate. Host memory is taken only as it is needed.
    pub fn memory_bytes(mut self, bytes: u64) -> Self {
        self.info.memory_bytes = bytes;
        self
    }

    /// Poses as the least capable card supported, so that tests reach the plans made for it.
    #[doc(hidden)]
    pub fn smallest_card(mut self) -> Self {
        self.info.compute_capability = (8, 6);
        self.info.shared_bytes = 99 << 10;
        self.info.l2_bytes = 1 << 20;
        self
    }

    /// A new device. Tensors of one emulator cannot be used on another.
    pub fn device(&self) -> Device {
        let state = Mutex::new(State { seed: self.seed, allocated: 0 });
        let backend = Emulated { settings: self.clone(), opened: Instant::now(), state };
        Device::new(Box::new(backend), self.info.clone(), RawStream(0))
    }
}

impl Default for Emulator {
    fn default() -> Self {
        Self::new()
    }
}

/// Work runs at once, on the calling thread, so streams have nothing to wait for.
struct Emulated {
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
}

fn host(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

fn layout(bytes: usize) -> Option<alloc::Layout> {
    alloc::Layout::from_size_align(bytes, 256).ok()
}

impl Emulated {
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
        Ok(RawStream(0))
    }

    unsafe fn destroy_stream(&self, _: RawStream) {}

    fn synchronize(&self, _: RawStream) -> Result<()> {
        Ok(())
    }

    fn is_idle(&self, _: RawStream) -> bool {
        true
    }

    fn record_event(&self, _: RawStream, _: Timing) -> Result<RawEvent> {
        Ok(RawEvent(self.opened.elapsed().as_nanos() as u64))
    }

    unsafe fn destroy_event(&self, _: RawEvent) {}

    fn wait_event(&self, _: RawStream, _: RawEvent) -> Result<()> {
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

    unsafe fn free(&self, _: RawStream, address: u64, bytes: usize) {
        if let Some(layout) = layout(bytes) {
            // SAFETY: `allocate` made it with this layout, and all work on it has run.
            unsafe { alloc::dealloc(host(address), layout) };
            lock(&self.state).allocated -= bytes as u64;
        }
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        // SAFETY: the trait rules out a size of zero.
        let memory =
            layout(bytes).map_or(ptr::null_mut(), |layout| unsafe { alloc::alloc(layout) });
        if memory.is_null() {
            let (call, name) = ("cuMemHostAlloc", "CUDA_ERROR_OUT_OF_MEMORY".into());
            return Err(Error::Driver { call, code: 2, name, log: String::new() });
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

    unsafe fn launch(&self, _: RawStream, launch: &Launch<'_>) -> Result<()> {
        let checks = launch.accesses.iter().filter_map(|view| view.allocation.check());
        let flags = checks.map(|check| Region::new(check.sink.flag.address(), 4, &[], &[], true));
        let regions: Vec<_> = launch.accesses.iter().map(Access::region).chain(flags).collect();
        let mut state = lock(&self.state);
        state.seed = state.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let run = engine::Launch {
            geometry: launch.geometry,
            regions: &regions,
            seed: state.seed,
            check_races: self.settings.check_races,
        };
        // SAFETY: the regions lie in padded allocations that the accesses keep alive, and the lock
        // keeps other threads out of them.
        let outcome = unsafe { engine::run(launch.entry, launch.params, &run) };
        outcome.map_err(|reason| Error::Kernel { kernel: launch.entry.name, reason })
    }
}
