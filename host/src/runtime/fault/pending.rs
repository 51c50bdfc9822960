//! The taints of a stream's work, kept until the stream can report their faults.

use super::taint::{FaultSource, Findings, Taint};
use crate::{
    Error, Result,
    backend::Timing,
    runtime::ordering::{Timeline, TimelineEvent},
    sync::lock,
};
use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

/// A stream that is never synchronised learns from an event, this often, how far it has come. The
/// driver bounds how far the host can run ahead, and so the taints that stay open.
const TAINTS_AN_EVENT: usize = 64;

#[derive(Default)]
pub(in crate::runtime) struct PendingTaints(Mutex<State>);

#[derive(Default)]
struct State {
    /// In the order of their work.
    open: VecDeque<Open>,
    /// The checks of other libraries' graphs, which may report at any time.
    standing: Vec<Arc<dyn FaultSource>>,
    added: usize,
    events: VecDeque<Arc<TimelineEvent>>,
    /// The first fault since one was last reported.
    fault: Option<Error>,
}

struct Open {
    /// The number of the first work that carried it.
    work: u64,
    taint: Taint,
    /// Whether a poll has given its fault already.
    is_reported: bool,
}

impl PendingTaints {
    pub fn add(&self, timeline: &Timeline, work: u64, taint: &Taint) {
        let mut state = lock(&self.0);
        if state
            .open
            .back()
            .is_some_and(|last| last.work <= work && last.taint.is(taint) && !last.is_reported)
        {
            return;
        }
        // Threads that share the stream may get here out of order.
        let place = state.open.partition_point(|earlier| earlier.work <= work);
        state.open.insert(place, Open { work, taint: taint.clone(), is_reported: false });
        state.added += 1;
        if state.added.is_multiple_of(TAINTS_AN_EVENT) {
            // If the driver fails here, the next wait says so.
            state.events.extend(timeline.record_event(Timing::Off).ok());
            let is_past =
                |event: &mut Arc<TimelineEvent>| timeline.has_reached(event).unwrap_or(true);
            while state.events.pop_front_if(is_past).is_some() {}
            state.resolve_finished(timeline);
        }
    }

    /// Reports what this check takes in, for as long as anything else holds it.
    pub fn add_standing(&self, check: Arc<dyn FaultSource>) {
        let mut state = lock(&self.0);
        // A stream that only captures must not gather the checks of graphs that are gone.
        if state.standing.len() == state.standing.capacity() {
            state.take_standing();
        }
        state.standing.push(check);
    }

    /// As [`report`](Self::report), but also for what unfinished work has found so far.
    pub fn poll(&self, timeline: &Timeline) -> Result<()> {
        let mut state = lock(&self.0);
        if !state.open.is_empty() {
            timeline.poll();
        }
        state.resolve_finished(timeline);
        state.take_standing();
        state.take_unfinished();
        if state.fault.is_some() {
            // Its flag may have risen after the look at earlier work that shares its check.
            state.take_unfinished();
        }
        state.fault.take().map_or(Ok(()), Err)
    }

    /// Fails with the first fault in finished work that has not been reported yet, or else with
    /// that of `data`, the taint of a finished download. The stream's fault is given only once, and
    /// another thread may have had it.
    pub fn report(&self, timeline: &Timeline, data: Option<&Taint>) -> Result<()> {
        let mut state = lock(&self.0);
        state.resolve_finished(timeline);
        state.take_standing();
        state.fault.take().or_else(|| data?.resolve().cloned()).map_or(Ok(()), Err)
    }

    /// Whether it has taken a report, and not yet passed it on.
    pub fn has_fault(&self) -> bool {
        lock(&self.0).fault.is_some()
    }
}

impl State {
    fn resolve_finished(&mut self, timeline: &Timeline) {
        while let Some(open) = self.open.pop_front_if(|open| timeline.has_finished(open.work)) {
            let fault = open.taint.resolve();
            if self.fault.is_none() && !open.is_reported {
                self.fault = fault.cloned();
            }
        }
    }

    fn take_unfinished(&mut self) {
        let mut findings = Findings::default();
        for open in self.open.iter_mut().filter(|open| !open.is_reported) {
            let fault = findings.fault(&open.taint);
            open.is_reported = fault.is_some();
            self.fault = self.fault.take().or(fault);
        }
    }

    fn take_standing(&mut self) {
        self.standing.retain(|check| {
            // Asked first, so that a graph's last report is not lost.
            let has_graph = Arc::strong_count(check) > 1;
            let fault = check.take_fault();
            self.fault = self.fault.take().or(fault);
            has_graph
        });
    }
}
