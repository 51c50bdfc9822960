//! A device's memory for checks. One that stayed empty is used again with no device work.

use super::check::{Check, RECORD_BYTES};
use crate::{
    Result,
    backend::{Backend, RawEvent, RawStream, Timing},
    runtime::ordering::Context,
    sync::lock,
};
use selvedge_kernel::{
    Global,
    fault::{FaultSink, RECORD_WORDS},
};
use std::sync::Mutex;

const CHECKS_A_BATCH: usize = 256;
const RECORDS_BYTES: usize = CHECKS_A_BATCH * RECORD_BYTES;
const FLAGS_BYTES: usize = CHECKS_A_BATCH * size_of::<u32>();

#[derive(Default)]
pub(in crate::runtime) struct CheckPool(Mutex<Supply>);

#[derive(Default)]
struct Supply {
    /// The first check of each batch.
    batches: Vec<FaultSink>,
    empty: Vec<FaultSink>,
    /// Follows the clearing of every empty check, unless that is known to have finished. The host
    /// must not wait for it, since a busy GPU gets to it late.
    cleared: Option<RawEvent>,
    /// Whether any check has come back with a report, which a taint may still carry.
    has_reported: bool,
}

impl CheckPool {
    /// A check that is empty for the later work of `stream`. A graph may be replayed on any stream,
    /// and so names none.
    pub fn take(&self, context: &Context, stream: Option<RawStream>) -> Result<FaultSink> {
        let mut supply = lock(&self.0);
        loop {
            if let Some(&check) = supply.empty.last() {
                supply.follow_clearing(&*context.backend, stream)?;
                supply.empty.pop();
                return Ok(check);
            }
            supply.add_batch(context)?;
        }
    }

    /// Whether no check has ever found anything. It costs less than a call to the driver.
    ///
    /// # Safety
    /// The device is a GPU. The emulator's flags may be read only between its kernels.
    pub unsafe fn is_spotless(&self) -> bool {
        let supply = lock(&self.0);
        let is_down = |batch: &FaultSink| {
            let pairs = std::ptr::with_exposed_provenance::<u64>(batch.flag.address() as usize);
            // SAFETY: the flags are pinned memory, which is aligned and lives as long as the device.
            (0..CHECKS_A_BATCH / 2).all(|pair| unsafe { pairs.add(pair).read_volatile() } == 0)
        };
        !supply.has_reported && supply.batches.iter().all(is_down)
    }

    /// # Safety
    /// The check came from `take`, all work on it has finished, and it is not used again.
    pub unsafe fn give_back(&self, context: &Context, check: &Check) {
        let mut supply = lock(&self.0);
        let is_empty = check.is_empty(context);
        supply.has_reported |= !is_empty;
        // SAFETY: the caller's promise.
        if is_empty || unsafe { supply.clear(context, check.sink, 1) }.is_ok() {
            supply.empty.push(check.sink);
        }
    }

    /// # Safety
    /// All work on every check has finished, and none is used again.
    pub unsafe fn free(&self, context: &Context) {
        let (backend, service) = (&*context.backend, context.service);
        let mut supply = lock(&self.0);
        supply.set_cleared(backend, None);
        for batch in supply.batches.drain(..) {
            // SAFETY: the caller's promise, and `add_batch` allocated these sizes.
            unsafe {
                backend.free(service, batch.record.address(), RECORDS_BYTES);
                backend.free_pinned(batch.flag.address(), FLAGS_BYTES);
            }
        }
    }
}

impl Supply {
    fn add_batch(&mut self, context: &Context) -> Result<()> {
        let (backend, service) = (&*context.backend, context.service);
        let record = context.with_room(|| backend.allocate(service, RECORDS_BYTES))?;
        // SAFETY: on failure, nothing else knows of the records.
        let flag = backend.allocate_pinned(FLAGS_BYTES).inspect_err(|_| unsafe {
            backend.free(service, record, RECORDS_BYTES);
        })?;
        let first = FaultSink { record: Global::at(record), flag: Global::at(flag) };
        self.batches.push(first);
        // SAFETY: the checks are new.
        unsafe { self.clear(context, first, CHECKS_A_BATCH)? };
        self.empty.extend((0..CHECKS_A_BATCH as u64).map(|check| FaultSink {
            record: first.record.add(check * RECORD_WORDS as u64),
            flag: first.flag.add(check),
        }));
        Ok(())
    }

    /// # Safety
    /// No work uses the `count` checks that begin at `first`.
    unsafe fn clear(&mut self, context: &Context, first: FaultSink, count: usize) -> Result<()> {
        let (backend, service) = (&*context.backend, context.service);
        let flags = std::ptr::with_exposed_provenance_mut::<u32>(first.flag.address() as usize);
        // SAFETY: the caller's promise, and flags are host memory.
        unsafe {
            flags.write_bytes(0, count);
            backend.set(service, first.record.address(), 0, count * RECORD_BYTES)?;
        }
        self.set_cleared(backend, Some(backend.record_event(service, Timing::Off)?));
        Ok(())
    }

    fn follow_clearing(&mut self, backend: &dyn Backend, stream: Option<RawStream>) -> Result<()> {
        let Some(cleared) = self.cleared else { return Ok(()) };
        match stream {
            Some(stream) if !backend.has_happened(cleared)? => {
                return backend.wait_event(stream, cleared);
            }
            Some(_) => {}
            None => backend.synchronize_event(cleared)?,
        }
        self.set_cleared(backend, None);
        Ok(())
    }

    fn set_cleared(&mut self, backend: &dyn Backend, event: Option<RawEvent>) {
        if let Some(earlier) = std::mem::replace(&mut self.cleared, event) {
            // SAFETY: nothing else holds the event. Waits for it outlive it.
            unsafe { backend.destroy_event(earlier) };
        }
    }
}
