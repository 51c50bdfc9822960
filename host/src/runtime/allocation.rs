//! Device memory that knows which streams have used it.
//!
//! Borrows order the calls on the host; this record carries that order to the device. A read
//! follows other streams' writes; a write, and the final free, follow their reads too.

use super::{
    Device,
    fault::{Check, Marks},
    lock,
    timeline::Timeline,
};
use crate::{Error, Result};
use selvedge_kernel::{Global, Region, fault::RECORD_WORDS};
use std::{
    env, slice,
    sync::{Arc, LazyLock, Mutex, OnceLock, Weak},
};

/// With more streams than this on record, it pays to ask the device which have finished.
const POLL_THRESHOLD: usize = 8;

impl Device {
    /// Whether to zero memory that no result depends on, but whose reads
    /// `compute-sanitizer --tool initcheck` would report.
    pub(crate) fn is_under_initcheck(&self) -> bool {
        static ASKED: LazyLock<bool> =
            LazyLock::new(|| env::var_os("SELVEDGE_INITCHECK").is_some_and(|value| value == "1"));
        *ASKED && self.info().ordinal().is_some()
    }
}

pub(crate) struct Allocation {
    device: Device,
    address: u64,
    bytes: usize,
    source: Source,
    users: Mutex<Vec<User>>,
    pub(super) marks: Marks,
    /// Set for good when a graph first uses it.
    lease: OnceLock<Mutex<Weak<Lease>>>,
}

/// The one reference to an allocation that all graphs share, so that any other shows a tensor.
pub(super) struct Lease(Arc<Allocation>);

impl Lease {
    pub fn allocation(&self) -> &Arc<Allocation> {
        &self.0
    }

    pub fn has_other_owner(&self) -> bool {
        self.0.check().is_none() && Arc::strong_count(&self.0) > 1
    }
}

/// Where the memory came from, and so where it goes.
enum Source {
    Pool,
    Check(Check),
    /// Another library frees it.
    Foreign,
}

/// One stream's latest work on an allocation, by its timeline's numbers. Zero stands for none.
struct User {
    timeline: Arc<Timeline>,
    last_use: u64,
    last_write: u64,
}

/// What a piece of work does to a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Read,
    /// It replaces every element, whatever was there.
    Write,
    /// It changes some elements, or depends on what they held.
    Update,
}

/// A view that a piece of work touches. The emulator holds kernels to it.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub allocation: &'a Arc<Allocation>,
    pub usage: Usage,
    /// Of the first element.
    pub address: u64,
    pub element_bytes: usize,
    pub shape: &'a [usize],
    pub strides: &'a [isize],
}

impl Access<'_> {
    pub(super) fn region(&self) -> Region {
        let writable = self.usage != Usage::Read;
        Region::new(self.address, self.element_bytes, self.shape, self.strides, writable)
    }

    /// Declares the view's contents good, whatever indices they came from.
    pub fn clear_taint(&self) {
        self.allocation.marks.replace(self, None);
    }
}

