//! A stream for arrays on a GPU, with what it still owes: reports of bad indices, and arrays to let go.

use pyo3::prelude::*;
use selvedge::{Error, Event, Result, Stream};
use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// The host runs this far ahead of calls whose arrays we hold. A loop that feeds each result to the
/// next call would otherwise fill the card with results that the program has dropped.
const CALLS_HELD: usize = 8;

/// For how long a stream is known to live.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Process,
    /// As long as the framework's object for it.
    Object,
    /// The framework only wraps it, and its owner may destroy it once the call returns.
    Call,
}

pub struct Queue {
    pub stream: Stream,
    /// The framework's object for the stream, unless the stream is ours.
    pub object: Option<Arc<Py<PyAny>>>,
    pub lifetime: Lifetime,
    has_indexed: AtomicBool,
    holding: Mutex<VecDeque<Event>>,
}

impl Queue {
    pub fn new(stream: Stream, object: Option<Arc<Py<PyAny>>>, lifetime: Lifetime) -> Self {
        let (has_indexed, holding) = Default::default();
        Self { stream, object, lifetime, has_indexed, holding }
    }

    /// Notes a call that has just given it work.
    pub fn note_call(&self, reads_indices: bool, holds_arrays: bool) -> Result<()> {
        self.has_indexed.fetch_or(reads_indices, Relaxed);
        if self.lifetime == Lifetime::Call {
            return match self.stream.synchronize() {
                Err(Error::Argument { .. }) => Ok(()), // It is being captured.
                outcome => outcome,
            };
        }
        // A capture refuses the event, and its graph holds the arrays.
        let Some(Ok(event)) = holds_arrays.then(|| self.stream.record()) else { return Ok(()) };
        let mut holding = self.holding.lock().unwrap_or_else(PoisonError::into_inner);
        holding.push_back(event);
        let is_full = holding.len() > CALLS_HELD;
        let oldest = holding.pop_front_if(|_| is_full);
        drop(holding);
        oldest.map_or(Ok(()), |event| event.synchronize())
    }

    pub fn may_fault(&self) -> bool {
        self.has_indexed.load(Relaxed)
    }
}
