//! Work that is captured once and replayed with one launch.

use super::{
    Access, Allocation, Device, Geometry, IndexCheck, Stream, Usage, Work,
    allocation::{Lease, views},
    backend::{Backend, Graphs, Launch, RawGraph, RawStream},
    fault::Causes,
    lock, move_reports,
    recording::{HeldAccess, Mode, Step},
    view_index::ViewIndex,
};
use crate::{Error, Result};
use selvedge_kernel::Region;
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt, mem,
    sync::Arc,
};

/// A sequence of operations on fixed tensors, from [`Device::capture`]. On a GPU it is a CUDA
/// graph, and [`replay`](Self::replay) costs about one launch.
///
/// It shares the ownership of all memory that it uses, scratch included, so any of its tensors may
/// be dropped. Give it new input by writing into the tensors that it was captured with.
pub struct Graph {
    device: Device,
    /// Absent if the back end has no graphs of its own.
    raw: Option<RawGraph>,
    steps: Vec<Step>,
    /// By [`identity`].
    memory: BTreeMap<usize, Memory>,
}

struct Memory {
    lease: Arc<Lease>,
    /// Without repeats, and each with its view's shape.
    written: Vec<(Region, Vec<usize>)>,
}

impl Device {
    /// Captures `work` as a graph, and runs none of it. It also gives what `work` returns. A tensor
    /// that `work` makes holds zeros until the first replay.
    ///
    /// ```
    /// let device = selvedge::Device::emulated();
    /// let stream = device.stream()?;
    /// let mut input = stream.zeros::<i32>([2, 2])?;
    /// let (graph, mut output) =
    ///     device.capture(|stream| stream.to_contiguous(input.view().transpose(0, 1)?))?;
    ///
    /// stream.upload_into(&[1, 2, 3, 4], &mut input)?;
    /// graph.replay(&stream, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [1, 3, 2, 4]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// What `work` returns. On its stream, waits, events, transfers, replays and resizing fail with
    /// [`Argument`](Error::Argument). [`Driver`](Error::Driver) if the driver fails.
    pub fn capture<R>(&self, work: impl FnOnce(&Stream) -> Result<R>) -> Result<(Graph, R)> {
        let mut capture = self.stream()?;
        capture.mode = Mode::Capture(Default::default());
        let result = work(&capture)?;
        let steps = match &capture.mode {
            Mode::Capture(steps) => mem::take(&mut *lock(steps)),
            _ => Vec::new(),
        };
        let work: Vec<_> = steps.iter().filter_map(work_of).collect();
        // SAFETY: the steps hold their memory and their parameters.
        let build = |graphs: &dyn Graphs| unsafe { graphs.build(&work) };
        let raw = self.with_room(|| self.backend().graphs().map(build).transpose())?;
        Ok((Graph { device: self.clone(), memory: memory_of(&steps), raw, steps }, result))
    }
}

fn work_of(step: &Step) -> Option<Work<Launch>> {
    Some(step.work.as_ref()?.map(|launch| launch.borrow()))
}

fn identity(allocation: &Arc<Allocation>) -> usize {
    Arc::as_ptr(allocation).addr()
}

fn memory_of(steps: &[Step]) -> BTreeMap<usize, Memory> {
    let (mut memory, mut seen) = (BTreeMap::new(), HashSet::new());
    for held in steps.iter().flat_map(|step| &step.accesses) {
        let (key, region) = (identity(held.allocation()), held.access().region());
        let new = || Memory { lease: held.lease.clone(), written: Vec::new() };
        let written = &mut memory.entry(key).or_insert_with(new).written;
        let is_written = held.usage != Usage::Read && !region.span().is_empty();
        if is_written && seen.insert((key, region.clone())) {
            written.push((region, held.access().shape.to_vec()));
        }
    }
    memory
}

