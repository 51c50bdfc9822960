//! One run of a graph.

use super::{captured::Captured, move_reports, step::HeldAccess};
use crate::{
    Result,
    backend::{Backend, Launch, RawStream},
    runtime::{
        allocation::{Access, Allocation, views},
        index_check::IndexCheck,
        ordering::Usage,
    },
};
use selvedge_kernel::{Entry, Geometry};
use std::{collections::HashMap, sync::Arc};

/// The kernels that the runtime launches by itself.
pub(crate) static OWN_KERNELS: &[&Entry] = &[&move_reports::replay_move_reports.entry];

pub(in crate::runtime) struct Replay<'a> {
    graph: &'a Captured,
    /// The record of each of the graph's checks, and the fresh check that takes over its report.
    checks: Vec<(&'a Arc<Allocation>, IndexCheck)>,
}

impl<'a> Replay<'a> {
    pub fn new(graph: &'a Captured, stream: RawStream) -> Result<Self> {
        let checks = graph.accesses().filter_map(|Access { allocation: record, .. }| {
            let describe = record.check()?.describe.clone();
            Some(
                IndexCheck::new(&graph.device, Some(stream), describe).map(|fresh| (record, fresh)),
            )
        });
        Ok(Self { graph, checks: checks.collect::<Result<_>>()? })
    }

    /// What it is ordered by: whole allocations, since it is one piece of work.
    pub fn accesses(&self) -> Vec<Access<'_>> {
        self.graph.accesses().chain(self.checks.iter().map(|(_, fresh)| fresh.access())).collect()
    }

    /// What taint follows: the views of each step in turn, with the fresh checks.
    pub fn for_each_step(&self, mut visit: impl FnMut(&[Access<'_>])) {
        let fresh: HashMap<_, _> =
            self.checks.iter().map(|(own, fresh)| (Arc::as_ptr(own), fresh)).collect();
        let fresh = |held: &HeldAccess| fresh.get(&Arc::as_ptr(held.allocation()));
        for step in &self.graph.steps {
            let accesses: Vec<_> = (step.accesses.iter())
                .map(|held| fresh(held).map_or_else(|| held.access(), |check| check.access()))
                .collect();
            visit(&accesses);
        }
    }

    /// # Safety
    /// The stream follows other work on its accesses, and no other thread is enqueueing the graph.
    pub unsafe fn enqueue(&self, stream: RawStream) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.graph.enqueue(stream)? };
        let device = &self.graph.device;
        let mut batches = self.checks.chunks(move_reports::MOVES);
        batches.try_for_each(|batch| {
            device.with_room(|| move_reports(device.backend(), stream, batch))
        })
    }
}

/// Moves what a replay reported from each of the graph's records to a fresh check.
pub(super) fn move_reports(
    backend: &dyn Backend,
    stream: RawStream,
    checks: &[(&Arc<Allocation>, IndexCheck)],
) -> Result<()> {
    let sinks = |(own, fresh): &(&Arc<Allocation>, IndexCheck)| {
        [own.check().map_or(fresh.sink(), |own| own.sink), fresh.sink()]
    };
    let params =
        move_reports::Params { moves: std::array::from_fn(|at| sinks(&checks[at % checks.len()])) };
    let accesses: Vec<_> = checks
        .iter()
        .flat_map(|(own, fresh)| [own.access(Usage::Update), fresh.access()])
        .collect();
    let launch = Launch {
        entry: &move_reports::replay_move_reports.entry,
        geometry: Geometry::new([1; 3], checks.len() as u32),
        params: (&raw const params).cast(),
    };
    // SAFETY: these are the kernel's parameters, and each thread has one pair of the accesses.
    unsafe { backend.launch(stream, &launch, &|| views(accesses.iter().copied())) }
}
