//! The work that tensors and operations give to a stream.

use super::{queue::Stream, submit::Task};
use crate::{
    Error, Result,
    backend::{Launch, Work},
    runtime::{
        allocation::{Access, Allocation},
        index_check::IndexCheck,
        loans::within_loan,
        ordering::Usage,
        recording::Mode,
    },
};
use std::{
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

impl Stream {
    /// Uninitialised memory. Dropping it frees it after the work that uses it. No lock may be held.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<Arc<Allocation>> {
        let foreign = self.foreign_graph()?;
        self.device().context().drop_postponed();
        let Some(arena) = foreign.as_ref().map(|graph| &graph.arena).or(self.mode.arena()) else {
            return Allocation::new(self.device(), &self.timeline, self.allocator.as_ref(), bytes);
        };
        let allocation = arena.allocate(self.device(), &self.timeline, bytes)?;
        // To each replay it is new memory, free of the last one's faults. As an output, it also keeps
        // other work off its block while earlier tenants use that.
        self.touch(&[allocation.access(Usage::Write)])?;
        Ok(allocation)
    }

    /// A new check. `describe` makes the error from a reported position and index.
    pub(crate) fn index_check(
        &self,
        describe: impl Fn(u64, i64) -> Error + Send + Sync + 'static,
    ) -> Result<IndexCheck> {
        let (stream, describe) = (self.timeline.raw, Arc::new(describe));
        match self.foreign_graph()? {
            Some(graph) => graph.index_check(stream, &self.taints, describe),
            None => IndexCheck::new(self.device(), self.mode.runs().then_some(stream), describe),
        }
    }

    /// Runs work after all that `accesses` depend on, or notes it for a plan or a graph.
    ///
    /// # Safety
    /// As `Backend::perform`, for work that touches only what `accesses` declare, in the way
    /// declared. A view that it writes is borrowed exclusively by the caller.
    pub(crate) unsafe fn perform(
        &self,
        accesses: &[Access<'_>],
        work: &Work<Launch>,
    ) -> Result<()> {
        for access in accesses {
            self.check_device("perform", "tensor", access.allocation.device())?;
        }
        // SAFETY: the caller's promise, and the views are of this device.
        unsafe { self.submit(accesses, Task::Perform(work)) }.map(drop)
    }

    /// Orders, and passes on taint, as work on these views would. They are of the stream's device.
    pub(crate) fn touch(&self, accesses: &[Access<'_>]) -> Result<()> {
        // SAFETY: there is no work.
        unsafe { self.submit(accesses, Task::Touch) }.map(drop)
    }

    /// For an output that an operation turns out to leave as it is. A graph still counts it among
    /// those that a replay is lent.
    pub(crate) fn leave_unchanged(&self, output: Access<'_>) -> Result<()> {
        match self.mode {
            Mode::Capture(..) => self.touch(&[output]),
            _ => Ok(()),
        }
    }

    /// Counts what `work` gives to the raw stream as an access to `view`. Our own plans and graphs
    /// would miss that work, but another library's capture takes it.
    pub(crate) fn lend_raw(
        &self,
        operation: &'static str,
        view: Access<'_>,
        work: &mut dyn FnMut(),
    ) -> Result<()> {
        self.mode.check_runs(operation)?;
        self.check_device(operation, "tensor", view.allocation.device())?;
        let (device, stream) = (self.device(), self.timeline.raw);
        let token = Allocation::token(device);
        // Empty work on both sides, so that no lock is held while the caller's code runs.
        self.touch(&[view, token.access(Usage::Write)])?;
        // Work that was queued before a panic must still be on record when the tensor is freed.
        let outcome = within_loan(&token, view.usage, stream, || {
            panic::catch_unwind(AssertUnwindSafe(|| device.backend().lend(stream, work)))
        });
        let touched = self.touch(&[view, token.access(Usage::Read)]);
        outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)).and(touched)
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
        let upload = Task::Upload { to: to.address, from: from.as_ptr(), bytes: from.len() };
        // SAFETY: the caller's promise, and the wait keeps `from` borrowed.
        unsafe { self.submit(&[to], upload)? };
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
        let download = Task::Download { to: to.as_mut_ptr(), from: from.address, bytes: to.len() };
        // SAFETY: the caller's promise, and the wait keeps `to` borrowed.
        let taint = unsafe { self.submit(&[from], download)? };
        self.timeline.synchronize()?;
        self.taints.report(&self.timeline, taint.as_ref())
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
