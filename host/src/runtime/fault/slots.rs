//! A device's supply of fault records. One that stayed empty is used again with no device work.

use crate::{
    Device, Error, Result, Stream,
    runtime::{
        backend::{Backend, RawEvent, RawStream, Timing},
        lock,
        recording::Mode,
    },
};
use selvedge_kernel::{
    Global,
    fault::{self, FaultSink, RECORD_WORDS},
};
use std::sync::Mutex;

const RECORD_BYTES: usize = RECORD_WORDS * size_of::<u64>();
const SLOTS_A_BATCH: usize = 256;
const RECORDS_BYTES: usize = SLOTS_A_BATCH * RECORD_BYTES;
const FLAGS_BYTES: usize = SLOTS_A_BATCH * size_of::<u32>();
/// A report is half written for a few instructions, and one read takes longer than that.
const READ_ATTEMPTS: usize = 1000;

#[derive(Default)]
pub(in crate::runtime) struct Slots(Mutex<Supply>);

#[derive(Default)]
struct Supply {
    /// The first slot of each batch.
    batches: Vec<FaultSink>,
    empty: Vec<FaultSink>,
    /// Follows the clearing of every empty slot, unless that is known to have finished. The host
    /// must not wait for it, since a busy GPU gets to it late.
    cleared: Option<RawEvent>,
}

impl Slots {
    /// A slot that is empty for the stream's later work.
    pub(super) fn take(&self, stream: &Stream) -> Result<FaultSink> {
        let (device, mut supply) = (stream.device(), lock(&self.0));
        loop {
            if let Some(&slot) = supply.empty.last() {
                supply.follow_clearing(stream)?;
                supply.empty.pop();
                return Ok(slot);
            }
            supply.add_batch(device)?;
        }
    }

    /// # Safety
    /// The slot came from `take`, all work on it has finished, and it is not used again.
    pub unsafe fn give_back(&self, device: &Device, slot: FaultSink) {
        let mut supply = lock(&self.0);
        // SAFETY: the caller's promise.
        if unsafe {
            !device.backend().is_raised(slot.flag) || supply.clear(device, slot, 1).is_ok()
        } {
            supply.empty.push(slot);
        }
    }

    /// # Safety
    /// All work on every slot has finished, and none is used again.
    pub unsafe fn free(&self, backend: &dyn Backend, service: RawStream) {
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
    fn add_batch(&mut self, device: &Device) -> Result<()> {
        let (backend, service) = (device.backend(), device.service_stream());
        let record = device.with_room(|| backend.allocate(service, RECORDS_BYTES))?;
        // SAFETY: on failure, nothing else knows of the records.
        let flag = backend.allocate_pinned(FLAGS_BYTES).inspect_err(|_| unsafe {
            backend.free(service, record, RECORDS_BYTES);
        })?;
        let first = FaultSink { record: Global::at(record), flag: Global::at(flag) };
        self.batches.push(first);
        // SAFETY: the slots are new.
        unsafe { self.clear(device, first, SLOTS_A_BATCH)? };
        self.empty.extend((0..SLOTS_A_BATCH as u64).map(|slot| FaultSink {
            record: first.record.add(slot * RECORD_WORDS as u64),
            flag: first.flag.add(slot),
        }));
        Ok(())
    }

    /// # Safety
    /// No work uses the `count` slots that begin at `first`.
    unsafe fn clear(&mut self, device: &Device, first: FaultSink, count: usize) -> Result<()> {
        let (backend, service) = (device.backend(), device.service_stream());
        let flags = std::ptr::with_exposed_provenance_mut::<u32>(first.flag.address() as usize);
        // SAFETY: the caller's promise, and flags are host memory.
        unsafe {
            flags.write_bytes(0, count);
            backend.set(service, first.record.address(), 0, count * RECORD_BYTES)?;
        }
        self.set_cleared(backend, Some(backend.record_event(service, Timing::Off)?));
        Ok(())
    }

    fn follow_clearing(&mut self, stream: &Stream) -> Result<()> {
        let (backend, Some(cleared)) = (stream.device().backend(), self.cleared) else {
            return Ok(());
        };
        match stream.mode {
            Mode::Run if !backend.has_happened(cleared)? => {
                return backend.wait_event(stream.timeline.raw, cleared);
            }
            Mode::Run => {}
            // A graph may be replayed on any stream.
            Mode::Plan(_) | Mode::Capture(_) => backend.synchronize_event(cleared)?,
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

/// The position and index that finished work has reported in a slot that is still taken.
pub(super) fn read(device: &Device, slot: FaultSink) -> Result<Option<(u64, i64)>> {
    let (backend, service) = (device.backend(), device.service_stream());
    // SAFETY: a slot lives as long as its device.
    if !unsafe { backend.is_raised(slot.flag) } {
        return Ok(None);
    }
    // A later launch of the same operation may be reporting at this moment.
    for _ in 0..READ_ATTEMPTS {
        let mut record = [0u64; RECORD_WORDS];
        // SAFETY: both are a record long, and the wait keeps `record` alive.
        unsafe {
            backend.download(
                service,
                record.as_mut_ptr().cast(),
                slot.record.address(),
                RECORD_BYTES,
            )?;
        }
        backend.synchronize(service)?;
        if let Some(report) = fault::decode(record) {
            return Ok(Some(report));
        }
    }
    Err(Error::Kernel { kernel: "with an index check", reason: "it left half a report".into() })
}
