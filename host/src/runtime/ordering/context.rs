//! A back end with its streams, and what happens before it is declared full.
//!
//! A dropped tensor's memory is freed in its stream's order. Until that stream gets there, no other
//! can have it, and afterwards the pool keeps it from the driver and from cuBLAS.

use super::{
    postponed::Postponed,
    timeline::{Owner, Timeline},
};
use crate::{
    Error, Result,
    backend::{Backend, RawStream},
    sync::lock,
};
use std::sync::{Arc, Mutex, Weak};

pub(in crate::runtime) struct Context {
    pub backend: Arc<dyn Backend>,
    /// Uploads tables, and frees memory that no other stream still uses.
    pub service: RawStream,
    pub postponed: Arc<Postponed>,
    timelines: Mutex<Vec<Weak<Timeline>>>,
}

impl Context {
    /// It takes over the `service` stream.
    pub fn new(backend: Arc<dyn Backend>, service: RawStream) -> Self {
        Self { backend, service, postponed: Arc::default(), timelines: Mutex::default() }
    }

    /// Takes over a stream, or with an `owner`, shares it.
    pub fn add_timeline(&self, stream: RawStream, owner: Option<Owner>) -> Arc<Timeline> {
        let timeline = Timeline::new(self.backend.clone(), stream, owner);
        let mut timelines = lock(&self.timelines);
        if timelines.len() == timelines.capacity() {
            timelines.retain(|known| known.strong_count() > 0);
        }
        timelines.push(Arc::downgrade(&timeline));
        timeline
    }

    /// Runs `attempt`, which has no effect if it fails. If memory is short, it waits for all that
    /// has been dropped to be freed, and tries once more.
    pub fn with_room<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(Error::OutOfMemory { requested, total, .. }) if requested <= total => {
                self.reclaim()?;
                attempt()
            }
            outcome => outcome,
        }
    }

    /// Whether another library is capturing any adopted stream. No destructor of theirs may run then,
    /// since it may free memory on that stream.
    pub fn is_any_captured(&self) -> bool {
        self.timelines().any(|timeline| timeline.is_captured())
    }

    /// Drops what was postponed. What must wait longer postpones itself again. Other libraries'
    /// destructors may run, so no lock may be held.
    #[inline]
    pub fn drop_postponed(&self) {
        if !self.postponed.is_empty() {
            drop(self.postponed.take());
        }
    }

    /// That, and the owners of dropped foreign memory whose work on `timeline` has finished.
    pub fn release_owners(&self, timeline: &Timeline) {
        self.drop_postponed();
        if timeline.keeps_owners() && !self.is_any_captured() {
            timeline.release_owners();
        }
    }

    fn timelines(&self) -> impl Iterator<Item = Arc<Timeline>> {
        let timelines = lock(&self.timelines).clone();
        timelines.into_iter().filter_map(|timeline| timeline.upgrade())
    }

    /// Waits for all that has been dropped to be freed, and gives it back to the driver.
    #[cold]
    pub fn reclaim(&self) -> Result<()> {
        self.timelines().try_for_each(|timeline| timeline.finish_frees())?;
        self.backend.synchronize(self.service)?;
        self.backend.release_unused();
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let _ = self.backend.synchronize(self.service);
        // SAFETY: the stream is ours, and nothing can reach it once the context is gone.
        unsafe { self.backend.destroy_stream(self.service) };
    }
}
