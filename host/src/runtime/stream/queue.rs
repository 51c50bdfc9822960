//! An ordered queue of work.

use crate::{
    Result,
    backend::RawStream,
    runtime::{
        allocation::Allocation,
        device::Device,
        fault::PendingTaints,
        ordering::{Owner, Timeline},
        recording::Mode,
    },
};
use std::{
    ffi::c_void,
    fmt,
    sync::{Arc, Mutex, OnceLock},
};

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
    pub(super) taints: Arc<PendingTaints>,
    pub(super) mode: Mode,
    pub(super) blas_workspace: BlasWorkspace,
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
    /// [`OutOfMemory`](crate::Error::OutOfMemory); [`Driver`](crate::Error::Driver) if the driver
    /// fails.
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream::new(self.clone(), self.with_room(|| self.backend().create_stream())?, None))
    }

    /// Gives work to another library's `CUstream`, in order with that library's own. Null is the
    /// legacy default stream. The emulator ignores the handle.
    ///
    /// The stream is never destroyed. Tensors and events may need it after the returned value is
    /// dropped, so `owner` is kept until the last of them is gone. Pass the other library's handle,
    /// or `()` for a stream that outlives them all.
    ///
    /// # Safety
    /// The stream is live until `owner` is dropped, and is not put into capture meanwhile.
    ///
    /// # Errors
    /// [`Argument`](crate::Error::Argument) if it is not of this device's primary context, or is
    /// `CU_STREAM_PER_THREAD`; [`Driver`](crate::Error::Driver) if the driver fails.
    pub unsafe fn adopt_stream(
        &self,
        stream: *mut c_void,
        owner: impl Send + Sync + 'static,
    ) -> Result<Stream> {
        // SAFETY: the caller's promise.
        let raw = unsafe { self.backend().adopt_stream(RawStream(stream.expose_provenance()))? };
        Ok(Stream::new(self.clone(), raw, Some(Box::new(owner))))
    }
}

impl Stream {
    fn new(device: Device, raw: RawStream, owner: Option<Owner>) -> Self {
        let (timeline, (taints, blas_workspace)) =
            (device.context().add_timeline(raw, owner), Default::default());
        Self { timeline, taints, mode: Mode::Run, blas_workspace, device }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for all work given so far.
    ///
    /// # Errors
    /// [`Index`](crate::Error::Index) if work since the last such error met a bad index, or read the
    /// results of work that did; the stream works afterwards. [`Driver`](crate::Error::Driver) if the
    /// device failed.
    pub fn synchronize(&self) -> Result<()> {
        self.check_running("synchronize")?;
        let waited = self.timeline.synchronize();
        self.release_owners();
        waited?;
        self.taints.report(&self.timeline, None)
    }

    /// Drops the owners of dropped foreign memory whose work here has finished. No lock may be held.
    pub(crate) fn release_owners(&self) {
        self.timeline.release_owners();
    }

    /// The `CUstream`, for other libraries. It lives as long as this stream, and must not be
    /// destroyed. On the emulator it is not a CUDA stream.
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
        self.mode.check_runs(operation)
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