impl Graph {
    /// Replays it. `outputs` are borrowed exclusively.
    pub(crate) fn replay_raw(&self, stream: &Stream, outputs: &[Access<'_>]) -> Result<()> {
        stream.check_running("replay")?;
        stream.check_device("replay", "graph", &self.device)?;
        self.check_outputs(outputs)?;
        let records = self.memory.values().map(|memory| memory.lease.allocation());
        let checks = records.filter_map(|record| Some((record, record.check()?)));
        let checks = checks
            .map(|(record, check)| Ok((record, check.another(stream)?)))
            .collect::<Result<Vec<_>>>()?;
        let accesses: Vec<_> = (self.memory.values().map(Memory::access))
            .chain(checks.iter().map(|(_, fresh)| fresh.access()))
            .collect();
        let loans = stream.enclosing_loans(&accesses);
        let accesses = loans.join(&accesses);

        let _turn = stream.device().graph_turn();
        let work = stream.enqueue_in_order(&accesses, |backend, raw| {
            // SAFETY: the graph keeps its memory alive. The stream follows other work on it, and
            // the turn keeps writers out until this is on record.
            unsafe {
                match backend.graphs().zip(self.raw) {
                    Some((graphs, graph)) => self.device.with_room(|| graphs.replay(raw, graph))?,
                    None => self.steps.iter().try_for_each(|step| {
                        let views =
                            || views(&Vec::from_iter(step.accesses.iter().map(HeldAccess::access)));
                        work_of(step).map_or(Ok(()), |work| backend.perform(raw, &work, &views))
                    })?,
                }
            }
            let mut batches = checks.chunks(move_reports::MOVES);
            batches
                .try_for_each(|batch| self.device.with_room(|| move_reports(backend, raw, batch)))
        })?;
        if checks.is_empty() && accesses.iter().all(|access| access.allocation.marks.is_empty()) {
            return Ok(());
        }
        let fresh: HashMap<_, _> =
            checks.iter().map(|(own, fresh)| (Arc::as_ptr(own), fresh)).collect();
        for step in &self.steps {
            let fresh = |held: &HeldAccess| fresh.get(&Arc::as_ptr(held.allocation()));
            let accesses: Vec<_> = (step.accesses.iter())
                .map(|held| fresh(held).map_or_else(|| held.access(), |check| check.access()))
                .collect();
            let accesses = loans.join(&accesses);
            stream.spread(&accesses, Causes::of(&accesses), work);
        }
        Ok(())
    }

    /// Whatever the graph writes, and anyone else can reach, must be lent to it.
    fn check_outputs(&self, outputs: &[Access<'_>]) -> Result<()> {
        let refusal = |got| {
            Err(Error::argument("replay", "outputs", got, "the tensors that the graph writes"))
        };
        let mut lent: HashMap<usize, ViewIndex<Region>> = HashMap::new();
        for output in outputs.iter().filter(|output| !output.shape.contains(&0)) {
            let (key, region) = (identity(output.allocation), output.region());
            if self.memory.get(&key).is_none_or(|memory| memory.written.is_empty()) {
                return refusal(format!(
                    "given a tensor at {:#x} that is not written",
                    output.address
                ));
            }
            lent.entry(key).or_default().insert(&region, &region.span(), region.clone());
        }
        for (key, memory) in self.memory.iter().filter(|(_, memory)| memory.lease.has_other_owner())
        {
            let is_lent = |region| {
                let near = lent.get(key).map(|outputs| outputs.near(region)).unwrap_or_default();
                near.iter().any(|(_, output)| output.contains(region))
            };
            if let Some((region, shape)) =
                memory.written.iter().find(|(region, _)| !is_lent(region))
            {
                let address = region.span().start;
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

/// Moves what a replay reported from each of the graph's records to a fresh check.
fn move_reports(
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
        geometry: Geometry { grid: [1; 3], threads: checks.len() as u32, shared_bytes: 0 },
        params: (&raw const params).cast(),
    };
    // SAFETY: these are the kernel's parameters, and each thread has one pair of the accesses.
    unsafe { backend.launch(stream, &launch, &|| views(&accesses)) }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({})", self.device.info())
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Some((graphs, graph)) = self.device.backend().graphs().zip(self.raw) {
            // SAFETY: the graph is ours, and nothing can reach it after this.
            unsafe { graphs.destroy(graph) };
        }
    }
}
