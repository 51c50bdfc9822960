//! Whether a stream runs its work, or only notes it.

use super::{
    arena::Arena,
    step::{HeldAccess, Step},
};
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
    /// It lists the work.
    Plan(Mutex<Vec<Work<OwnedLaunch>>>, Arena),
    /// It keeps every step, with its memory.
    Capture(Mutex<Vec<Step>>, Arena),
}

impl Mode {
    pub fn runs(&self) -> bool {
        matches!(self, Self::Run)
    }

    /// Where its new tensors go, unless it runs its work.
    pub fn arena(&self) -> Option<&Arena> {
        match self {
            Self::Run => None,
            Self::Plan(_, arena) | Self::Capture(_, arena) => Some(arena),
        }
    }

    /// Refuses an operation that makes sense only if work really runs.
    pub fn check_runs(&self, operation: &'static str) -> Result<()> {
        let got = match self {
            Self::Run => return Ok(()),
            Self::Plan(..) => "making a plan",
            Self::Capture(..) => "capturing a graph",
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
            (Self::Plan(listed, _), Some(work)) => lock(listed).push(work),
            (Self::Capture(steps, _), work) => {
                lock(steps)
                    .push(Step { work, accesses: accesses.iter().map(HeldAccess::new).collect() });
            }
            _ => {}
        }
    }

    /// The work that a plan has listed.
    pub fn take_work(&self) -> Vec<Work<OwnedLaunch>> {
        match self {
            Self::Plan(listed, _) => mem::take(&mut *lock(listed)),
            _ => Vec::new(),
        }
    }

    /// The steps that a capture has kept.
    pub fn take_steps(&self) -> Vec<Step> {
        match self {
            Self::Capture(steps, _) => mem::take(&mut *lock(steps)),
            _ => Vec::new(),
        }
    }
}
