//! The emulated card: its memory, and the commands that it carries out.

use super::{
    queue::{Event, Item, Queues},
    settings::Emulator,
};
use crate::{
    Error, Result,
    backend::{GemmCall, OwnedLaunch, RawEvent, RawRange, RawStream},
};
use selvedge_kernel::engine::{self, View};
use std::{alloc, collections::HashMap, ptr, sync::Arc, time::Instant};

/// As a driver does, it lets the host run only this far ahead of a stream.
const QUEUE_DEPTH: usize = 1024;
pub(super) const ALIGNMENT: usize = 256;

/// Addresses are the host's.
pub(super) enum Command {
    Copy { to: u64, from: u64, bytes: usize },
    Set { to: u64, byte: u8, bytes: usize },
    Gemm(GemmCall),
    Launch(OwnedLaunch, Vec<View>),
    Free(RawRange),
}

pub(super) struct Machine {
    settings: Emulator,
    queues: Queues<Command>,
    /// Each stream's first failure since it was last waited for.
    failures: HashMap<RawStream, Error>,
    events: HashMap<u64, Arc<Event>>,
    /// The latest number given to a stream or an event.
    handles: u64,
    /// Changes with each launch.
    seed: u64,
    pub allocated: u64,
}

pub(super) fn host(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// Uninitialised memory. `bytes` is not zero.
pub(super) fn allocate_on_host(bytes: usize) -> Option<u64> {
    let layout = alloc::Layout::from_size_align(bytes.max(1), ALIGNMENT).ok()?;
    // SAFETY: the size is not zero.
    let memory = unsafe { alloc::alloc(layout) };
    (!memory.is_null()).then(|| memory.expose_provenance() as u64)
}

/// # Safety
/// It came from [`allocate_on_host`] with this size, and is not used again.
pub(super) unsafe fn free_on_host(address: u64, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let layout = alloc::Layout::from_size_align_unchecked(bytes.max(1), ALIGNMENT);
        alloc::dealloc(host(address), layout);
    }
}

impl Machine {
    pub fn new(settings: Emulator) -> Self {
        let (failures, events, seed) = (HashMap::new(), HashMap::new(), settings.seed);
        let queues = Queues::new(seed);
        Self { settings, queues, failures, events, handles: 0, seed, allocated: 0 }
    }

    pub fn new_handle(&mut self) -> u64 {
        self.handles += 1;
        self.handles
    }

    pub fn allocate(&mut self, bytes: usize) -> Result<u64> {
        let address = self.has_room(bytes).then(|| self.reserve(bytes)).flatten();
        let address = address.ok_or_else(|| self.out_of_memory(bytes))?;
        // SAFETY: the reservation is new and this large.
        unsafe { self.map(address, bytes) }.map(|()| address)
    }

    /// Host memory that is not yet touched, and so costs only addresses.
    pub fn reserve(&self, bytes: usize) -> Option<u64> {
        if self.settings.runs_nothing { Some(1 << 40) } else { allocate_on_host(bytes) }
    }

    /// # Safety
    /// The bytes are reserved, and not in use.
    pub unsafe fn map(&mut self, address: u64, bytes: usize) -> Result<()> {
        if !self.has_room(bytes) {
            return Err(self.out_of_memory(bytes));
        }
        if !self.settings.runs_nothing {
            // SAFETY: the caller's promise.
            unsafe { host(address).write_bytes(engine::POISON, bytes) };
        }
        self.allocated += bytes as u64;
        Ok(())
    }

    fn has_room(&self, bytes: usize) -> bool {
        bytes as u64 <= self.settings.info.memory_bytes - self.allocated
    }

    fn out_of_memory(&self, bytes: usize) -> Error {
        let (device, total) = (self.settings.info.to_string(), self.settings.info.memory_bytes);
        Error::OutOfMemory { device, requested: bytes as u64, free: total - self.allocated, total }
    }

    /// # Safety
    /// The command's memory is valid in the stream's order, and a launch has its kernel's
    /// parameters.
    pub unsafe fn submit(&mut self, stream: RawStream, command: Command) -> Result<()> {
        self.push(stream, Item::Command(command));
        if self.settings.queues_work { Ok(()) } else { self.synchronize(stream) }
    }

    pub fn record(&mut self, stream: RawStream) -> RawEvent {
        let (handle, event) = (self.new_handle(), Event { stream, happened: Default::default() });
        let event = Arc::new(event);
        self.events.insert(handle, event.clone());
        self.push(stream, Item::Record(event));
        RawEvent(handle)
    }

