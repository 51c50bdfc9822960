//! Sorts the updates by target, keeping their order, and reduces each target's segment.

use crate::{
    Error, Result,
    ops::scatter::{
        items::ItemMap,
        job::Job,
        plan::{Arrays, Scratch, Sorted},
        row_launch::{RowLaunch, Rows},
        sorter::Sorter,
        space::{DATA, OUT, UPDATE},
    },
    tensor::{RawSpan, RawTensor},
};
use selvedge_device::scatter::{
    Pairs, Segments, kernels,
    rows::{VIEWS, view},
};
use std::ops::Range;

struct Sort<'a> {
    job: &'a Job<'a>,
    plan: &'a Sorted,
    scratch: Scratch,
    memory: RawSpan<'a>,
}

pub fn scatter(job: &mut Job<'_>, plan: &Sorted) -> Result<()> {
    let passes = plan.sort();
    if passes.share_len >= 1 << 31 {
        let got = format!("of shape {:?}", job.operands.updates.layout.shape());
        let needs = "few enough to sort in device memory";
        return Err(Error::shape(job.operation, "updates", got, needs));
    }
    let mut memory = RawTensor::scratch(job.stream, Arrays::bytes(|arrays| plan.scratch(arrays)))?;
    let scratch = plan.scratch(&mut Arrays { end: memory.view().address });
    // With a worker for every row of the output, each can copy its own. That pays if most are busy.
    let (data, out, keys) = (job.operands.data.layout, job.operands.out.layout, plan.keys.count);
    let is_every_row = job.problem.covers_output && keys * plan.row_len() == out.len();
    if !(plan.has_offsets && is_every_row && data == out && plan.pairs.len() >= keys) {
        job.continue_in_place()?;
    }
    let sort = Sort { job, plan, scratch, memory: memory.span() };
    let Scratch { buffers, counts, state, offsets, .. } = sort.scratch;
    let (from, spare, count) = (buffers[passes.start()], buffers[1], plan.pairs.len() as u64);
    (0..keys).step_by(plan.limits.window_keys).try_for_each(|first| {
        let key_count = plan.limits.window_keys.min(keys - first);
        sort.make_pairs(from, first..first + key_count)?;
        let sorted =
            Segments { pairs: buffers[0], state, offsets, count, key_count: key_count as u32 };
        let (stream, memory) = (sort.job.stream, &[sort.memory]);
        // SAFETY: the pairs are made, and the scratch is laid out for this plan.
        unsafe { Sorter { stream, memory, plan: passes, from, spare, sorted, counts }.run()? };
        sort.reduce(sorted, first)
    })
}

impl Sort<'_> {
    fn make_pairs(&self, mut pairs: Pairs, window: Range<usize>) -> Result<()> {
        let Self { job, plan, .. } = *self;
        let value_bytes = plan.sort().value_bytes;
        let kernel = match plan.rows {
            Some(_) => &kernels::scatter_pairs_rows,
            None => kernels::PAIRS.get(value_bytes)?,
        };
        plan.pairs.for_each_part(plan.limits.launch_positions, &mut |part| {
            let items = ItemMap::striped(part);
            let params = items.pairs(
                items.keyed(&plan.target, job.indices, &window),
                pairs,
                self.scratch.state,
            );
            pairs = pairs.skip(part.len(), value_bytes);
            let mut launch = job.launch_on_inputs(kernel);
            launch.updates_raw(self.memory);
            // SAFETY: each item writes its own pair.
            unsafe { launch.run(items.geometry(), &params) }
        })
    }

    /// Applies sorted pairs whose key 0 is target number `first`.
    fn reduce(&self, segments: Segments, first: usize) -> Result<()> {
        let Self { job, plan, .. } = *self;
        let (origins, element_bytes) = (job.problem.space.origins, job.problem.element.size());
        let out = plan.keys.address(first);
        let data = out.wrapping_add(origins[DATA].wrapping_sub(origins[OUT]));
        let rows = plan.rows.unwrap_or_default();
        let mut views = [Rows::default(); VIEWS];
        views[view::INPUT] = Rows { address: rows.lowest, stride: rows.step, element_bytes };
        views[view::OUTPUT] = Rows { address: out, stride: plan.keys.step, element_bytes };
        views[view::DATA] = Rows { address: data, ..views[view::OUTPUT] };
        let columns = plan.columns.iter().rev().map(|axis| {
            // The data is the output, or has its layout.
            let mut strides = [axis.strides[OUT]; VIEWS];
            strides[view::INPUT] = axis.strides[UPDATE];
            (axis.len, strides)
        });
        let with_columns = |each| RowLaunch::new(views, columns.clone(), |_| each, job.reduction);
        let (kernel, mut rows) = match plan.rows {
            Some(_) => RowLaunch::reducing(job.kernel_element(), with_columns)?,
            None => (kernels::SEGMENTS.get(job.kernel_element())?, with_columns(1)),
        };
        (rows.params.segments, rows.params.levels.partials) = (segments, self.scratch.partials);
        rows.params.includes_data = job.options.include_self;
        let launch = || {
            let mut launch = job.launch_on_output(kernel);
            launch.updates_raw(self.memory);
            launch
        };
        // SAFETY: keys come from checked indices, and one worker writes each target or partial result.
        unsafe { rows.walk(plan.levels, plan.limits, launch) }
    }
}
