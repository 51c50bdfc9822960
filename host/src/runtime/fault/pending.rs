//! The taints of a stream's work, kept until the stream can report their faults.

use super::taint::Taint;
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
    /// Each with the number of the first work that carried it, and in that order.
    open: VecDeque<(u64, Taint)>,
    added: usize,
    events: VecDeque<Arc<TimelineEvent>>,
    /// The first fault since one was last reported.
    fault: Option<Error>,
}

impl PendingTaints {
    pub fn add(&self, timeline: &Timeline, work: u64, taint: &Taint) {
        let mut state = lock(&self.0);
        if state.open.back().is_some_and(|(earlier, last)| *earlier <= work && last.is(taint)) {
            return;
        }
        // Threads that share the stream may get here out of order.
        let place = state.open.partition_point(|(earlier, _)| *earlier <= work);
        state.open.insert(place, (work, taint.clone()));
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

    /// Fails with the first fault in finished work that has not been reported yet, or else with
    /// that of `data`, the taint of a finished download. The stream's fault is given only once, and
    /// another thread may have had it.
    pub fn report(&self, timeline: &Timeline, data: Option<&Taint>) -> Result<()> {
        let mut state = lock(&self.0);
        state.resolve_finished(timeline);
        state.fault.take().or_else(|| data?.resolve().cloned()).map_or(Ok(()), Err)
    }
}

impl State {
    fn resolve_finished(&mut self, timeline: &Timeline) {
        while let Some((_, taint)) =
            self.open.pop_front_if(|(work, _)| timeline.has_finished(*work))
        {
            let fault = taint.resolve();
            if self.fault.is_none() {
                self.fault = fault.cloned();
            }
        }
    }
}
