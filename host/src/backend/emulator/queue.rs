//! The emulator's streams: what each has been given, and whose turn it is.

use crate::backend::RawStream;
use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, OnceLock},
    time::Instant,
};

/// A point in one stream's work.
pub(super) struct Event {
    pub stream: RawStream,
    pub happened: OnceLock<Instant>,
}

pub(super) enum Item<C> {
    Command(C),
    Record(Arc<Event>),
    Wait(Arc<Event>),
}

pub(super) struct Queues<C> {
    /// None is empty.
    streams: BTreeMap<RawStream, VecDeque<Item<C>>>,
    rng: fastrand::Rng,
}

impl<C> Queues<C> {
    pub fn new(seed: u64) -> Self {
        Self { streams: BTreeMap::new(), rng: fastrand::Rng::with_seed(seed) }
    }

    pub fn push(&mut self, stream: RawStream, item: Item<C>) {
        self.streams.entry(stream).or_default().push_back(item);
    }

    pub fn len(&self, stream: RawStream) -> usize {
        self.streams.get(&stream).map_or(0, VecDeque::len)
    }

    pub fn any_busy(&self) -> Option<RawStream> {
        self.streams.keys().next().copied()
    }

    /// Takes one item that is ready off a queue. Most turns go to `wanted`, or
    /// to the stream that it waits for, so that it overtakes whatever it does not wait for.
    pub fn step(&mut self, wanted: RawStream) -> Option<(RawStream, Item<C>)> {
        let anyones_turn = self.rng.u8(..4) == 0;
        let mut stream = if anyones_turn { *self.rng.choice(self.streams.keys())? } else { wanted };
        // An event is recorded before it is waited for, so this cannot go round in a circle.
        while let Some(Item::Wait(event)) = self.streams.get(&stream)?.front()
            && event.happened.get().is_none()
        {
            stream = event.stream;
        }
        let queue = self.streams.get_mut(&stream)?;
        let item = queue.pop_front()?;
        if queue.is_empty() {
            self.streams.remove(&stream);
        }
        Some((stream, item))
    }
}
