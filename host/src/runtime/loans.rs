//! Faults that pass through other libraries' work, inside `Stream::lend` and `lend_mut`.
//!
//! That work may have read anything that was lent, and written anything that was lent mutably. So
//! each loan has a token: an allocation with no memory, which carries the loan's taint. Work on
//! foreign memory, which may be lent memory under another name, counts as reading the tokens of the
//! loans around it, and as updating those of the mutable ones. A token is foreign memory itself, so
//! nested loans meet in the same way.

use super::{
    allocation::{Access, Allocation},
    device::Device,
    ordering::Usage,
};
use crate::{backend::RawStream, sync::lock};
use std::{
    sync::{Arc, Mutex},
    thread::{self, ThreadId},
};

/// The loans whose closures are running, on all devices.
static OPEN: Mutex<Vec<Loan>> = Mutex::new(Vec::new());

#[derive(Clone)]
struct Loan {
    token: Arc<Allocation>,
    usage: Usage,
    stream: RawStream,
    thread: ThreadId,
}

/// Runs `work`, which must not panic, inside a loan that this thread makes on `stream`.
pub(super) fn within_loan<R>(
    token: &Arc<Allocation>,
    usage: Usage,
    stream: RawStream,
    work: impl FnOnce() -> R,
) -> R {
    let thread = thread::current().id();
    lock(&OPEN).push(Loan { token: token.clone(), usage, stream, thread });
    let result = work();
    lock(&OPEN).retain(|loan| !Arc::ptr_eq(&loan.token, token));
    result
}

/// The loans that some work may be part of.
pub(super) struct EnclosingLoans(Vec<Loan>);

fn any_foreign(accesses: &[Access<'_>]) -> bool {
    accesses.iter().any(|access| access.allocation.is_foreign())
}

impl EnclosingLoans {
    /// The device's loans that are open on the stream or on this thread, if they matter to such work.
    pub fn of(device: &Device, stream: RawStream, accesses: &[Access<'_>]) -> Self {
        if !any_foreign(accesses) {
            return Self(Vec::new());
        }
        let thread = thread::current().id();
        let encloses = |loan: &&Loan| {
            loan.token.device() == device && (loan.stream == stream || loan.thread == thread)
        };
        Self(lock(&OPEN).iter().filter(encloses).cloned().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The accesses of a piece of that work, with those to tokens that it implies.
    pub fn extend<'a>(
        &'a self,
        accesses: &'a [Access<'a>],
    ) -> impl Iterator<Item = Access<'a>> + Clone {
        let loans = if self.is_empty() || !any_foreign(accesses) { &[] } else { &self.0[..] };
        accesses.iter().copied().chain(loans.iter().map(|loan| loan.token.access(loan.usage)))
    }
}
