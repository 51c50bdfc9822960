//! Our part of a graph that another library is capturing from an adopted stream.
//!
//! Launches go to the stream as ever, and the driver makes nodes of them. But the graph will run at
//! times that we never learn. So its work gets no number on a timeline, its memory is allocated
//! outside the capture, and the graph itself keeps that memory alive.

use super::{arena::Arena, move_reports::replay_move_reports, replay::move_reports};
use crate::{
    Result,
    backend::{Graphs, RawCapture, RawStream, Timing},
    runtime::{
        allocation::{Access, Allocation, Lease},
        device::Device,
        fault::{Describe, PendingTaints},
        index_check::IndexCheck,
        ordering::Usage,
    },
    sync::lock,
};
use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, Weak},
};

/// On all devices, each with the id of its capture. To ask a dead graph for its id could make this
/// the last owner, under the lock.
static KNOWN: Mutex<Vec<(u64, Weak<ForeignGraph>)>> = Mutex::new(Vec::new());

pub(in crate::runtime) struct ForeignGraph {
    /// Its id.
    capture: u64,
    pub arena: Arena,
    /// Not the stream's, since the graph may be launched beside that stream's products.
    pub blas_workspace: OnceLock<Arc<Allocation>>,
    state: Mutex<State>,
    /// Its modules hold the graph's kernels.
    device: Device,
}

#[derive(Default)]
struct State {
    /// By the address of their allocation.
    leases: HashMap<usize, Arc<Lease>>,
    /// That of our latest work.
    stream: Option<RawStream>,
}

impl ForeignGraph {
    /// # Safety
    /// The capture is one that `graphs` found, and has not ended.
    pub unsafe fn of(
        device: &Device,
        graphs: &dyn Graphs,
        capture: RawCapture,
    ) -> Result<Arc<Self>> {
        let mut known = lock(&KNOWN);
        known.retain(|(_, graph)| graph.strong_count() > 0);
        let same = known.iter().filter(|(id, _)| *id == capture.id);
        if let Some(graph) =
            same.filter_map(|(_, graph)| graph.upgrade()).find(|graph| graph.device == *device)
        {
            return Ok(graph);
        }
        let (arena, blas_workspace, state) = Default::default();
        let graph = Arc::new(Self {
            capture: capture.id,
            arena,
            blas_workspace,
            state,
            device: device.clone(),
        });
        let (held, postponed) = (graph.clone(), device.context().postponed.clone());
        // SAFETY: the caller's promise, and the closure only moves its reference to a list.
        unsafe { graphs.on_release(capture, Box::new(move || postponed.push(held)))? };
        known.push((capture.id, Arc::downgrade(&graph)));
        Ok(graph)
    }

    /// A check for one call on `stream`, whose faults go to `taints`.
    ///
    /// Kernels act on what their check holds, so each launch of the graph must find it empty. After
    /// the call, one more node moves its report to a standing check.
    pub fn index_check(
        self: Arc<Self>,
        stream: RawStream,
        taints: &PendingTaints,
        describe: Describe,
    ) -> Result<IndexCheck> {
        let new = || IndexCheck::new(&self.device, None, describe.clone());
        let (check, standing) = (new()?, new()?);
        self.device.load(&replay_move_reports.entry)?;
        // At once, or it would seem to have outlived its graph.
        self.add(stream, &[standing.access()], || Ok(()))?;
        taints.add_standing(standing.access().allocation.clone());
        Ok(check.at_end(move |record| {
            let enqueue = || move_reports(self.device.backend(), stream, &[(record, standing)]);
            // With its kernel loaded, this fails only if the capture has.
            let _ = self.add(stream, &[record.access(Usage::Update)], enqueue);
        }))
    }

    /// Has `enqueue` put work on these views in `stream`, which is under this capture.
    pub fn add(
        &self,
        stream: RawStream,
        accesses: &[Access<'_>],
        enqueue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        // A graph cannot wait for work outside it, so the host does.
        accesses
            .iter()
            .try_for_each(|view| view.allocation.users.finish_outside(self.capture, view.usage))?;
        let mut state = lock(&self.state);
        for Access { allocation, .. } in accesses {
            state
                .leases
                .entry(Arc::as_ptr(allocation).addr())
                .or_insert_with(|| allocation.lease());
        }
        // A capture may span several streams. Our work forms one chain across them, which orders its
        // tensors, and the tenants of the arena.
        if let Some(previous) = state.stream.filter(|&previous| previous != stream) {
            let backend = self.device.backend();
            let event = backend.record_event(previous, Timing::Off)?;
            let waited = backend.wait_event(stream, event);
            // SAFETY: nothing else holds the event.
            unsafe { backend.destroy_event(event) };
            waited?;
        }
        state.stream = Some(stream);
        enqueue()
    }
}
