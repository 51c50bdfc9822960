//! Sorts the updates by target, keeping their order, and reduces each target's segment.

use super::direct::positions;
use crate::{
    Error, Launch, Result,
    ops::scatter::{
        grid::blocks_for,
        job::Job,
        plan::{Scratch, Sorted, digits},
        space::{Axis, DATA, OUT, UPDATE},
    },
    tensor::{RawSpan, RawTensor},
};
use selvedge_device::scatter::{
    DownsweepStorage, Operator, PairParams, ScanStorage, SegmentParams, SortParams, UpsweepStorage,
    kernels,
    policy::{LEVEL_BITS, SCAN_THREADS, SORT_THREADS, THREADS},
};
use selvedge_kernel::{Geometry, Global, WARP};

struct Sort<'a> {
    job: &'a Job<'a>,
    plan: &'a Sorted,
    scratch: Scratch,
    memory: RawSpan<'a>,
}

pub fn scatter(job: &mut Job<'_>, plan: &Sorted) -> Result<()> {
    if plan.share_len >= 1 << 31 {
        let got = format!("of shape {:?}", job.operands.updates.layout.shape());
        return Err(Error::shape(
            job.operation,
            "updates",
            got,
            "few enough to sort in device memory",
        ));
    }
    let scratch = Scratch::new(plan);
    let mut memory = RawTensor::scratch(job.stream, scratch.bytes)?;
    // With a worker for every row of the output, each can copy its own. That pays if most are busy.
    let (data, out) = (job.operands.data.layout, job.operands.out.layout);
    let is_every_row = out.is_contiguous() && plan.keys * plan.columns() == out.len();
    if !(plan.has_offsets
        && is_every_row
        && job.problem.covers_output
        && data == out
        && plan.pairs.len() >= plan.keys)
    {
        job.continue_in_place()?;
    }
    let sort = Sort { job, plan, scratch, memory: memory.span() };
    (0..plan.keys).step_by(plan.limits.window_keys).try_for_each(|first| {
        let keys = plan.limits.window_keys.min(plan.keys - first);
        sort.make_pairs([first as u64, (first + keys - 1) as u64])?;
        let (passes, bits) = digits(keys);
        (0..passes).try_for_each(|pass| sort.pass(pass, bits))?;
        sort.reduce(passes as usize % 2, first, keys)
    })
}

