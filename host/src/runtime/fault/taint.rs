//! Whether a piece of work's results rest on a bad index.

use crate::{Error, runtime::ordering::Timeline, sync::lock};
use std::{
    collections::HashMap,
    mem,
    sync::{Arc, Mutex, OnceLock},
};

/// Says that some results may be wrong. Taints form a graph, in which each piece of work adds one
/// node at most. A node lets go of its sources as it resolves, so the graph spans only unfinished
/// work.
#[derive(Clone)]
pub(in crate::runtime) struct Taint(Arc<Node>);

struct Node {
    fault: OnceLock<Option<Error>>,
    sources: Mutex<TaintSources>,
}

/// A check, together with whatever keeps its memory from being used again.
pub(in crate::runtime) trait FaultSource: Send + Sync {
    /// What has been reported so far, if anything.
    fn fault(&self) -> Option<Error>;

    /// See [`Check::take_fault`](super::check::Check::take_fault).
    fn take_fault(&self) -> Option<Error>;
}

/// What could make a piece of work's results wrong.
#[derive(Default)]
pub(in crate::runtime) struct TaintSources {
    /// The taints of what it reads.
    pub inputs: Vec<Taint>,
    /// Its own checks.
    pub checks: Vec<Arc<dyn FaultSource>>,
    /// The work itself, as its stream and its number there.
    work: Option<(Arc<Timeline>, u64)>,
}

impl TaintSources {
    /// The taint of the results of the work with this number.
    pub fn into_taint(mut self, timeline: &Arc<Timeline>, work: u64) -> Option<Taint> {
        self.inputs.dedup_by(|a, b| a.is(b));
        if self.checks.is_empty() && self.inputs.len() <= 1 {
            return self.inputs.pop();
        }
        self.work = Some((timeline.clone(), work));
        Some(Taint(Arc::new(Node { fault: OnceLock::new(), sources: Mutex::new(self) })))
    }

    /// The inputs must have resolved. Their faults come first, as the root of any others.
    fn fault(&self) -> Option<Error> {
        // Another stream may be the first to learn this. Unless the work's own is told, dropping a
        // check would wait for all that it has been given since.
        if let Some((timeline, work)) = &self.work {
            timeline.note_finished(*work);
        }
        self.first_fault(|input| input.0.fault.get()?.clone())
    }

    fn first_fault(&self, of_input: impl FnMut(&Taint) -> Option<Error>) -> Option<Error> {
        let inherited = self.inputs.iter().find_map(of_input);
        inherited.or_else(|| self.checks.iter().find_map(|check| check.fault()))
    }
}

impl Taint {
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn is_clean(&self) -> bool {
        matches!(self.0.fault.get(), Some(None))
    }

    fn is_open(&self) -> bool {
        self.0.fault.get().is_none()
    }

    /// The fault, if the results are wrong. Work that carries this taint must have finished, and
    /// with it all of the sources.
    pub fn resolve(&self) -> Option<&Error> {
        // A chain may be thousands of nodes long, which is too deep for recursion.
        let mut open = vec![self.clone()];
        while let Some(taint) = open.pop() {
            let mut sources = lock(&taint.0.sources);
            if sources.inputs.iter().any(Self::is_open) {
                open.push(taint.clone());
                open.extend(sources.inputs.iter().filter(|input| input.is_open()).cloned());
            } else {
                taint.0.fault.get_or_init(|| mem::take(&mut *sources).fault());
            }
        }
        self.0.fault.get()?.as_ref()
    }
}

/// One look at what the checks behind some taints have found so far. Their work may be unfinished.
/// It holds each taint that it has seen, by its address.
#[derive(Default)]
pub(super) struct Findings(HashMap<*const Node, (Taint, Option<Error>)>);

impl Findings {
    pub fn fault(&mut self, taint: &Taint) -> Option<Error> {
        // As in `resolve`, with no recursion.
        let mut open = vec![taint.clone()];
        while let Some(taint) = open.pop() {
            let sources = lock(&taint.0.sources);
            let is_new = |taint: &&Taint| self.known(taint).is_none();
            if sources.inputs.iter().any(|input| is_new(&input)) {
                open.push(taint.clone());
                open.extend(sources.inputs.iter().filter(is_new).cloned());
            } else if is_new(&&taint) {
                let fault = sources.first_fault(|input| self.known(input)?.clone());
                self.0.insert(Arc::as_ptr(&taint.0), (taint.clone(), fault));
            }
        }
        self.known(taint)?.clone()
    }

    fn known<'a>(&'a self, taint: &'a Taint) -> Option<&'a Option<Error>> {
        taint.0.fault.get().or_else(|| Some(&self.0.get(&Arc::as_ptr(&taint.0))?.1))
    }
}
