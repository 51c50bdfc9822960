//! Whether a stream runs its work, or only notes it.

use super::step::{HeldAccess, Step};
use crate::{
    Error, Result,
    backend::{Launch, OwnedLaunch, Work},
    runtime::allocation::Access,
    sync::lock,
};
use std::{mem, sync::Mutex};

/// What a stream does with the work that it is given.
pub(in crate::runtime) enum Mode {
    Run,
    /// It lists the kernels.
    Plan(Mutex<Vec<OwnedLaunch>>),
    /// It keeps every step, with its memory.
    Capture(Mutex<Vec<Step>>),
}

impl Mode {
    pub fn runs(&self) -> bool {
        matches!(self, Self::Run)
    }

    /// Refuses an operation that makes sense only if work really runs.
    pub fn check_runs(&self, operation: &'static str) -> Result<()> {
        let got = match self {
            Self::Run => return Ok(()),
            Self::Plan(_) => "making a plan",
            Self::Capture(_) => "capturing a graph",
        };
        Err(Error::argument(operation, "stream", got, "one that runs its work"))
    }

    /// Takes the place of running a piece of work.
    ///
    /// # Safety
    /// A launch has its kernel's parameters.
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

    /// The launches that a plan has listed.
    pub fn take_launches(&self) -> Vec<OwnedLaunch> {
        match self {
            Self::Plan(launches) => mem::take(&mut *lock(launches)),
            _ => Vec::new(),
        }
    }

    /// The steps that a capture has kept.
    pub fn take_steps(&self) -> Vec<Step> {
        match self {
            Self::Capture(steps) => mem::take(&mut *lock(steps)),
            _ => Vec::new(),
        }
    }
}
