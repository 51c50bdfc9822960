//! Which parts of an allocation are tainted.

use super::taint::Taint;
use crate::{runtime::view_index::ViewIndex, sync::lock};
use selvedge_kernel::Footprint;
use std::{
    ops::Range,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

#[derive(Default)]
pub(in crate::runtime) struct TaintMap {
    /// Whether there are any. It spares untainted work the lock.
    any: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: ViewIndex<Entry>,
    /// The edits until entries that have resolved as clean are next cleared out. One edit for each
    /// entry pays for a sweep.
    until_sweep: usize,
}

/// The bytes of `footprint` that lie `within` a range are tainted.
struct Entry {
    footprint: Footprint,
    within: Range<u64>,
    taint: Taint,
}

impl Entry {
    fn may_overlap(&self, footprint: &Footprint) -> bool {
        let span = footprint.span();
        let shared = self.within.start.max(span.start)..self.within.end.min(span.end);
        self.footprint.holds_any(shared) && self.footprint.may_overlap(footprint)
    }
}

impl TaintMap {
    pub fn is_empty(&self) -> bool {
        !self.any.load(SeqCst)
    }

    /// Adds the taints that a view may carry. Untainted memory never asks for the view.
    pub fn collect(&self, view: impl FnOnce() -> Footprint, taints: &mut Vec<Taint>) {
        if !self.is_empty() {
            let footprint = view();
            self.edit(|entries| {
                let mut clean = Vec::new();
                for (key, entry) in entries.near(&footprint) {
                    if entry.taint.is_clean() {
                        clean.push(key);
                    } else if entry.may_overlap(&footprint) {
                        taints.push(entry.taint.clone());
                    }
                }
                // Or every read would visit them again until the next sweep.
                for key in clean {
                    entries.remove(key);
                }
            });
        }
    }

    /// Gives a view this taint, or none, in place of what it had. An entry that a strided view
    /// covers only in part stays whole.
    pub fn replace(&self, view: impl FnOnce() -> Footprint, taint: Option<&Taint>) {
        if taint.is_none() && self.is_empty() {
            return;
        }
        let footprint = view();
        let span = footprint.span();
        if span.is_empty() {
            return;
        }
        let add = |entries: &mut ViewIndex<Entry>,
                   footprint: &Footprint,
                   within: Range<u64>,
                   taint: &Taint| {
            let entry = Entry {
                footprint: footprint.clone(),
                within: within.clone(),
                taint: taint.clone(),
            };
            entries.insert(footprint, &within, entry);
        };
        self.edit(|entries| {
            let is_affected = |entry: &Entry| {
                entry.may_overlap(&footprint)
                    && (footprint.is_dense() || footprint.contains(&entry.footprint))
            };
            let near = entries.near(&footprint).into_iter();
            let affected: Vec<_> =
                near.filter_map(|(key, entry)| is_affected(entry).then_some(key)).collect();
            for key in affected {
                let Some(entry) = entries.remove(key) else { continue };
                for rest in [entry.within.start..span.start, span.end..entry.within.end] {
                    if entry.footprint.holds_any(rest.clone()) {
                        add(entries, &entry.footprint, rest, &entry.taint);
                    }
                }
            }
            if let Some(taint) = taint {
                add(entries, &footprint, span, taint);
            }
        });
    }

    fn edit(&self, change: impl FnOnce(&mut ViewIndex<Entry>)) {
        let State { entries, until_sweep } = &mut *lock(&self.state);
        *until_sweep = until_sweep.saturating_sub(1);
        if *until_sweep == 0 {
            entries.retain(|entry| !entry.taint.is_clean());
            *until_sweep = entries.len();
        }
        change(entries);
        self.any.store(entries.len() > 0, SeqCst);
    }
}
