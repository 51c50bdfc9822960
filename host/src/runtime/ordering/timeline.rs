//! Numbers a stream's work, so that another stream waits only when it has to.
//!
//! Nothing is recorded on the device while memory stays on one stream. When a second stream needs
//! work that it has not yet waited for, it waits at the first stream's earliest event after that
//! work. If there is none, one is made, which follows everything that the first has been given.
//!
//! While another library captures an adopted stream, a wait, a query or an event on it would break
//! the capture. Each is then refused or left out.

use crate::{
    Error, Result,
    backend::{Backend, Graphs, RawCapture, RawEvent, RawStream, Timing},
    sync::lock,
};
use std::collections::VecDeque;
use std::sync::{
    Arc, Mutex, Weak,
    atomic::{AtomicU64, Ordering::SeqCst},
};

/// Enough for a pipeline that runs this many frames ahead to wait for no more than it needs.
const EVENTS_KEPT: usize = 32;

pub(in crate::runtime) type Owner = Box<dyn Send + Sync>;
pub(in crate::runtime) type SharedOwner = Arc<dyn Send + Sync>;

/// The part of a stream that the memory used on it keeps alive.
pub(in crate::runtime) struct Timeline {
    backend: Arc<dyn Backend>,
    pub raw: RawStream,
    /// What keeps an adopted stream alive. Without one, the stream is ours to destroy.
    owner: Option<Owner>,
    /// The number of the latest work. A number is taken only after its work is in the stream.
    submitted: AtomicU64,
    /// Work up to this number is known to have finished.
    finished: AtomicU64,
    /// The number of the latest free.
    last_free: AtomicU64,
    /// How far this stream has waited for each other one.
    awaited: Mutex<Vec<(Weak<Timeline>, u64)>>,
    /// The latest few, oldest first.
    events: Mutex<VecDeque<Arc<TimelineEvent>>>,
    /// In the order of their work.
    kept: Mutex<VecDeque<Kept>>,
}

/// The owner of dropped foreign memory, which the work with this number may still be using.
struct Kept {
    work: u64,
    /// After that work, so that a stream which is never synchronised lets go too.
    event: Option<Arc<TimelineEvent>>,
    owner: SharedOwner,
}

/// An event that follows a timeline's work up to some number.
pub(in crate::runtime) struct TimelineEvent {
    backend: Arc<dyn Backend>,
    pub raw: RawEvent,
    work: u64,
}

impl Timeline {
    pub(super) fn new(
        backend: Arc<dyn Backend>,
        raw: RawStream,
        owner: Option<Owner>,
    ) -> Arc<Self> {
        Arc::new(Self {
            backend,
            raw,
            owner,
            submitted: 0.into(),
            finished: 0.into(),
            last_free: 0.into(),
            awaited: Mutex::default(),
            events: Mutex::default(),
            kept: Mutex::default(),
        })
    }

    /// Numbers work that has just been put in the stream.
    pub fn advance(&self) -> u64 {
        self.submitted.fetch_add(1, SeqCst) + 1
    }

    /// The number of the latest work.
    fn latest(&self) -> u64 {
        self.submitted.load(SeqCst)
    }

    pub fn note_finished(&self, work: u64) {
        self.finished.fetch_max(work, SeqCst);
    }

    pub fn has_finished(&self, work: u64) -> bool {
        self.finished.load(SeqCst) >= work
    }

    /// The other library's capture that the stream is under, and the back end's part that found it.
    #[inline]
    pub fn capture(&self) -> Result<Option<(&dyn Graphs, RawCapture)>> {
        match self.owner.as_ref().and_then(|_| self.backend.graphs()) {
            Some(graphs) => Ok(graphs.capture_of(self.raw)?.map(|capture| (graphs, capture))),
            None => Ok(None),
        }
    }

    /// Also if a capture keeps it from taking any work.
    pub fn is_captured(&self) -> bool {
        matches!(self.capture(), Ok(Some(_)) | Err(Error::Argument { .. }))
    }

    /// Calls on the stream itself have refused by now. This is for another that needs its work.
    fn check_not_captured(&self) -> Result<()> {
        self.capture()?.map_or(Ok(()), |_| {
            let got = "in use on a stream that another library is now capturing";
            let needs = "idle there: call that stream's `synchronize` before the capture begins";
            Err(Error::argument("adopt_stream", "tensor", got, needs))
        })
    }

    pub fn synchronize(&self) -> Result<()> {
        self.check_not_captured()?;
        let latest = self.latest();
        self.backend.synchronize(self.raw)?;
        self.note_finished(latest);
        Ok(())
    }