    pub fn event(&self, event: RawEvent) -> Arc<Event> {
        self.events[&event.0].clone()
    }

    pub fn forget(&mut self, event: RawEvent) {
        self.events.remove(&event.0);
    }

    pub fn wait(&mut self, waiter: RawStream, event: RawEvent) {
        if !self.settings.ignores_waits {
            self.push(waiter, Item::Wait(self.event(event)));
        }
    }

    /// Each asking brings it nearer.
    pub fn is_idle(&mut self, stream: RawStream) -> bool {
        if self.queues.len(stream) > 0 {
            self.step(stream);
        }
        self.queues.len(stream) == 0
    }

    /// Runs all of the stream's work, and gives its first failure.
    pub fn synchronize(&mut self, stream: RawStream) -> Result<()> {
        self.drain_to(stream, 0);
        self.failures.remove(&stream).map_or(Ok(()), Err)
    }

    /// Runs the work before the event, and gives its stream's first failure.
    pub fn synchronize_event(&mut self, event: RawEvent) -> Result<()> {
        while !self.poll(event) {}
        self.failures.remove(&self.event(event).stream).map_or(Ok(()), Err)
    }

    /// Whether the event has happened. Each asking brings it nearer.
    pub fn poll(&mut self, event: RawEvent) -> bool {
        let event = self.event(event);
        if event.happened.get().is_none() {
            self.step(event.stream);
        }
        event.happened.get().is_some()
    }

    fn push(&mut self, stream: RawStream, item: Item<Command>) {
        self.queues.push(stream, item);
        self.drain_to(stream, if self.settings.queues_work { QUEUE_DEPTH } else { 0 });
    }

    /// Runs the stream's work until no more than `len` items are left.
    pub fn drain_to(&mut self, stream: RawStream, len: usize) {
        while self.queues.len(stream) > len {
            self.step(stream);
        }
    }

    fn step(&mut self, wanted: RawStream) {
        let Some((stream, item)) = self.queues.step(wanted) else { return };
        let failure = match item {
            // SAFETY: `submit`'s caller vouched for it, and the queues keep the streams' order.
            Item::Command(command) => unsafe { self.run(command) }.err(),
            Item::Record(event) => {
                event.happened.get_or_init(Instant::now);
                None
            }
            // What the waiter goes on to read may be the work that failed.
            Item::Wait(event) => self.failures.get(&event.stream).cloned(),
        };
        if let Some(error) = failure {
            self.failures.entry(stream).or_insert(error);
        }
    }

    /// # Safety
    /// The command's memory is valid now.
    unsafe fn run(&mut self, command: Command) -> Result<()> {
        if let Command::Free(range) = command {
            self.allocated -= range.mapped as u64;
        }
        // SAFETY: the caller's promise. `&mut self` keeps other threads out of device memory.
        unsafe {
            match command {
                _ if self.settings.runs_nothing => {}
                Command::Copy { to, from, bytes } => {
                    host(to).copy_from_nonoverlapping(host(from), bytes);
                }
                Command::Set { to, byte, bytes } => host(to).write_bytes(byte, bytes),
                Command::Gemm(call) => call.emulate(),
                Command::Launch(launch, views) => return self.launch(&launch, &views),
                // Work that should have come first may still read it.
                Command::Free(range) if self.settings.ignores_waits => {
                    host(range.address).write_bytes(engine::POISON, range.mapped);
                }
                Command::Free(range) => free_on_host(range.address, range.reserved),
            }
        }
        Ok(())
    }

    /// # Safety
    /// The views lie in padded allocations that are live.
    unsafe fn launch(&mut self, launch: &OwnedLaunch, views: &[View]) -> Result<()> {
        let launch = launch.borrow();
        #[cfg(feature = "internals")]
        crate::backend::launch_log::note(launch.entry.name);
        self.seed = self.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let (geometry, check_races) = (launch.geometry, self.settings.check_races);
        let is_turing = self.settings.info.is_turing();
        let run = engine::Launch { geometry, views, seed: self.seed, check_races, is_turing };
        // SAFETY: the caller's promise, and an `OwnedLaunch` holds its kernel's parameters.
        let outcome = unsafe { engine::run(launch.entry, launch.params, &run) };
        outcome.map_err(|reason| Error::Kernel { kernel: launch.entry.name, reason })
    }
}

impl Drop for Machine {
    /// An adopted stream is never destroyed, and may still have memory to free.
    fn drop(&mut self) {
        while let Some(stream) = self.queues.any_busy() {
            self.drain_to(stream, 0);
        }
    }
}
