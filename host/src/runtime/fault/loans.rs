//! Faults that pass through other libraries' work, inside `Stream::lend` and `lend_mut`.
//!
//! That work may have read anything that was lent, and written anything that was lent mutably. So
//! each loan has a token: an allocation with no memory, which carries the loan's taint. Work on
//! foreign memory, which may be lent memory under another name, counts as reading the tokens of the
//! loans around it, and as updating those of the mutable ones. A token is foreign memory itself, so
//! nested loans meet in the same way.

use crate::{
    Result, Stream,
    runtime::{Access, Allocation, Usage, backend::RawStream, lock},
};
use std::{
    borrow::Cow,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Mutex},
    thread::{self, ThreadId},
};

/// A device's open loans.
#[derive(Default)]
pub(in crate::runtime) struct Loans(Mutex<Vec<Loan>>);

#[derive(Clone)]
struct Loan {
    token: Arc<Allocation>,
    usage: Usage,
    stream: RawStream,
    thread: ThreadId,
}

/// The loans that some work may be part of.
pub(in crate::runtime) struct Enclosing(Vec<Loan>);

fn any_foreign(accesses: &[Access<'_>]) -> bool {
    accesses.iter().any(|access| access.allocation.is_foreign())
}

impl Enclosing {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The accesses of a piece of that work, with those that it implies.
    pub fn join<'a>(&'a self, accesses: &'a [Access<'a>]) -> Cow<'a, [Access<'a>]> {
        if self.is_empty() || !any_foreign(accesses) {
            return accesses.into();
        }
        let tokens = self.0.iter().map(|loan| loan.token.access(loan.usage));
        accesses.iter().copied().chain(tokens).collect()
    }
}

impl Stream {
    /// Those that are open on this stream or on this thread, if they matter to such work.
    pub(in crate::runtime) fn enclosing_loans(&self, accesses: &[Access<'_>]) -> Enclosing {
        if !any_foreign(accesses) {
            return Enclosing(Vec::new());
        }
        let (stream, thread) = (self.timeline.raw, thread::current().id());
        let open = lock(&self.device().loans().0);
        let enclosing = open.iter().filter(|loan| loan.stream == stream || loan.thread == thread);
        Enclosing(enclosing.cloned().collect())
    }

    /// Counts what `work` gives to the raw stream as an access to `view`, which is of its device.
    pub(crate) fn lend_raw(&self, view: Access<'_>, work: &mut dyn FnMut()) -> Result<()> {
        let (device, stream) = (self.device(), self.timeline.raw);
        let token = Allocation::token(device);
        // Empty work on both sides, so that no lock is held while the caller's code runs.
        self.touch(&[view, token.access(Usage::Write)])?;
        let thread = thread::current().id();
        let loan = Loan { token: token.clone(), usage: view.usage, stream, thread };
        lock(&device.loans().0).push(loan);
        // Work that was queued before a panic must still be on record when the tensor is freed.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| device.backend().lend(stream, work)));
        lock(&device.loans().0).retain(|loan| !Arc::ptr_eq(&loan.token, &token));
        let touched = self.touch(&[view, token.access(Usage::Read)]);
        outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)).and(touched)
    }
}