impl Sort<'_> {
    fn at<T>(&self, offset: usize) -> Global<T> {
        self.memory.pointer::<u8>().add(offset as u64).cast()
    }

    /// Runs a launch that also works in the scratch.
    ///
    /// # Safety
    /// As [`Launch::run`].
    unsafe fn run<'a, P: Copy>(
        &'a self,
        mut launch: Launch<'a, P>,
        geometry: Geometry,
        params: &P,
    ) -> Result<()> {
        launch.updates_raw(self.memory);
        // SAFETY: the caller's promise.
        unsafe { launch.run(geometry, params) }
    }

    fn buffer(&self, which: usize) -> (Global<u32>, Global<u8>) {
        let start = self.scratch.buffers[which];
        (self.at(start), self.at(start + self.scratch.values))
    }

    fn make_pairs(&self, window: [u64; 2]) -> Result<()> {
        let Self { job, plan, .. } = *self;
        let kernel = match plan.row {
            Some(_) => &kernels::scatter_pairs_rows,
            None => kernels::PAIRS.get(plan.value_bytes())?,
        };
        let (mut keys, mut values) = self.buffer(0);
        plan.pairs.for_each_part(plan.limits.launch_positions, &mut |part| {
            let (geometry, positions) =
                positions(part, &plan.target, job.indices, job.reduction(), window);
            let params = PairParams { positions, keys, values };
            keys = keys.add(part.len() as u64);
            values = values.add((part.len() * plan.value_bytes()) as u64);
            // SAFETY: each position writes its own pair.
            unsafe { self.run(job.launch_on_inputs(kernel), geometry, &params) }
        })
    }

    fn pass(&self, number: u32, bits: u32) -> Result<()> {
        let (share_len, blocks) = (self.plan.share_len, self.plan.blocks());
        let buffers = [number, number + 1].map(|turn| self.buffer(turn as usize % 2));
        let pass = SortParams {
            keys: buffers.map(|(keys, _)| keys),
            values: buffers.map(|(_, values)| values),
            counts: self.at(self.scratch.counts),
            totals: self.at(self.scratch.totals),
            kept: self.at(self.scratch.kept),
            pairs: self.plan.pairs.len() as u64,
            share_len: share_len as u64,
            blocks: blocks as u32,
            shift: number * bits,
            bits,
        };
        let value_bytes = self.plan.value_bytes();
        let downsweep = kernels::DOWNSWEEP.get(value_bytes)?;
        let scans = if blocks > 1 { 1 << bits } else { 0 };
        let scan_threads = pass.blocks.next_multiple_of(WARP).min(SCAN_THREADS);
        let launches = [
            (&kernels::scatter_upsweep, pass.blocks, SORT_THREADS, UpsweepStorage::new().bytes()),
            (&kernels::scatter_scan, scans, scan_threads, ScanStorage::new().bytes()),
            (
                downsweep,
                pass.blocks,
                SORT_THREADS,
                DownsweepStorage::new(value_bytes as u32).bytes(),
            ),
        ];
        launches.into_iter().try_for_each(|(kernel, blocks, threads, shared_bytes)| {
            let geometry = Geometry::new([blocks, 1, 1], threads).shared(shared_bytes);
            // SAFETY: all three stay in the scratch. The counts give each pair a place of its own.
            unsafe { self.run(self.job.stream.launch(kernel), geometry, &pass) }
        })
    }

    /// Applies the sorted pairs in buffer `which`, for `keys` targets from `first` on.
    fn reduce(&self, which: usize, first: usize, keys: usize) -> Result<()> {
        let has_offsets = self.plan.has_offsets;
        let Self { job, plan, ref scratch, .. } = *self;
        let (pairs, row) = (plan.pairs.len(), plan.row.unwrap_or(Axis::UNIT));
        let origins = job.problem.space.origins;
        let out = Global::<u8>::at(plan.lowest).byte_offset(first as i64 * plan.key_stride);
        let (kernel, thread_columns) = plan.reducer(origins[DATA])?;
        let threads = row.len.div_ceil(thread_columns).next_power_of_two().min(THREADS as usize);
        let mut params = SegmentParams {
            keys: self.buffer(which).0,
            values: self.buffer(which).1,
            kept: self.at(scratch.kept),
            pairs: pairs as u64,
            partials: self.at(if plan.row.is_some() {
                scratch.partials
            } else {
                scratch.buffers[1 - which]
            }),
            offsets: if has_offsets { self.at(scratch.offsets) } else { Global::at(0) },
            key_count: keys as u64,
            targets: [out.byte_offset(origins[DATA].wrapping_sub(origins[OUT]) as i64), out],
            key_stride: plan.key_stride,
            columns: row.len as u64,
            update_stride: row.strides[UPDATE],
            target_stride: row.strides[OUT],
            log_threads: threads.ilog2(),
            levels: 0,
            writes_partials: true,
            reduction: job.reduction(),
        };
        let run = |launch, workers: usize, params: &SegmentParams| {
            let mut geometry = blocks_for(workers * threads);
            geometry.grid[1] =
                row.len.div_ceil(threads * thread_columns).min(u16::MAX.into()) as u32;
            // SAFETY: keys come from checked indices, and one worker writes each target or partial
            // result.
            unsafe { self.run(launch, geometry, params) }
        };

        // A level pays only if a segment can hold more of the one below than a worker takes anyway.
        let colliding = plan.pairs.axes.iter().filter(|axis| axis.collides());
        let longest_segment: usize = colliding.map(|axis| axis.len).product();
        while params.reduction.operator != Operator::Replace
            && longest_segment >> ((params.levels + 1) * LEVEL_BITS) > 1
        {
            run(
                job.launch_on_inputs(kernel),
                pairs >> ((params.levels + 1) * LEVEL_BITS),
                &params,
            )?;
            params.levels += 1;
        }
        params.writes_partials = false;
        if has_offsets {
            // SAFETY: each thread writes its own entry of the table.
            unsafe {
                self.run(
                    job.stream.launch(&kernels::scatter_offsets),
                    blocks_for(keys + 1),
                    &params,
                )?
            };
        }
        run(job.launch_on_output(kernel), if has_offsets { keys } else { pairs }, &params)
    }
}
