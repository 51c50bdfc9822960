//! The steps of a graph, and the memory that they use.

use super::step::Step;
use crate::{
    Error, Result,
    backend::{Graphs, RawGraph, RawStream},
    runtime::{
        allocation::{Access, Allocation, Lease, views},
        device::Device,
        ordering::Usage,
        view_index::ViewIndex,
    },
};
use selvedge_kernel::Footprint;
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

pub(in crate::runtime) struct Captured {
    pub device: Device,
    /// Absent if the back end has no graphs of its own.
    raw: Option<RawGraph>,
    pub(super) steps: Vec<Step>,
    /// By [`identity`].
    memory: BTreeMap<usize, Memory>,
}

struct Memory {
    lease: Arc<Lease>,
    /// Without repeats, and each with its view's shape.
    written: Vec<(Footprint, Vec<usize>)>,
}

fn identity(allocation: &Arc<Allocation>) -> usize {
    Arc::as_ptr(allocation).addr()
}

fn memory_of(steps: &[Step]) -> BTreeMap<usize, Memory> {
    let (mut memory, mut seen) = (BTreeMap::new(), HashSet::new());
    for held in steps.iter().flat_map(|step| &step.accesses) {
        let (key, footprint) = (identity(held.allocation()), held.access().footprint());
        let new = || Memory { lease: held.lease.clone(), written: Vec::new() };
        let written = &mut memory.entry(key).or_insert_with(new).written;
        let is_written = held.usage != Usage::Read && !footprint.span().is_empty();
        if is_written && seen.insert((key, footprint.clone())) {
            written.push((footprint, held.access().shape.to_vec()));
        }
    }
    memory
}

impl Captured {
    pub fn new(device: &Device, steps: Vec<Step>) -> Result<Self> {
        let work: Vec<_> = steps.iter().filter_map(Step::borrow_work).collect();
        // SAFETY: the steps hold their memory and their parameters.
        let build = |graphs: &dyn Graphs| unsafe { graphs.build(&work) };
        let raw = device.with_room(|| device.backend().graphs().map(build).transpose())?;
        Ok(Self { device: device.clone(), memory: memory_of(&steps), raw, steps })
    }

    /// Each allocation that it uses, as a whole.
    pub(super) fn accesses(&self) -> impl Iterator<Item = Access<'_>> {
        self.memory.values().map(Memory::access)
    }

    /// Puts every step in the stream.
    ///
    /// # Safety
    /// The stream follows other work on its memory, and no other thread is enqueueing it.
    pub(super) unsafe fn enqueue(&self, stream: RawStream) -> Result<()> {
        let backend = self.device.backend();
        // SAFETY: the caller's promise, and the steps keep their memory and parameters alive.
        unsafe {
            match backend.graphs().zip(self.raw) {
                Some((graphs, graph)) => self.device.with_room(|| graphs.replay(stream, graph)),
                None => self.steps.iter().try_for_each(|step| {
                    let views = || views(step.accesses.iter().map(|held| held.access()));
                    step.borrow_work().map_or(Ok(()), |work| backend.perform(stream, &work, &views))
                }),
            }
        }
    }

    /// Whatever the graph writes, and anyone else can reach, must be lent to it.
    pub fn check_outputs(&self, outputs: &[Access<'_>]) -> Result<()> {
        let refusal = |got| {
            Err(Error::argument("replay", "outputs", got, "the tensors that the graph writes"))
        };
        let mut lent: HashMap<usize, ViewIndex<Footprint>> = HashMap::new();
        for output in outputs.iter().filter(|output| !output.shape.contains(&0)) {
            let (key, footprint) = (identity(output.allocation), output.footprint());
            if self.memory.get(&key).is_none_or(|memory| memory.written.is_empty()) {
                return refusal(format!(
                    "given a tensor at {:#x} that is not written",
                    output.address
                ));
            }
            lent.entry(key).or_default().insert(&footprint, &footprint.span(), footprint.clone());
        }
        for (key, memory) in self.memory.iter().filter(|(_, memory)| memory.lease.has_other_owner())
        {
            let is_lent = |footprint| {
                let near = lent.get(key).map(|outputs| outputs.near(footprint)).unwrap_or_default();
                near.iter().any(|(_, output)| output.contains(footprint))
            };
            if let Some((footprint, shape)) =
                memory.written.iter().find(|(footprint, _)| !is_lent(footprint))
            {
                let address = footprint.span().start;
                return refusal(format!("missing a view of shape {shape:?}, at {address:#x}"));
            }
        }
        Ok(())
    }
}

impl Memory {
    fn access(&self) -> Access<'_> {
        let usage = if self.written.is_empty() { Usage::Read } else { Usage::Update };
        self.lease.allocation().access(usage)
    }
}

impl Drop for Captured {
    fn drop(&mut self) {
        if let Some((graphs, graph)) = self.device.backend().graphs().zip(self.raw) {
            // SAFETY: the graph is ours, and nothing can reach it after this.
            unsafe { graphs.destroy(graph) };
        }
    }
}
