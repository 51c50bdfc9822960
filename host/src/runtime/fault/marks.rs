//! Which parts of an allocation are tainted.

use super::Taint;
use crate::runtime::{Access, lock};
use selvedge_device::arch::engine::Region;
use std::{
    ops::Range,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

#[derive(Default)]
pub(in crate::runtime) struct Marks {
    /// Whether the list holds anything. It spares untainted work the lock.
    any: AtomicBool,
    list: Mutex<Vec<Mark>>,
}

/// The bytes of `region` that lie `within` a range are tainted.
#[derive(Clone)]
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
        if self.any.load(SeqCst) {
            let region = view.region();
            self.edit(|list| {
                let overlapping = list.iter().filter(|mark| mark.may_overlap(&region));
                taints.extend(overlapping.map(|mark| mark.taint.clone()));
            });
        }
    }

    /// Gives a view this taint, or none, in place of what it had. A mark that a strided view covers
    /// only in part stays whole.
    pub fn replace(&self, view: &Access<'_>, taint: Option<&Taint>) {
        if taint.is_none() && !self.any.load(SeqCst) {
            return;
        }
        let region = view.region();
        let span = region.span();
        if span.is_empty() {
            return;
        }
        self.edit(|list| {
            let affected = |mark: &mut Mark| {
                mark.may_overlap(&region) && (region.is_dense() || region.contains(&mark.region))
            };
            for mark in list.extract_if(.., affected).collect::<Vec<_>>() {
                let rest = [mark.within.start..span.start, span.end..mark.within.end];
                let rest = rest.into_iter().filter(|within| mark.region.holds_any(within.clone()));
                list.extend(rest.map(|within| Mark { within, ..mark.clone() }));
            }
            list.extend(taint.map(|taint| Mark { region, within: span, taint: taint.clone() }));
        });
    }

    fn edit(&self, change: impl FnOnce(&mut Vec<Mark>)) {
        let mut list = lock(&self.list);
        list.retain(|mark| !mark.taint.is_clean());
        change(&mut list);
        self.any.store(!list.is_empty(), SeqCst);
    }
}
