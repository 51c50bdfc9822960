//! Whether a piece of work's results rest on a bad index.

use crate::{
    Error,
    runtime::{Access, Allocation, Usage, lock, timeline::Timeline},
};
use std::{
    mem,
    sync::{Arc, Mutex, OnceLock},
};

/// A doubt about some results. Taints form a graph, in which each piece of work adds one node at
/// most. A node lets go of its causes as it settles, so the graph spans only unfinished work.
#[derive(Clone)]
pub(in crate::runtime) struct Taint(Arc<Node>);

struct Node {
    verdict: OnceLock<Option<Error>>,
    causes: Mutex<Causes>,
}

/// What could make a piece of work's results wrong.
#[derive(Default)]
pub(in crate::runtime) struct Causes {
    inputs: Vec<Taint>,
    /// The records of its own checks.
    checks: Vec<Arc<Allocation>>,
    /// The work itself, as its stream and its number there.
    work: Option<(Arc<Timeline>, u64)>,
}

impl Causes {
    /// Call it before the stream waits for the accesses, so that the wait covers every cause.
    pub fn of(accesses: &[Access<'_>]) -> Self {
        let mut causes = Self::default();
        for access in accesses {
            if access.allocation.check().is_some() {
                causes.checks.push(access.allocation.clone());
            } else if access.usage != Usage::Write {
                access.allocation.marks.collect(access, &mut causes.inputs);
            }
        }
        causes
    }

    pub(super) fn into_taint(mut self, timeline: &Arc<Timeline>, work: u64) -> Option<Taint> {
        self.inputs.dedup_by(|a, b| a.is(b));
        if self.checks.is_empty() && self.inputs.len() <= 1 {
            return self.inputs.pop();
        }
        self.work = Some((timeline.clone(), work));
        Some(Taint(Arc::new(Node { verdict: OnceLock::new(), causes: Mutex::new(self) })))
    }

    /// The inputs must have settled. Their errors come first, as the root of any others.
    fn verdict(&self) -> Option<Error> {
        // Another stream may be the first to learn this. Unless the work's own is told, dropping a
        // record would wait for all that it has been given since.
        if let Some((timeline, work)) = &self.work {
            timeline.note_finished(*work);
        }
        let inherited = self.inputs.iter().find_map(|input| input.0.verdict.get()?.clone());
        inherited.or_else(|| {
            self.checks.iter().find_map(|record| record.check()?.verdict(record.device()))
        })
    }
}

impl Taint {
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn is_clean(&self) -> bool {
        matches!(self.0.verdict.get(), Some(None))
    }

    fn is_open(&self) -> bool {
        self.0.verdict.get().is_none()
    }

    /// The error, if the results are wrong. Work that carries this taint must have finished, and
    /// with it all of the causes.
    pub fn settle(&self) -> Option<&Error> {
        // A chain may be thousands of nodes long, which is too deep for recursion.
        let mut open = vec![self.clone()];
        while let Some(taint) = open.pop() {
            let mut causes = lock(&taint.0.causes);
            if causes.inputs.iter().any(Self::is_open) {
                open.push(taint.clone());
                open.extend(causes.inputs.iter().filter(|input| input.is_open()).cloned());
            } else {
                taint.0.verdict.get_or_init(|| mem::take(&mut *causes).verdict());
            }
        }
        self.0.verdict.get()?.as_ref()
    }
}