/// The memory that a launch with these accesses may touch, its checks' flags included.
pub(super) fn views(accesses: &[Access<'_>]) -> Vec<Region> {
    let checks = accesses.iter().filter_map(|view| view.allocation.check());
    let flags = checks.map(|check| Region::new(check.sink.flag.address(), 4, &[], &[], true));
    accesses.iter().map(Access::region).chain(flags).collect()
}

impl Allocation {
    fn at(device: &Device, address: u64, bytes: usize, source: Source) -> Arc<Self> {
        let (users, marks, lease) = Default::default();
        Arc::new(Self { device: device.clone(), address, bytes, source, users, marks, lease })
    }

    /// Uninitialised memory, in the order of `timeline`.
    pub(super) fn new(timeline: &Arc<Timeline>, bytes: usize) -> Result<Arc<Self>> {
        let allocation = Self::on_raw_stream(&timeline.device, timeline.raw, bytes)?;
        allocation.record(timeline, timeline.advance(), Usage::Write);
        Ok(allocation)
    }

    /// Memory that holds `contents` by the time this returns, so that no stream need wait for it.
    pub(super) fn settled(device: &Device, contents: &[u8]) -> Result<Arc<Self>> {
        let (backend, service) = (device.backend(), device.service_stream());
        let allocation = Self::on_raw_stream(device, service, contents.len())?;
        if !contents.is_empty() {
            // SAFETY: the memory is new and large enough, and the wait keeps `contents` borrowed.
            unsafe {
                backend.upload(service, allocation.address, contents.as_ptr(), contents.len())?
            };
            backend.synchronize(service)?;
        }
        Ok(allocation)
    }

    /// Zeros, for a stream that does not run the work which would have filled the memory.
    pub(crate) fn zeroed(device: &Device, bytes: usize) -> Result<Arc<Self>> {
        let (backend, service) = (device.backend(), device.service_stream());
        let allocation = Self::on_raw_stream(device, service, bytes)?;
        if bytes > 0 {
            // SAFETY: the memory is new and this large.
            unsafe { backend.set(service, allocation.address, 0, bytes)? };
            backend.synchronize(service)?;
        }
        Ok(allocation)
    }

    /// Another library's memory, somewhere around `address`.
    pub(crate) fn foreign(device: &Device, address: u64) -> Arc<Self> {
        Self::at(device, address, 0, Source::Foreign)
    }

    /// One byte that is nowhere, and only carries order and taint.
    pub(super) fn token(device: &Device) -> Arc<Self> {
        Self::at(device, 0, 1, Source::Foreign)
    }

    pub(super) fn is_foreign(&self) -> bool {
        matches!(self.source, Source::Foreign)
    }

    pub(super) fn lease(self: &Arc<Self>) -> Arc<Lease> {
        let mut known = lock(self.lease.get_or_init(Mutex::default));
        let lease = known.upgrade().unwrap_or_else(|| Arc::new(Lease(self.clone())));
        *known = Arc::downgrade(&lease);
        lease
    }

    pub(super) fn was_captured(&self) -> bool {
        self.lease.get().is_some()
    }

    /// No memory at all.
    pub(crate) fn empty(device: &Device) -> Arc<Self> {
        Self::at(device, 0, 0, Source::Pool)
    }

    /// The record that a check's kernels report into.
    pub(super) fn for_check(device: &Device, check: Check) -> Arc<Self> {
        let bytes = RECORD_WORDS * size_of::<u64>();
        Self::at(device, check.sink.record.address(), bytes, Source::Check(check))
    }

    pub(super) fn check(&self) -> Option<&Check> {
        match &self.source {
            Source::Check(check) => Some(check),
            _ => None,
        }
    }

    fn on_raw_stream(
        device: &Device,
        stream: super::backend::RawStream,
        bytes: usize,
    ) -> Result<Arc<Self>> {
        if bytes == 0 {
            return Ok(Self::empty(device));
        }
        if bytes > isize::MAX as usize - 256 {
            return Err(Error::shape(
                "allocate",
                "size",
                format!("{bytes} bytes"),
                "below 2^63 bytes",
            ));
        }
        let (backend, padding) = (device.backend(), padded(bytes) - bytes);
        let address = device.with_room(|| backend.allocate(stream, padded(bytes)))?;
        if padding > 0 && device.is_under_initcheck() {
            // SAFETY: the memory is new, and ends with the padding.
            unsafe { backend.set(stream, address + bytes as u64, 0, padding)? };
        }
        Ok(Self::at(device, address, bytes, Source::Pool))
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn pointer<T>(&self) -> Global<T> {
        Global::at(self.address)
    }

    /// All of it, as bytes.
    pub(crate) fn access(self: &Arc<Self>, usage: Usage) -> Access<'_> {
        let shape = slice::from_ref(&self.bytes);
        Access {
            allocation: self,
            usage,
            address: self.address,
            element_bytes: 1,
            shape,
            strides: &[1],
        }
    }

    /// Makes `timeline` wait for the work that `usage` conflicts with.
    pub(super) fn prepare(&self, timeline: &Timeline, usage: Usage) -> Result<()> {
        lock(&self.users).iter().try_for_each(|user| {
            let conflict = if usage == Usage::Read { user.last_write } else { user.last_use };
            timeline.wait_for(&user.timeline, conflict)
        })
    }

    /// Notes work that is now in `timeline`. It never replaces another stream's entry: two threads
    /// may be writing disjoint spans, with no order between them.
    pub(super) fn record(&self, timeline: &Arc<Timeline>, work: u64, usage: Usage) {
        let last_write = if usage == Usage::Read { 0 } else { work };
        let mut users = lock(&self.users);
        if let Some(user) = users.iter_mut().find(|user| Arc::ptr_eq(&user.timeline, timeline)) {
            user.last_use = user.last_use.max(work);
            user.last_write = user.last_write.max(last_write);
            return;
        }
        if users.len() >= POLL_THRESHOLD {
            users.iter().for_each(|user| user.timeline.poll());
        }
        users.retain(User::is_busy);
        users.push(User { timeline: timeline.clone(), last_use: work, last_write });
    }
}

impl User {
    fn is_busy(&self) -> bool {
        !self.timeline.has_finished(self.last_use)
    }
}

/// Kernels may read the whole of the last aligned 16 bytes.
fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(16)
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match &self.source {
            Source::Pool => self.free(),
            // Taints hold a record until its work has finished, so this seldom waits.
            Source::Check(check) if self.wait_for_users().is_ok() => {
                // SAFETY: its work has finished, and no more can be made.
                unsafe { self.device.fault_slots().give_back(&self.device, check.sink) }
            }
            Source::Check(_) | Source::Foreign => {}
        }
    }
}

impl Allocation {
    fn wait_for_users(&self) -> Result<()> {
        let users = lock(&self.users);
        users.iter().filter(|user| user.is_busy()).try_for_each(|user| user.timeline.synchronize())
    }

    fn free(&self) {
        if self.bytes == 0 {
            return;
        }
        let last =
            lock(&self.users).iter().rfind(|user| user.is_busy()).map(|user| user.timeline.clone());
        // Where the order cannot be made certain, a leak is the safe outcome.
        if last.as_ref().is_some_and(|last| self.prepare(last, Usage::Write).is_err()) {
            return;
        }
        let stream = last.as_ref().map_or(self.device.service_stream(), |last| last.raw);
        // SAFETY: `stream` follows every unfinished use, and no new one can be made.
        unsafe { self.device.backend().free(stream, self.address, padded(self.bytes)) };
        if let Some(last) = last {
            last.note_free();
        }
    }
}
