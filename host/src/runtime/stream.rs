//! An ordered queue of work, and the one gate through which work reaches a back end.

use super::{
    Access, Allocation, Device, Usage, Work,
    allocation::views,
    backend::{Backend, Launch, RawStream},
    fault::{Causes, Taint, Watch},
    recording::Mode,
    timeline::{Owner, Timeline},
};
use crate::Result;
use std::{ffi::c_void, fmt, sync::Arc};

/// A queue of work on one device. Work runs in the order given, and calls return without waiting
/// for it.
///
/// A tensor may be used on any stream of its device, from any thread: a stream waits by itself for
/// other streams' work on the tensors that it touches. Dropping a stream waits for its work.
///
/// Besides the errors that it lists, any call with a stream may give [`Driver`](crate::Error::Driver), or
/// [`OutOfMemory`](crate::Error::OutOfMemory) if the driver has no room for a kernel. The stream of
/// [`Device::plan`] or [`Device::capture`] runs nothing, and refuses with
/// [`Argument`](crate::Error::Argument) to wait, record, transfer, replay, or replace a tensor's memory.
pub struct Stream {
    pub(super) timeline: Arc<Timeline>,
    pub(super) watch: Arc<Watch>,
    pub(super) mode: Mode,
    pub(crate) blas_workspace: super::gemm::Workspace,
}

impl Stream {
    pub(super) fn new(device: Device, raw: RawStream, owner: Option<Owner>) -> Self {
        Self {
            timeline: Timeline::new(device, raw, owner),
            watch: Arc::default(),
            mode: Mode::Run,
            blas_workspace: Default::default(),
        }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.timeline.device
    }

    /// Waits for all work given so far.
    ///
    /// # Errors
    /// [`Index`](crate::Error::Index) if work since the last such error met a bad index, or read the
    /// results of work that did; the stream works afterwards. [`Driver`](crate::Error::Driver) if the
    /// device failed.
    pub fn synchronize(&self) -> Result<()> {
        self.check_running("synchronize")?;
        self.timeline.synchronize()?;
        self.watch.report(&self.timeline, None)
    }

