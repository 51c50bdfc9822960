//! Which streams have used a piece of memory.

use super::timeline::{SharedOwner, Timeline};
use crate::{Result, sync::lock};
use std::sync::{Arc, Mutex};

/// With more streams than this on record, it pays to ask the device which have finished.
const POLL_THRESHOLD: usize = 8;

#[derive(Default)]
pub(in crate::runtime) struct Users(Mutex<Vec<User>>);

/// One stream's latest work on an allocation, by its timeline's numbers. Zero stands for none.
struct User {
    timeline: Arc<Timeline>,
    last_use: u64,
    last_write: u64,
}

/// What a piece of work does to a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Read,
    /// It replaces every element, whatever was there.
    Write,
    /// It changes some elements, or depends on what they held.
    Update,
}

impl Users {
    /// Makes `timeline` wait for the work that `usage` conflicts with.
    pub fn order(&self, timeline: &Timeline, usage: Usage) -> Result<()> {
        lock(&self.0)
            .iter()
            .try_for_each(|user| timeline.wait_for(&user.timeline, user.conflict(usage)))
    }

    /// Makes the host wait for that work, on every stream that is not under the capture with this id.
    pub fn finish_outside(&self, id: u64, usage: Usage) -> Result<()> {
        let is_awaited = |user: &&User| {
            !user.timeline.has_finished(user.conflict(usage))
                && !matches!(user.timeline.capture(), Ok(Some((_, capture))) if capture.id == id)
        };
        lock(&self.0).iter().filter(is_awaited).try_for_each(|user| user.timeline.synchronize())
    }

    /// Whether any of the work is on a stream that another library has since begun to capture.
    pub fn is_any_captured(&self) -> bool {
        lock(&self.0).iter().any(|user| user.is_busy() && user.timeline.is_captured())
    }

    /// Notes work that is now in `timeline`. It never replaces another stream's entry: two threads
    /// may be writing disjoint spans, with no order between them.
    pub fn add(&self, timeline: &Arc<Timeline>, work: u64, usage: Usage) {
        let last_write = if usage == Usage::Read { 0 } else { work };
        let mut users = lock(&self.0);
        if let Some(user) = users.iter_mut().find(|user| Arc::ptr_eq(&user.timeline, timeline)) {
            user.last_use = user.last_use.max(work);
            user.last_write = user.last_write.max(last_write);
            return;
        }
        if users.len() >= POLL_THRESHOLD {
            users.iter().for_each(|user| user.timeline.poll());
        }
        users.retain(User::is_busy);
        users.push(User { timeline: timeline.clone(), last_use: work, last_write });
    }

    /// Counts all of the work as writes of `heir` too, whose free then follows it.
    pub fn pass_to(&self, heir: &Self) {
        lock(&self.0).iter().for_each(|user| heir.add(&user.timeline, user.last_use, Usage::Write));
    }

    /// Waits on the host for all of the work.
    pub fn synchronize(&self) -> Result<()> {
        let users = lock(&self.0);
        users.iter().filter(|user| user.is_busy()).try_for_each(|user| user.timeline.synchronize())
    }

    /// Leaves `owner` with each stream that has work left, so that it is dropped once all of that
    /// has finished. It does not wait. No lock may be held, since it drops owners.
    pub fn keep_until_finished(&self, owner: SharedOwner) {
        let users = std::mem::take(&mut *lock(&self.0));
        // Every stream has its share before any owner's destructor can run, and perhaps panic.
        users.iter().for_each(|user| user.timeline.keep(user.last_use, owner.clone()));
        drop(owner);
        users.iter().for_each(|user| user.timeline.release_owners());
    }

    /// A stream that follows all of the work, or `None` if it has all finished.
    pub fn join(&self) -> Result<Option<Arc<Timeline>>> {
        let last =
            lock(&self.0).iter().rfind(|user| user.is_busy()).map(|user| user.timeline.clone());
        last.map(|last| self.order(&last, Usage::Write).map(|()| last)).transpose()
    }
}

impl User {
    /// Its latest work that `usage` must follow.
    fn conflict(&self, usage: Usage) -> u64 {
        if usage == Usage::Read { self.last_write } else { self.last_use }
    }

    fn is_busy(&self) -> bool {
        !self.timeline.has_finished(self.last_use)
    }
}
