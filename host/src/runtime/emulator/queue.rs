//! Emulated streams. Work runs at once, on the calling thread, unless it is being captured.

use crate::{
    Result,
    runtime::{
        backend::{RawGraph, RawStream},
        lock,
    },
};
use std::{
    collections::HashMap,
    sync::{
        Mutex, MutexGuard,
        atomic::{AtomicUsize, Ordering},
    },
};

type Work = Box<dyn Fn(&mut State) -> Result<()> + Send>;

pub(super) struct Queues {
    created: AtomicUsize,
    /// What each stream that has begun a capture was given.
    captured: Mutex<HashMap<usize, Vec<Work>>>,
    state: Mutex<State>,
}

pub(super) struct State {
    seed: u64,
    pub allocated: u64,
}

impl State {
    pub fn next_seed(&mut self) -> u64 {
        self.seed = self.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        self.seed
    }
}

impl Queues {
    pub fn new(seed: u64) -> Self {
        let state = Mutex::new(State { seed, allocated: 0 });
        Self { created: 0.into(), captured: Mutex::default(), state }
    }

    /// Held during every access to device memory: kernels read a little beyond their views, which
    /// on the host would race with another thread's kernel.
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn create(&self) -> RawStream {
        RawStream(self.created.fetch_add(1, Ordering::Relaxed) + 1)
    }

    pub fn destroy(&self, stream: RawStream) {
        lock(&self.captured).remove(&stream.0);
    }

    pub fn give(
        &self,
        stream: RawStream,
        work: impl Fn(&mut State) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        if let Some(graph) = lock(&self.captured).get_mut(&stream.0) {
            graph.push(Box::new(work));
            return Ok(());
        }
        work(&mut self.state())
    }

    pub fn capture(
        &self,
        stream: RawStream,
        work: &mut dyn FnMut() -> Result<()>,
    ) -> Result<RawGraph> {
        lock(&self.captured).insert(stream.0, Vec::new());
        work().map(|()| RawGraph(stream.0))
    }

    pub fn replay(&self, graph: RawGraph) -> Result<()> {
        let captured = lock(&self.captured);
        captured.get(&graph.0).into_iter().flatten().try_for_each(|work| work(&mut self.state()))
    }
}

/// Work that runs at once cannot be out of order, so unit tests read the calls that would order it.
pub(in crate::runtime) mod trace {
    use super::RawStream;

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Call {
        Record(RawStream),
        Wait(RawStream),
        Free(RawStream),
    }

    #[cfg(test)]
    thread_local! {
        pub static CALLS: std::cell::RefCell<Vec<Call>> = Default::default();
    }

    pub fn note(_call: Call) {
        #[cfg(test)]
        CALLS.with_borrow_mut(|calls| calls.push(_call));
    }
}
