//! Device memory that knows which streams have used it, and which parts of it are tainted.

use super::{
    allocator::StreamAllocator,
    device::Device,
    fault::{Check, FaultSource, TaintMap},
    ordering::{Timeline, Usage, Users},
    range::Range,
};
use crate::{Error, Result, backend::RawStream, sync::lock};
use selvedge_kernel::{Footprint, Global, fault::RECORD_WORDS};
use std::{
    mem, slice,
    sync::{
        Arc, Mutex, OnceLock, Weak,
        atomic::{self, AtomicBool, Ordering::SeqCst},
    },
};

pub(crate) struct Allocation {
    device: Device,
    address: u64,
    bytes: usize,
    source: Source,
    pub(super) users: Users,
    pub(super) taints: TaintMap,
    /// Set for good when a recording first holds it.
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

    /// Whether it is a tenant that has been dropped, and that only its own recording ever used.
    pub fn is_abandoned(&self) -> bool {
        let Source::Tenant(tenancy) = &self.0.source else { return false };
        if self.has_other_owner() {
            return false;
        }
        // The count is read with no order, and the last owner may have been another thread.
        atomic::fence(SeqCst);
        !tenancy.is_used_elsewhere.load(SeqCst)
    }
}

/// Where the memory came from, and so where it goes.
enum Source {
    Pool,
    Allocator(StreamAllocator),
    Range(Range),
    Tenant(Tenancy),
    Check(Check),
    /// Another library frees it, perhaps as these owners are dropped.
    Foreign(Mutex<Vec<Box<dyn Send>>>),
}

/// The start of a block of a recording's arena.
struct Tenancy {
    block: Arc<Allocation>,
    /// Of the stream that records.
    timeline: Weak<Timeline>,
    is_used_elsewhere: AtomicBool,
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
    pub(super) fn footprint(&self) -> Footprint {
        Footprint::new(self.address, self.element_bytes, self.shape, self.strides)
    }

    /// The size of a view that is dense.
    pub(super) fn dense_bytes(&self) -> usize {
        self.shape.iter().product::<usize>() * self.element_bytes
    }

    /// Declares the view's contents good, whatever indices they came from.
    pub fn clear_taint(&self) {
        self.allocation.taints.replace(|| self.footprint(), None);
    }
}

/// The memory that a launch with these accesses may touch, its checks' flags included, and whether
/// it may write each.
pub(super) fn views<'a>(
    accesses: impl Iterator<Item = Access<'a>> + Clone,
) -> Vec<(Footprint, bool)> {
    let checks = accesses.clone().filter_map(|view| view.allocation.check());
    let flags = checks.map(|check| (Footprint::new(check.sink.flag.address(), 4, &[], &[]), true));
    accesses.map(|view| (view.footprint(), view.usage != Usage::Read)).chain(flags).collect()
}

impl Allocation {
    fn at(device: &Device, address: u64, bytes: usize, source: Source) -> Arc<Self> {
        let (users, taints, lease) = Default::default();
        Arc::new(Self { device: device.clone(), address, bytes, source, users, taints, lease })
    }

    /// Uninitialised memory, in the order of `timeline`: from the pool, or from its allocator.
    pub(super) fn new(
        device: &Device,
        timeline: &Arc<Timeline>,
        allocator: Option<&StreamAllocator>,
        bytes: usize,
    ) -> Result<Arc<Self>> {
        let allocation = Self::on_raw_stream(device, timeline.raw, allocator, bytes)?;
        allocation.users.add(timeline, timeline.advance(), Usage::Write);
        Ok(allocation)
    }

    /// Memory that holds `contents` by the time this returns, so that no stream need wait for it.
    pub(super) fn settled(device: &Device, contents: &[u8]) -> Result<Arc<Self>> {
        let (backend, service) = (device.backend(), device.service_stream());
        let allocation = Self::on_raw_stream(device, service, None, contents.len())?;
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
        let allocation = Self::on_raw_stream(device, service, None, bytes)?;
        if bytes > 0 {
            // SAFETY: the memory is new and this large.
            unsafe { backend.set(service, allocation.address, 0, bytes)? };
            backend.synchronize(service)?;
        }
        Ok(allocation)
    }

    /// It frees the range. Only its tenants are given to work.
    pub(super) fn of_range(device: &Device, range: Range) -> Arc<Self> {
        let raw = range.raw();
        Self::at(device, raw.address, raw.reserved, Source::Range(range))
    }

    pub(super) fn range(&self) -> Option<&Range> {
        if let Source::Range(range) = &self.source { Some(range) } else { None }
    }

    /// The first `bytes` of a `block` that holds so many, for the recording on `timeline`.
    pub(super) fn tenant(block: &Arc<Self>, timeline: &Arc<Timeline>, bytes: usize) -> Arc<Self> {
        let (timeline, is_used_elsewhere) = (Arc::downgrade(timeline), false.into());
        let tenancy = Tenancy { block: block.clone(), timeline, is_used_elsewhere };
        Self::at(&block.device, block.address, bytes, Source::Tenant(tenancy))
    }