    /// The `CUstream`, for other libraries. It lives as long as this stream, and must not be
    /// destroyed. On the emulator it is not a CUDA stream.
    pub fn as_raw(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.timeline.raw.0)
    }

    /// Uninitialised memory from the device's pool. Dropping it frees it after the work that uses it.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<Arc<Allocation>> {
        if matches!(self.mode, Mode::Run) {
            return Allocation::new(&self.timeline, bytes);
        }
        let allocation = Allocation::zeroed(self.device(), bytes)?;
        // To each replay it is new memory, free of the last one's faults.
        self.touch(&[allocation.access(Usage::Write)])?;
        Ok(allocation)
    }

    /// Refuses an argument that lives on another device.
    pub(crate) fn check_device(
        &self,
        operation: &'static str,
        argument: &'static str,
        found: &Device,
    ) -> Result<()> {
        self.device().check_same(operation, argument, found)
    }

    /// Runs work after all that `accesses` depend on, or notes it for a plan or a graph.
    ///
    /// # Safety
    /// As [`Backend::perform`], for work that touches only what `accesses` declare, in the way
    /// declared. A view that it writes is borrowed exclusively by the caller.
    pub(crate) unsafe fn perform(
        &self,
        accesses: &[Access<'_>],
        work: &Work<Launch>,
    ) -> Result<()> {
        for access in accesses {
            self.check_device("perform", "tensor", access.allocation.device())?;
        }
        if !matches!(self.mode, Mode::Run) {
            // SAFETY: the caller's promise.
            unsafe { self.mode.note(accesses, Some(work)) };
            return Ok(());
        }
        let enqueue = |backend: &dyn Backend, raw| {
            // SAFETY: the caller's promise, and `submit` orders what the work touches.
            let attempt = || unsafe { backend.perform(raw, work, &|| views(accesses)) };
            // The driver and cuBLAS take memory for a kernel on its first use.
            if work.is_repeatable() {
                return self.device().with_room(attempt);
            }
            // Room is made all the same, for the caller's next try.
            let outcome = attempt();
            self.device().with_room(|| outcome.clone())
        };
        self.submit(accesses, enqueue).map(drop)
    }

    /// Orders, and passes on faults, as work on these views would. They are of the stream's device.
    pub(crate) fn touch(&self, accesses: &[Access<'_>]) -> Result<()> {
        if matches!(self.mode, Mode::Run) {
            return self.submit(accesses, |_, _| Ok(())).map(drop);
        }
        // SAFETY: there is no work.
        unsafe { self.mode.note(accesses, None) };
        Ok(())
    }

    /// Runs `enqueue`, which puts work on the raw stream, after the work that `accesses` depend on.
    /// It gives the taint of the results. The stream runs its work, and is of the views' device.
    pub(super) fn submit(
        &self,
        accesses: &[Access<'_>],
        enqueue: impl FnOnce(&dyn Backend, RawStream) -> Result<()>,
    ) -> Result<Option<Taint>> {
        let writes_captured =
            |access: &Access<'_>| access.usage != Usage::Read && access.allocation.was_captured();
        let loans = self.enclosing_loans(accesses);
        let is_unborrowed = !loans.is_empty() || accesses.iter().any(writes_captured);
        let _turn = is_unborrowed.then(|| self.device().graph_turn());
        let accesses = &*loans.join(accesses);
        let causes = Causes::of(accesses);
        let work = self.enqueue_in_order(accesses, enqueue)?;
        Ok(self.spread(accesses, causes, work))
    }

    /// The ordering half of [`submit`](Self::submit). It gives the work's number.
    pub(super) fn enqueue_in_order(
        &self,
        accesses: &[Access<'_>],
        enqueue: impl FnOnce(&dyn Backend, RawStream) -> Result<()>,
    ) -> Result<u64> {
        for access in accesses {
            access.allocation.prepare(&self.timeline, access.usage)?;
        }
        let outcome = enqueue(self.device().backend(), self.timeline.raw);
        // Also after a failure, since part of the work may be in the stream.
        let work = self.timeline.advance();
        for access in accesses {
            access.allocation.record(&self.timeline, work, access.usage);
        }
        outcome.map(|()| work)
    }

    /// Copies `from` to the device, and waits.
    ///
    /// # Safety
    /// `to` is a dense, exclusively borrowed view of as many bytes.
    pub(crate) unsafe fn upload_bytes(&self, from: &[u8], to: Access<'_>) -> Result<()> {
        self.check_running("upload")?;
        if from.is_empty() {
            return Ok(());
        }
        // SAFETY: the caller's promise, and the wait keeps `from` borrowed.
        self.submit(&[to], |backend, raw| unsafe {
            backend.upload(raw, to.address, from.as_ptr(), from.len())
        })?;
        self.timeline.synchronize()
    }

    /// Copies `to.len()` bytes from the device, and waits.
    ///
    /// # Safety
    /// `from` is a dense view of as many bytes.
    pub(crate) unsafe fn download_bytes(&self, from: Access<'_>, to: &mut [u8]) -> Result<()> {
        self.check_running("download")?;
        if to.is_empty() {
            return self.synchronize();
        }
        // SAFETY: the caller's promise, and the wait keeps `to` borrowed.
        let taint = self.submit(&[from], |backend, raw| unsafe {
            backend.download(raw, to.as_mut_ptr(), from.address, to.len())
        })?;
        self.timeline.synchronize()?;
        self.watch.report(&self.timeline, taint.as_ref())
    }

    /// Copies between two dense views of `bytes` bytes.
    ///
    /// # Safety
    /// They are that, they do not overlap, and `to` is borrowed exclusively.
    pub(crate) unsafe fn copy_bytes(
        &self,
        from: Access<'_>,
        to: Access<'_>,
        bytes: usize,
    ) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe {
            self.perform(&[from, to], &Work::Copy { to: to.address, from: from.address, bytes })
        }
    }

    /// Sets every byte of a dense view of `bytes` bytes.
    ///
    /// # Safety
    /// It is that, and is borrowed exclusively.
    pub(crate) unsafe fn set_bytes(&self, to: Access<'_>, byte: u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { self.perform(&[to], &Work::Set { to: to.address, byte, bytes }) }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({})", self.device().info())
    }
}

impl Drop for Stream {
    /// Soundness does not rest on this wait. It lets tensors that outlive the stream forget it.
    fn drop(&mut self) {
        let _ = self.synchronize();
    }
}
