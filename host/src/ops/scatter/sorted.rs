//! Sorts the updates by target, keeping their order, and reduces each target's run.

use super::{
    direct,
    indices::blocks_for,
    job::Job,
    sorting::{Scratch, Sorted, digits},
    space::{Axis, DATA, OUT, UPDATE},
};
use crate::{
    Error, Launch, Result,
    runtime::Geometry,
    tensor::{RawSpan, RawTensor},
};
use selvedge_device::{
    arch::Global,
    scatter::{
        LEVEL_BITS, Operator, Pass, Records, SORT_THREADS, Segments, THREADS, kernels,
        spread_shared_bytes,
    },
};

struct Sort<'a> {
    job: &'a Job<'a>,
    plan: &'a Sorted,
    scratch: Scratch,
    memory: RawSpan<'a>,
}

pub(super) fn scatter(job: &mut Job<'_>, plan: &Sorted) -> Result<()> {
    if plan.share >= 1 << 31 {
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
    if !(plan.has_table
        && is_every_row
        && job.problem.covers_output
        && data == out
        && plan.records.len() >= plan.keys)
    {
        job.continue_in_place()?;
    }
    let sort = Sort { job, plan, scratch, memory: memory.span() };
    (0..plan.keys).step_by(plan.limits.window_keys).try_for_each(|first| {
        let keys = plan.limits.window_keys.min(plan.keys - first);
        sort.record([first as u64, (first + keys - 1) as u64])?;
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
        (self.at(start), self.at(start + self.scratch.payloads))
    }

    fn record(&self, window: [u64; 2]) -> Result<()> {
        let Self { job, plan, .. } = *self;
        let kernel = match plan.row {
            Some(_) => &kernels::scatter_record_rows,
            None => kernel_for!(width plan.payload_bytes();
                scatter_record_u8 scatter_record_u16 scatter_record_u32 scatter_record_u64),
        };
        let (mut keys, mut payloads) = self.buffer(0);
        plan.records.for_each_part(plan.limits.launch_positions, &mut |part| {
            let (geometry, positions) =
                direct::positions(part, &plan.target, job.indices, job.rule(), window);
            let params = Records { positions, keys, payloads };
            keys = keys.add(part.len() as u64);
            payloads = payloads.add((part.len() * plan.payload_bytes()) as u64);
            // SAFETY: each position writes its own record.
            unsafe { self.run(job.launch_on_inputs(kernel), geometry, &params) }
        })
    }

    fn pass(&self, number: u32, bits: u32) -> Result<()> {
        let (share, blocks) = (self.plan.share, self.plan.blocks());
        let buffers = [number, number + 1].map(|turn| self.buffer(turn as usize % 2));
        let pass = Pass {
            keys: buffers.map(|(keys, _)| keys),
            payloads: buffers.map(|(_, payloads)| payloads),
            counts: self.at(self.scratch.counts),
            totals: self.at(self.scratch.totals),
            kept: self.at(self.scratch.kept),
            records: self.plan.records.len() as u64,
            share: share as u64,
            blocks: blocks as u32,
            shift: number * bits,
            bits,
        };
        let payload_bytes = self.plan.payload_bytes();
        let spread = kernel_for!(width payload_bytes;
            scatter_spread_u8 scatter_spread_u16 scatter_spread_u32 scatter_spread_u64);
        let scans = if blocks > 1 { 1 << bits } else { 0 };
        let launches = [
            (&kernels::scatter_count, pass.blocks, SORT_THREADS, 4 * SORT_THREADS),
            (&kernels::scatter_scan, scans, pass.blocks.next_multiple_of(32).min(1024), 32 * 8),
            (spread, pass.blocks, SORT_THREADS, spread_shared_bytes(payload_bytes as u32)),
        ];
        launches.into_iter().try_for_each(|(kernel, blocks, threads, shared_bytes)| {
            let geometry = Geometry { grid: [blocks, 1, 1], threads, shared_bytes };
            // SAFETY: all three stay in the scratch. The counts give each record a place of its own.
            unsafe { self.run(self.job.stream.launch(kernel), geometry, &pass) }
        })
    }

    /// Applies the sorted records in buffer `which`, for `keys` targets from `first` on.
    fn reduce(&self, which: usize, first: usize, keys: usize) -> Result<()> {
        let has_table = self.plan.has_table;
        let Self { job, plan, ref scratch, .. } = *self;
        let (records, row) = (plan.records.len(), plan.row.unwrap_or(Axis::UNIT));
        let origins = job.problem.space.origins;
        let out = Global::<u8>::at(plan.lowest).byte_offset(first as i64 * plan.key_stride);
        let (kernel, thread_columns) = plan.kernel(origins[DATA]);
        let threads = row.len.div_ceil(thread_columns).next_power_of_two().min(THREADS as usize);
        let mut params = Segments {
            keys: self.buffer(which).0,
            payloads: self.buffer(which).1,
            kept: self.at(scratch.kept),
            records: records as u64,
            partials: self.at(if plan.row.is_some() {
                scratch.partials
            } else {
                scratch.buffers[1 - which]
            }),
            starts: if has_table { self.at(scratch.starts) } else { Global::at(0) },
            key_count: keys as u64,
            targets: [out.byte_offset(origins[DATA].wrapping_sub(origins[OUT]) as i64), out],
            key_stride: plan.key_stride,
            columns: row.len as u64,
            update_pitch: row.strides[UPDATE],
            target_pitch: row.strides[OUT],
            thread_bits: threads.ilog2(),
            levels: 0,
            partial: true,
            rule: job.rule(),
        };
        let run = |launch, workers: usize, params: &Segments| {
            let mut geometry = blocks_for(workers * threads);
            geometry.grid[1] =
                row.len.div_ceil(threads * thread_columns).min(u16::MAX.into()) as u32;
            // SAFETY: keys come from checked indices, and one worker writes each target or partial
            // result.
            unsafe { self.run(launch, geometry, params) }
        };

        // A level pays only if a run can hold more of the one below than a worker takes anyway.
        let colliding = plan.records.axes.iter().filter(|axis| axis.collides());
        let longest_run: usize = colliding.map(|axis| axis.len).product();
        while params.rule.operator != Operator::Replace
            && longest_run >> ((params.levels + 1) * LEVEL_BITS) > 1
        {
            run(
                job.launch_on_inputs(kernel),
                records >> ((params.levels + 1) * LEVEL_BITS),
                &params,
            )?;
            params.levels += 1;
        }
        params.partial = false;
        if has_table {
            // SAFETY: each thread writes its own entry of the table.
            unsafe {
                self.run(
                    job.stream.launch(&kernels::scatter_starts),
                    blocks_for(keys + 1),
                    &params,
                )?
            };
        }
        run(job.launch_on_output(kernel), if has_table { keys } else { records }, &params)
    }
}
