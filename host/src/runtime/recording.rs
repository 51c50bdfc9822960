//! Streams that take note of work and run none: the ground of plans and graphs.

use super::{
    Access, Allocation, KernelLaunch, Stream, Usage, allocation::Lease, backend::RawStream, lock,
    timeline::Timeline,
};
use crate::{Error, Result};
use std::sync::{Arc, Mutex};

/// What a stream does with the work that it is given.
pub(super) enum Mode {
    Run,
    /// It lists the kernels, and the back end sees nothing.
    Plan(Mutex<Vec<KernelLaunch>>),
    /// The back end captures the work, and the stream lists what each step touches.
    Capture(Mutex<Vec<Step>>),
}

pub(super) type Step = Vec<HeldAccess>;

/// An [`Access`] that keeps its memory alive.
pub(super) struct HeldAccess {
    pub lease: Arc<Lease>,
    pub usage: Usage,
    address: u64,
    element_bytes: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl HeldAccess {
    fn new(access: &Access<'_>) -> Self {
        Self {
            lease: access.allocation.lease(),
            usage: access.usage,
            address: access.address,
            element_bytes: access.element_bytes,
            shape: access.shape.to_vec(),
            strides: access.strides.to_vec(),
        }
    }

    pub fn allocation(&self) -> &Arc<Allocation> {
        self.lease.allocation()
    }

    pub fn access(&self) -> Access<'_> {
        Access {
            allocation: self.allocation(),
            usage: self.usage,
            address: self.address,
            element_bytes: self.element_bytes,
            shape: &self.shape,
            strides: &self.strides,
        }
    }
}

impl Mode {
    /// Takes the place of running a piece of work.
    pub fn note(
        &self,
        timeline: &Timeline,
        accesses: &[Access<'_>],
        enqueue: impl FnOnce(RawStream) -> Result<()>,
    ) -> Result<()> {
        let Self::Capture(steps) = self else { return Ok(()) };
        // Held across both, so that threads which share the stream give both the same order.
        let mut steps = lock(steps);
        steps.push(accesses.iter().map(HeldAccess::new).collect());
        enqueue(timeline.raw)
    }
}

impl Stream {
    /// Refuses what makes sense only if work really runs: waits, events and host transfers.
    pub(crate) fn check_running(&self, operation: &'static str) -> Result<()> {
        let got = match self.mode {
            Mode::Run => return Ok(()),
            Mode::Plan(_) => "making a plan",
            Mode::Capture(_) => "capturing a graph",
        };
        Err(Error::argument(operation, "stream", got, "one that runs its work"))
    }
}
