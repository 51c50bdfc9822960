//! The one way by which a stream's work reaches a back end.
//!
//! [`Stream::submit`] itself only orders. Recording and the tracking of bad indices stand behind
//! its two hooks, [`before`](Stream::before) and [`after`](Stream::after).

use super::queue::Stream;
use crate::{
    Result,
    backend::{Launch, Work},
    runtime::{
        allocation::{Access, views},
        fault::{Taint, TaintSources},
        loans::EnclosingLoans,
        ordering::Usage,
        recording::Replay,
    },
};
use std::sync::MutexGuard;

/// What a stream can be given.
#[derive(Clone, Copy)]
pub(super) enum Task<'a> {
    /// Nothing, but it is ordered and passes on taint as work on its views would.
    Touch,
    Perform(&'a Work<Launch>),
    Upload {
        to: u64,
        from: *const u8,
        bytes: usize,
    },
    Download {
        to: *mut u8,
        from: u64,
        bytes: usize,
    },
    Replay(&'a Replay<'a>),
}

/// What `before` hands to `after`.
struct Tracking<'a> {
    loans: EnclosingLoans,
    sources: TaintSources,
    /// Held by work that borrows do not keep apart from other threads' work.
    _turn: Option<MutexGuard<'a, ()>>,
}

impl Stream {
    /// Runs a task after the work that `accesses` depend on, or notes it for a plan or a graph. It
    /// gives the taint of a download's data.
    ///
    /// # Safety
    /// As the back end's method for the task, which touches only what `accesses` declare, in the
    /// way declared. They are of the stream's device, and those written are borrowed exclusively.
    pub(super) unsafe fn submit(
        &self,
        accesses: &[Access<'_>],
        task: Task<'_>,
    ) -> Result<Option<Taint>> {
        // SAFETY: the caller's promise.
        let Some(tracking) = (unsafe { self.before(accesses, task)? }) else { return Ok(None) };
        let touched = || tracking.loans.extend(accesses);
        touched().try_for_each(|view| view.allocation.users.order(&self.timeline, view.usage))?;
        // SAFETY: the caller's promise. The stream now follows other work on the views, and a
        // replay holds the turn.
        let outcome = unsafe { self.enqueue(accesses, task) };
        // Also after a failure, since part of the work may be in the stream.
        let work = self.timeline.advance();
        touched().for_each(|view| view.allocation.users.add(&self.timeline, work, view.usage));
        outcome.map(|()| self.after(accesses, task, tracking, work))
    }

    /// Records the task and gives `None`, if the stream is being captured or only plans. Otherwise
    /// it gathers the task's sources of taint: before the stream waits for other streams, so that
    /// the wait covers them.
    ///
    /// # Safety
    /// As [`submit`](Self::submit).
    unsafe fn before(
        &self,
        accesses: &[Access<'_>],
        task: Task<'_>,
    ) -> Result<Option<Tracking<'_>>> {
        let foreign = self.foreign_graph()?;
        accesses.iter().for_each(|access| access.allocation.note_stream(&self.timeline));
        if foreign.is_some() || !self.mode.runs() {
            let work = match task {
                Task::Touch => None,
                Task::Perform(work) => Some(work),
                Task::Upload { .. } => return self.check_running("upload").map(|()| None),
                Task::Download { .. } => return self.check_running("download").map(|()| None),
                Task::Replay(_) => return self.check_running("replay").map(|()| None),
            };
            // SAFETY: the caller's promise. Another library orders its own graph's launches.
            unsafe {
                match foreign {
                    Some(graph) => {
                        graph.add(self.timeline.raw, accesses, || self.enqueue(accesses, task))?
                    }
                    None => self.mode.note(accesses, work),
                }
            }
            return Ok(None);
        }
        let is_replay = matches!(task, Task::Replay(_));
        let writes_captured =
            |access: &Access<'_>| access.usage != Usage::Read && access.allocation.was_captured();
        let loans = EnclosingLoans::of(self.device(), self.timeline.raw, accesses);
        let is_unborrowed = is_replay || !loans.is_empty() || accesses.iter().any(writes_captured);
        let _turn = is_unborrowed.then(|| self.device().graph_turn());
        // A step of a replay may read what an earlier one wrote, so `after` gathers for each.
        let sources =
            if is_replay { TaintSources::default() } else { sources_of(loans.extend(accesses)) };
        Ok(Some(Tracking { loans, sources, _turn }))
    }

    /// Passes taint on from the task, which is now in the stream with the number `work`.
    fn after(
        &self,
        accesses: &[Access<'_>],
        task: Task<'_>,
        tracking: Tracking<'_>,
        work: u64,
    ) -> Option<Taint> {
        let Tracking { loans, sources, _turn } = tracking;
        let Task::Replay(replay) = task else {
            return self.propagate(loans.extend(accesses), sources, work);
        };
        let may_taint = |view: Access<'_>| {
            view.allocation.check().is_some() || !view.allocation.taints.is_empty()
        };
        if loans.extend(accesses).any(may_taint) {
            replay.for_each_step(|step| {
                self.propagate(loans.extend(step), sources_of(loans.extend(step)), work);
            });
        }
        None
    }

    /// Gives the taint of some work to the views that it writes, and to this stream.
    fn propagate<'a>(
        &self,
        accesses: impl Iterator<Item = Access<'a>>,
        sources: TaintSources,
        work: u64,
    ) -> Option<Taint> {
        let taint = sources.into_taint(&self.timeline, work);
        accesses
            .filter(|view| view.usage != Usage::Read && view.allocation.check().is_none())
            .for_each(|view| view.allocation.taints.replace(|| view.footprint(), taint.as_ref()));
        taint.inspect(|taint| self.taints.add(&self.timeline, work, taint))
    }

    /// # Safety
    /// As the back end's method for the task.
    unsafe fn enqueue(&self, accesses: &[Access<'_>], task: Task<'_>) -> Result<()> {
        let (device, stream) = (self.device(), self.timeline.raw);
        let (backend, views) = (device.backend(), || views(accesses.iter().copied()));
        // SAFETY: the caller's promise.
        unsafe {
            match task {
                Task::Touch | Task::Upload { bytes: 0, .. } | Task::Download { bytes: 0, .. } => {
                    Ok(())
                }
                // The driver and cuBLAS take memory for a kernel on its first use.
                Task::Perform(work) if work.is_repeatable() => {
                    device.with_room(|| backend.perform(stream, work, &views))
                }
                // Room is made all the same, for the caller's next try.
                Task::Perform(work) => {
                    let outcome = backend.perform(stream, work, &views);
                    device.with_room(|| outcome.clone())
                }
                Task::Upload { to, from, bytes } => backend.upload(stream, to, from, bytes),
                Task::Download { to, from, bytes } => backend.download(stream, to, from, bytes),
                Task::Replay(replay) => replay.enqueue(stream),
            }
        }
    }
}

/// The checks among some accesses, and the taints of what they read.
fn sources_of<'a>(accesses: impl Iterator<Item = Access<'a>>) -> TaintSources {
    let mut sources = TaintSources::default();
    accesses.for_each(|view| {
        if view.allocation.check().is_some() {
            sources.checks.push(view.allocation.clone());
        } else if view.usage != Usage::Write {
            view.allocation.taints.collect(|| view.footprint(), &mut sources.inputs);
        }
    });
    sources
}
