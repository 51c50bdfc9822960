//! A back end with its streams, and what happens before it is declared full.
//!
//! A dropped tensor's memory is freed in its stream's order. Until that stream gets there, no other
//! can have it, and afterwards the pool keeps it from the driver and from cuBLAS.

use super::timeline::{Owner, Timeline};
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
    timelines: Mutex<Vec<Weak<Timeline>>>,
}

impl Context {
    /// It takes over the `service` stream.
    pub fn new(backend: Arc<dyn Backend>, service: RawStream) -> Self {
        Self { backend, service, timelines: Mutex::default() }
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

    #[cold]
    fn reclaim(&self) -> Result<()> {
        let timelines = lock(&self.timelines).clone();
        for timeline in timelines.iter().filter_map(Weak::upgrade) {
            timeline.finish_frees()?;
        }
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
