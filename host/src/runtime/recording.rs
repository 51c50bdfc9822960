//! Streams that take note of work and run none: the ground of plans and graphs.

use super::{
    Access, Allocation, Stream, Usage, Work,
    allocation::Lease,
    backend::{Launch, OwnedLaunch},
    lock,
};
use crate::{Error, Result};
use std::sync::{Arc, Mutex};

/// What a stream does with the work that it is given.
pub(super) enum Mode {
    Run,
    /// It lists the kernels.
    Plan(Mutex<Vec<OwnedLaunch>>),
    /// It keeps every step, with its memory.
    Capture(Mutex<Vec<Step>>),
}

pub(super) struct Step {
    /// Absent for a step that only touches its views.
    pub work: Option<Work<OwnedLaunch>>,
    pub accesses: Vec<HeldAccess>,
}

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
    ///
    /// # Safety
    /// As [`Stream::perform`].
    pub unsafe fn note(&self, accesses: &[Access<'_>], work: Option<&Work<Launch>>) {
        // SAFETY: the caller vouches for the parameters.
        let work = work.map(|work| work.map(|launch| unsafe { OwnedLaunch::new(launch) }));
        match (self, work) {
            (Self::Plan(launches), Some(Work::Launch(launch))) => lock(launches).push(launch),
            (Self::Capture(steps), work) => {
                lock(steps)
                    .push(Step { work, accesses: accesses.iter().map(HeldAccess::new).collect() });
            }
            _ => {}
        }
    }
}

impl Stream {
    /// For an output that an operation turns out to leave as it is. A graph still counts it among
    /// those that a replay is lent.
    pub(crate) fn leave_unchanged(&self, output: Access<'_>) -> Result<()> {
        match self.mode {
            Mode::Capture(_) => self.touch(&[output]),
            _ => Ok(()),
        }
    }

    /// Refuses what makes sense only if work really runs: waits, events, host transfers, and
    /// replacing a tensor's memory.
    pub(crate) fn check_running(&self, operation: &'static str) -> Result<()> {
        let got = match self.mode {
            Mode::Run => return Ok(()),
            Mode::Plan(_) => "making a plan",
            Mode::Capture(_) => "capturing a graph",
        };
        Err(Error::argument(operation, "stream", got, "one that runs its work"))
    }
}
