//! An ordered queue of work.

use crate::{
    Error, Result,
    backend::RawStream,
    runtime::{
        allocation::Allocation,
        allocator::StreamAllocator,
        device::Device,
        fault::PendingTaints,
        ordering::{Owner, Timeline},
        recording::Mode,
    },
};
use std::{
    ffi::c_void,
    fmt, mem,
    sync::{Arc, Mutex, OnceLock},
};

/// A queue of work on one device. Work runs in the order given, and calls return without waiting
/// for it.
///
/// A tensor may be used on any stream of its device, from any thread: a stream waits by itself for
/// other streams' work on the tensors that it touches. Dropping a stream waits for its work.
///
/// Besides the errors that it lists, any call with a stream may give [`Driver`](Error::Driver),
/// [`Forked`](Error::Forked), or [`OutOfMemory`](Error::OutOfMemory) if the driver has no room for a kernel. The stream of
/// [`Device::plan`] or [`Device::capture`] runs nothing, and refuses with
/// [`Argument`](Error::Argument) to wait, record, transfer, replay, or replace a tensor's memory.
pub struct Stream {
    pub(super) timeline: Arc<Timeline>,
    pub(super) taints: Arc<PendingTaints>,
    pub(super) mode: Mode,
    pub(super) blas_workspace: BlasWorkspace,
    pub(super) allocator: Option<StreamAllocator>,
    device: Device,
}

/// A stream's scratch memory for cuBLAS, made on first use. It is an allocation like any other, so
/// a graph keeps it alive, and a replay on another stream is ordered against this one's products.
#[derive(Default)]
pub(super) struct BlasWorkspace {
    pub memory: OnceLock<Arc<Allocation>>,
    /// A product may be several launches, which another thread's on this stream must not separate.
    pub turn: Mutex<()>,
}

impl Device {
    /// A new stream of work on this device.
    ///
    /// # Errors
    /// [`OutOfMemory`](Error::OutOfMemory); [`Driver`](Error::Driver) if the driver
    /// fails.
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream::new(self.clone(), self.with_room(|| self.backend().create_stream())?, None))
    }
}

impl Stream {
    pub(super) fn new(device: Device, raw: RawStream, owner: Option<Owner>) -> Self {
        let timeline = device.context().add_timeline(raw, owner);
        Self::on(device, timeline)
    }

    fn on(device: Device, timeline: Arc<Timeline>) -> Self {
        let (taints, blas_workspace) = Default::default();
        Self { timeline, taints, mode: Mode::Run, blas_workspace, allocator: None, device }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for all work given so far.
    ///
    /// # Errors
    /// [`Index`](Error::Index) if work since the last such error met a bad index, or read the
    /// results of work that did; the stream works afterwards. [`Driver`](Error::Driver) if the
    /// device failed.
    pub fn synchronize(&self) -> Result<()> {
        self.check_running("synchronize")?;
        let waited = self.timeline.synchronize();
        self.release_owners();
        waited?;
        self.taints.report(&self.timeline, None)
    }

    /// Reports a bad index that this stream's work has found so far, and does not wait for that work.
    /// It is for a caller that waits by other means than [`synchronize`](Self::synchronize). Once the
    /// work is known to have finished, by any means, no bad index that it rests on is missed.
    ///
    /// ```
    /// use selvedge::{Device, Error, Gather};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let (data, indices) = (stream.upload(&[1, 2], [2])?, stream.upload(&[7], [1])?);
    /// Gather::along(0).apply(&stream, &data, &indices)?;
    /// assert!(matches!(stream.poll_fault(), Err(Error::Index { index: 7, .. })));
    /// stream.poll_fault()?;
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Index`](Error::Index), once, as `synchronize` gives it. From a call that is still running,
    /// it may name another bad index than the first.
    pub fn poll_fault(&self) -> Result<()> {
        self.device.check_process()?;
        // A binding asks at every call.
        // SAFETY: it is a GPU.
        let is_spotless = || unsafe { self.device.check_pool().is_spotless() };
        if self.device.info().ordinal().is_some() && is_spotless() && !self.taints.has_fault() {
            return Ok(());
        }
        self.taints.poll(&self.timeline)
    }

    /// Drops the owners of dropped foreign memory whose work here has finished, and what other
    /// libraries' captures held back. No lock may be held.
    pub(crate) fn release_owners(&self) {
        if self.device.check_process().is_ok() {
            self.device.context().release_owners(&self.timeline);
        }
    }

    /// The `CUstream`, for other libraries. It lives as long as this stream, and must not be
    /// destroyed or captured. On the emulator it is not a CUDA stream.
    pub fn as_raw(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.timeline.raw.0)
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

    /// Refuses what makes sense only if work really runs: waits, events, host transfers, and
    /// replacing a tensor's memory.
    pub(crate) fn check_running(&self, operation: &'static str) -> Result<()> {
        self.device.check_process()?;
        self.mode.check_runs(operation)?;
        self.timeline.capture()?.map_or(Ok(()), |_| {
            let got = "under another library's capture";
            Err(Error::argument(operation, "stream", got, "one that runs its work"))
        })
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
        if self.device.check_process().is_err() {
            return mem::forget(self.allocator.take());
        }
        let (context, timeline) = (self.device.context(), self.timeline.clone());
        if timeline.is_captured() || timeline.keeps_owners() && context.is_any_captured() {
            // What cannot be done during the capture is left to an heir.
            let _ = timeline.synchronize();
            let mut heir = Self::on(self.device.clone(), timeline);
            heir.taints = self.taints.clone();
            context.postponed.push(heir);
        } else {
            let _ = self.synchronize();
        }
    }
}
