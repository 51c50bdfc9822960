//! Which parts of an allocation are tainted.

use super::Taint;
use crate::runtime::{Access, lock, view_index::ViewIndex};
use selvedge_kernel::Region;
use std::{
    ops::Range,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

#[derive(Default)]
pub(in crate::runtime) struct Marks {
    /// Whether there are any. It spares untainted work the lock.
    any: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    marks: ViewIndex<Mark>,
    /// The edits until marks that have settled as clean are next cleared out. One edit for each
    /// mark pays for a sweep.
    until_sweep: usize,
}

/// The bytes of `region` that lie `within` a range are tainted.
struct Mark {
    region: Region,
    within: Range<u64>,
    taint: Taint,
}

impl Mark {
    fn may_overlap(&self, region: &Region) -> bool {
        let span = region.span();
        let shared = self.within.start.max(span.start)..self.within.end.min(span.end);
        self.region.holds_any(shared) && self.region.may_overlap(region)
    }
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        !self.any.load(SeqCst)
    }

    /// Adds the taints that a view may carry.
    pub(super) fn collect(&self, view: &Access<'_>, taints: &mut Vec<Taint>) {
        if !self.is_empty() {
            let region = view.region();
            self.edit(|marks| {
                let mut clean = Vec::new();
                for (key, mark) in marks.near(&region) {
                    if mark.taint.is_clean() {
                        clean.push(key);
                    } else if mark.may_overlap(&region) {
                        taints.push(mark.taint.clone());
                    }
                }
                // Or every read would visit them again until the next sweep.
                for key in clean {
                    marks.remove(key);
                }
            });
        }
    }

    /// Gives a view this taint, or none, in place of what it had. A mark that a strided view covers
    /// only in part stays whole.
    pub fn replace(&self, view: &Access<'_>, taint: Option<&Taint>) {
        if taint.is_none() && self.is_empty() {
            return;
        }
        let region = view.region();
        let span = region.span();
        if span.is_empty() {
            return;
        }
        let add =
            |marks: &mut ViewIndex<Mark>, region: &Region, within: Range<u64>, taint: &Taint| {
                let mark =
                    Mark { region: region.clone(), within: within.clone(), taint: taint.clone() };
                marks.insert(region, &within, mark);
            };
        self.edit(|marks| {
            let is_affected = |mark: &Mark| {
                mark.may_overlap(&region) && (region.is_dense() || region.contains(&mark.region))
            };
            let near = marks.near(&region).into_iter();
            let affected: Vec<_> =
                near.filter_map(|(key, mark)| is_affected(mark).then_some(key)).collect();
            for key in affected {
                let Some(mark) = marks.remove(key) else { continue };
                for rest in [mark.within.start..span.start, span.end..mark.within.end] {
                    if mark.region.holds_any(rest.clone()) {
                        add(marks, &mark.region, rest, &mark.taint);
                    }
                }
            }
            if let Some(taint) = taint {
                add(marks, &region, span, taint);
            }
        });
    }

    fn edit(&self, change: impl FnOnce(&mut ViewIndex<Mark>)) {
        let State { marks, until_sweep } = &mut *lock(&self.state);
        *until_sweep = until_sweep.saturating_sub(1);
        if *until_sweep == 0 {
            marks.retain(|mark| !mark.taint.is_clean());
            *until_sweep = marks.len();
        }
        change(marks);
        self.any.store(marks.len() > 0, SeqCst);
    }
}
