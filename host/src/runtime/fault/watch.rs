//! The taints that a stream has yet to answer for.

use super::Taint;
use crate::{
    Error, Event, Result,
    runtime::{backend::Timing, lock, timeline::Timeline},
};
use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

/// A stream that is never synchronised learns from an event, this often, how far it has come. The
/// driver bounds how far the host can run ahead, and so the taints that stay open.
const TAINTS_A_MILESTONE: usize = 64;

#[derive(Default)]
pub(in crate::runtime) struct Watch(Mutex<State>);

#[derive(Default)]
struct State {
    /// Each with the number of the first work that carried it, and in that order.
    open: VecDeque<(u64, Taint)>,
    added: usize,
    milestones: VecDeque<Event>,
    /// The first error since one was last reported.
    error: Option<Error>,
}

impl Watch {
    pub(super) fn add(&self, timeline: &Arc<Timeline>, work: u64, taint: &Taint) {
        let mut state = lock(&self.0);
        if state.open.back().is_some_and(|(earlier, last)| *earlier <= work && last.is(taint)) {
            return;
        }
        // Threads that share the stream may get here out of order.
        let place = state.open.partition_point(|(earlier, _)| *earlier <= work);
        state.open.insert(place, (work, taint.clone()));
        state.added += 1;
        if state.added.is_multiple_of(TAINTS_A_MILESTONE) {
            // If the driver fails here, the next wait says so.
            state.milestones.extend(Event::new(timeline, Timing::Off).ok());
            let is_past = |event: &mut Event| event.is_finished().unwrap_or(true);
            while state.milestones.pop_front_if(is_past).is_some() {}
            state.settle_finished(timeline);
        }
    }

    /// Fails with the first error in finished work that has not been reported yet, or else with
    /// that of `data`, the taint of a finished download. The stream's error is given only once, and
    /// another thread may have had it.
    pub fn report(&self, timeline: &Timeline, data: Option<&Taint>) -> Result<()> {
        let mut state = lock(&self.0);
        state.settle_finished(timeline);
        state.error.take().or_else(|| data?.settle().cloned()).map_or(Ok(()), Err)
    }
}

impl State {
    fn settle_finished(&mut self, timeline: &Timeline) {
        while let Some((_, taint)) =
            self.open.pop_front_if(|(work, _)| timeline.has_finished(*work))
        {
            let error = taint.settle();
            if self.error.is_none() {
                self.error = error.cloned();
            }
        }
    }
}