    /// A stream is given work on it, to run or to record. Any but its own may need a tenant's
    /// contents after the drop, so that its block is never passed on.
    pub(super) fn note_stream(&self, timeline: &Arc<Timeline>) {
        if let Source::Tenant(tenancy) = &self.source
            && tenancy.timeline.as_ptr() != Arc::as_ptr(timeline)
        {
            tenancy.is_used_elsewhere.store(true, SeqCst);
        }
    }

    /// Another library's memory, somewhere around `address`.
    pub(crate) fn foreign(device: &Device, address: u64) -> Arc<Self> {
        Self::at(device, address, 0, Source::Foreign(Mutex::default()))
    }

    /// Keeps `owner` until this is dropped and its work has finished. The memory is foreign.
    pub(crate) fn add_owner(&self, owner: Box<dyn Send>) {
        let Source::Foreign(owners) = &self.source else { unreachable!("the memory is ours") };
        lock(owners).push(owner);
    }

    /// One byte that is nowhere, and only carries order and taint.
    pub(super) fn token(device: &Device) -> Arc<Self> {
        Self::at(device, 0, 1, Source::Foreign(Mutex::default()))
    }

    pub(super) fn is_foreign(&self) -> bool {
        matches!(self.source, Source::Foreign(_))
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

    /// The record that an index check's kernels report into.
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
        stream: RawStream,
        allocator: Option<&StreamAllocator>,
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
        let (address, source) = match allocator {
            Some(theirs) => {
                (theirs.allocate(device, padded(bytes))?, Source::Allocator(theirs.clone()))
            }
            None => (device.with_room(|| backend.allocate(stream, padded(bytes)))?, Source::Pool),
        };
        if padding > 0 && device.is_under_initcheck() {
            // SAFETY: the memory is new, and ends with the padding.
            unsafe { backend.set(stream, address + bytes as u64, 0, padding)? };
        }
        Ok(Self::at(device, address, bytes, source))
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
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
}

/// Kernels may read the whole of the last aligned 16 bytes.
fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(16)
}

impl FaultSource for Allocation {
    fn fault(&self) -> Option<Error> {
        self.check()?.fault(self.device.context())
    }

    fn take_fault(&self) -> Option<Error> {
        self.check()?.take_fault(self.device.context())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.device.check_process().is_err() {
            // It is the parent's memory, and so are its owners'.
            return mem::forget(mem::replace(&mut self.source, Source::Pool));
        }
        if self.needs_captured_stream() {
            return self.postpone();
        }
        match &self.source {
            Source::Pool | Source::Range(_) => self.free(),
            // SAFETY: it came from there with this size, and no new use can be made.
            Source::Allocator(theirs) => unsafe {
                theirs.free(&self.device, &self.users, self.address, padded(self.bytes))
            },
            Source::Tenant(tenancy) => self.users.pass_to(&tenancy.block.users),
            // Taints hold a check until its work has finished, so this seldom waits.
            Source::Check(check) if self.users.synchronize().is_ok() => {
                // SAFETY: its work has finished, and no more can be made.
                unsafe { self.device.check_pool().give_back(self.device.context(), check) }
            }
            Source::Check(_) => {}
            // This may run their destructors, so foreign memory is never dropped under a lock.
            Source::Foreign(owners) => {
                let owners = mem::take(&mut *lock(owners));
                if !owners.is_empty() {
                    self.users.keep_until_finished(Arc::new(Mutex::new(owners)));
                }
            }
        }
    }
}

impl Allocation {
    /// Whether freeing it could touch a stream that another library is capturing.
    fn needs_captured_stream(&self) -> bool {
        match &self.source {
            Source::Foreign(owners) => {
                !lock(owners).is_empty() && self.device.context().is_any_captured()
            }
            Source::Allocator(theirs) if theirs.timeline.is_captured() => true,
            _ => self.users.is_any_captured(),
        }
    }

    /// Leaves the memory to an heir, which is dropped after the capture.
    #[cold]
    fn postpone(&mut self) {
        let (users, source) =
            (mem::take(&mut self.users), mem::replace(&mut self.source, Source::Pool));
        let (device, address, bytes) = (self.device.clone(), self.address, self.bytes);
        let (taints, lease) = Default::default();
        let heir = Self { device, address, bytes, source, users, taints, lease };
        self.device.context().postponed.push(heir);
    }

    fn free(&self) {
        if self.bytes == 0 {
            return;
        }
        // Where the order cannot be made certain, a leak is the safe outcome.
        let Ok(last) = self.users.join() else { return };
        let stream = last.as_ref().map_or(self.device.service_stream(), |last| last.raw);
        // SAFETY: `stream` follows every unfinished use, and no new one can be made.
        unsafe {
            match self.range() {
                Some(range) => range.release(&self.device, stream),
                None => self.device.backend().free(stream, self.address, padded(self.bytes)),
            }
        }
        if let Some(last) = last {
            last.note_free();
        }
    }
}
