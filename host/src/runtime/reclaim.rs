//! What happens before a device is declared full.
//!
//! A dropped tensor's memory is freed in its stream's order. Until that stream gets there, no other
//! can have it, and afterwards the pool keeps it from the driver and from cuBLAS.

use super::{Device, lock, timeline::Timeline};
use crate::{Error, Result};
use std::sync::{Arc, Mutex, Weak};

/// A device's streams.
#[derive(Default)]
pub(super) struct Timelines(Mutex<Vec<Weak<Timeline>>>);

impl Timelines {
    pub fn add(&self, timeline: &Arc<Timeline>) {
        let mut timelines = lock(&self.0);
        if timelines.len() == timelines.capacity() {
            timelines.retain(|known| known.strong_count() > 0);
        }
        timelines.push(Arc::downgrade(timeline));
    }
}

impl Device {
    /// Runs `attempt`, which has no effect if it fails. If memory is short, it waits for all that
    /// has been dropped to be freed, and tries once more.
    pub(crate) fn with_room<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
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
        let timelines = lock(&self.timelines().0).clone();
        for timeline in timelines.iter().filter_map(Weak::upgrade) {
            timeline.finish_frees()?;
        }
        self.backend().synchronize(self.service_stream())?;
        self.backend().release_unused();
        Ok(())
    }
}
