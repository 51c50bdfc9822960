//! Finds conflicting accesses that no barrier orders.

use super::place::{Place, Touch};
use std::collections::HashMap;

/// Who accessed a byte, and after how many barriers.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub block: u64,
    pub thread: u32,
    pub block_epoch: u32,
    pub warp_epoch: u32,
}

impl Visit {
    fn precedes(self, later: Self) -> bool {
        self.block == later.block
            && (self.thread == later.thread
                || self.block_epoch != later.block_epoch
                || self.thread / 32 == later.thread / 32 && self.warp_epoch != later.warp_epoch)
    }
}

/// The latest visit of one kind, and the latest before it that it does not stand in for.
#[derive(Clone, Copy, Default)]
struct Visitors([Option<Visit>; 2]);

impl Visitors {
    fn add(&mut self, visit: Visit) {
        let [latest, other] = &mut self.0;
        if let Some(previous) = latest.replace(visit).filter(|previous| !previous.precedes(visit)) {
            // The further off a visitor is, the more barriers fail to order it.
            let distance = |from: Visit| {
                (
                    !from.precedes(visit),
                    from.block != visit.block,
                    from.thread / 32 != visit.thread / 32,
                )
            };
            if other.is_none_or(|other| distance(previous) >= distance(other)) {
                *other = Some(previous);
            }
        }
    }

    fn unordered_with(&self, visit: Visit) -> Option<Visit> {
        self.0.into_iter().flatten().find(|earlier| !earlier.precedes(visit))
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    reads: Visitors,
    writes: Visitors,
    atomics: Visitors,
}

/// The history of every byte that the launch has touched, in aligned groups of 16.
#[derive(Default)]
pub(super) struct Races {
    global: HashMap<u64, Box<[History; 16]>>,
    shared: HashMap<u64, Box<[History; 16]>>,
}

impl Races {
    pub fn start_block(&mut self) {
        self.shared.clear();
    }

    /// Records an access, and returns an earlier one that it races with.
    pub fn visit(
        &mut self,
        place: Place,
        bytes: usize,
        touch: Touch,
        visit: Visit,
    ) -> Option<Visit> {
        let (groups, address) = match place {
            Place::Global(address) => (&mut self.global, address),
            Place::Shared(address) => (&mut self.shared, address.into()),
        };
        let group = groups.entry(address / 16).or_default();
        group[address as usize % 16..][..bytes].iter_mut().find_map(|history| {
            let History { reads, writes, atomics } = *history;
            let (own, rivals) = match touch {
                Touch::Read => (&mut history.reads, [writes, atomics, Visitors::default()]),
                Touch::Write => (&mut history.writes, [writes, atomics, reads]),
                Touch::AtomicWrite => (&mut history.atomics, [writes, reads, Visitors::default()]),
                Touch::Atomic | Touch::Hint => return None,
            };
            own.add(visit);
            rivals.iter().find_map(|rival| rival.unordered_with(visit))
        })
    }
}