    /// Numbers a free that has just been put in the stream.
    pub fn note_free(&self) {
        self.last_free.fetch_max(self.advance(), SeqCst);
    }

    /// Waits, if the stream has memory left to free.
    pub fn finish_frees(&self) -> Result<()> {
        let has_frees = !self.has_finished(self.last_free.load(SeqCst));
        if has_frees && !self.is_captured() { self.synchronize() } else { Ok(()) }
    }

    /// Learns, without waiting, whether everything has finished.
    pub fn poll(&self) {
        let latest = self.latest();
        if !self.is_captured() && self.backend.is_idle(self.raw) {
            self.note_finished(latest);
        }
    }

    /// A new event after all work so far.
    pub fn record_event(&self, timing: Timing) -> Result<Arc<TimelineEvent>> {
        self.check_not_captured()?;
        let work = self.latest();
        let raw = self.backend.record_event(self.raw, timing)?;
        let event = Arc::new(TimelineEvent { backend: self.backend.clone(), raw, work });
        let mut events = lock(&self.events);
        if events.len() == EVENTS_KEPT {
            events.pop_front();
        }
        events.push_back(event.clone());
        Ok(event)
    }

    /// The earliest known event after the work with this number, or else a new one.
    fn event_after(&self, work: u64) -> Result<Arc<TimelineEvent>> {
        let known = lock(&self.events).iter().find(|known| known.work >= work).cloned();
        known.map_or_else(|| self.record_event(Timing::Off), Ok)
    }

    /// Keeps `owner` until `release_owners` finds that the work with this number has finished.
    pub(super) fn keep(&self, work: u64, owner: SharedOwner) {
        if !self.has_finished(work) {
            self.poll();
        }
        // If the driver fails here, the next wait says so.
        let event = if self.has_finished(work) { None } else { self.event_after(work).ok() };
        let mut kept = lock(&self.kept);
        let place = kept.partition_point(|earlier| earlier.work <= work);
        kept.insert(place, Kept { work, event, owner });
    }

    pub fn keeps_owners(&self) -> bool {
        !lock(&self.kept).is_empty()
    }

    /// Drops the owners whose work has finished. It does not wait. Their destructors may call
    /// anything, so no lock may be held.
    pub(super) fn release_owners(&self) {
        let is_done = |Kept { work, event, .. }: &mut Kept| {
            self.has_finished(*work)
                || event.as_ref().is_some_and(|event| self.has_reached(event).unwrap_or(false))
        };
        // The lock ends with the closure, before the owner is dropped.
        let next = || lock(&self.kept).pop_front_if(is_done);
        while let Some(Kept { owner, .. }) = next() {
            drop(owner);
        }
    }

    /// Waits for one of its events.
    pub fn synchronize_event(&self, event: &TimelineEvent) -> Result<()> {
        self.backend.synchronize_event(event.raw)?;
        self.note_finished(event.work);
        Ok(())
    }

    /// Whether one of its events has happened. It does not wait.
    pub fn has_reached(&self, event: &TimelineEvent) -> Result<bool> {
        let has_happened = self.backend.has_happened(event.raw)?;
        if has_happened {
            self.note_finished(event.work);
        }
        Ok(has_happened)
    }

    /// Makes this stream's later work follow the work numbered `work` on `source`.
    pub fn wait_for(&self, source: &Arc<Self>, work: u64) -> Result<()> {
        if std::ptr::eq(self, &**source) || source.has_finished(work) {
            return Ok(());
        }
        let is_source = |known: &Weak<Self>| known.as_ptr() == Arc::as_ptr(source);
        let mut awaited = lock(&self.awaited);
        if awaited.iter().any(|(known, up_to)| is_source(known) && *up_to >= work) {
            return Ok(());
        }
        let event = source.event_after(work)?;
        self.backend.wait_event(self.raw, event.raw)?;
        awaited.retain(|(known, _)| known.strong_count() > 0 && !is_source(known));
        awaited.push((Arc::downgrade(source), event.work));
        Ok(())
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // A stream's drop releases them all, unless its wait fails. Then a leak is the safe outcome.
        lock(&self.kept).drain(..).for_each(|kept| std::mem::forget(kept.owner));
        if self.backend.check_process().is_err() {
            // Its destructor would call the parent's driver.
            std::mem::forget(self.owner.take());
        } else if self.owner.is_none() {
            // SAFETY: the stream is ours, and nothing can reach it once its timeline is gone.
            unsafe { self.backend.destroy_stream(self.raw) };
        }
    }
}

impl Drop for TimelineEvent {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and nothing can reach it after this. Waits outlive it.
        unsafe { self.backend.destroy_event(self.raw) };
    }
}
