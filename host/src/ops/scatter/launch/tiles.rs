//! Launches the kernels that hold tiles in shared memory.

use crate::{
    Result,
    ops::scatter::{
        grid::blocks_for,
        job::Job,
        plan::Tiling,
        space::{Axis, DATA, INDEX, ORDINAL, OUT, Space, UPDATE},
    },
    tensor::RawTensor,
};
use selvedge_device::scatter::{
    FoldParams, Lines, Operator, TileParams, kernels::FOLD, policy::SHARES_PER_FOLD_LANE,
};
use selvedge_kernel::{Global, WARP, offsets::Divisor};

pub fn scatter(job: &mut Job<'_>, tiling: &Tiling) -> Result<()> {
    // Integers borrow the floats' ordered kernels, which is right only for moving their bits.
    let is_replace = job.reduction().operator == Operator::Replace;
    debug_assert!(!tiling.ordered || is_replace || job.problem.element.is_float());
    let in_shares = tiling.shares() > 1;
    if tiling.ordered && in_shares {
        return scatter_and_fold(job, tiling);
    }
    if in_shares || !job.problem.covers_output {
        job.continue_in_place()?;
    }
    // SAFETY: only a checked index is followed into a tile. A whole tile belongs to one block, and
    // shares reach the output through atomics.
    unsafe { job.launch_on_output(tiling.kernel).run(tiling.geometry(), &params(job, tiling)) }
}

/// The batches, the lines and a line's elements. The job's strides are taken anew, since the data
/// may have become the output.
fn target_axes(job: &Job<'_>) -> [Axis; 3] {
    let mut others = job.problem.space.axes.iter().filter(|axis| !axis.collides());
    let [lines, batches] = [(); 2].map(|()| *others.next_back().unwrap_or(&Axis::UNIT));
    [batches, lines, job.problem.target]
}

fn params(job: &Job<'_>, tiling: &Tiling) -> TileParams {
    let [batches, lines, target] = target_axes(job);
    let view = |role: usize, along: &Axis| Lines {
        address: job.problem.space.origins[role],
        batch: batches.strides[role],
        line: lines.strides[role],
        along: along.strides[role] as i32,
    };
    TileParams {
        indices: job.indices,
        index: view(INDEX, &tiling.along),
        ordinals: view(ORDINAL, &tiling.along),
        updates: view(UPDATE, &tiling.along),
        data: view(DATA, &target),
        out: view(OUT, &target),
        lines: lines.len as u32,
        count: tiling.along.len as u32,
        share_len: tiling.share_len as u32,
        shares: Divisor::new(tiling.shares() as u32),
        tiles: Divisor::new(tiling.tiles_in_batch() as u32),
        log_lines: tiling.lines_in_tile.ilog2(),
        log_threads: tiling.threads_a_line.ilog2(),
        log_replicas: tiling.replicas.ilog2(),
        interleaved: tiling.interleaved,
        reduction: job.reduction(),
    }
}

/// Each share leaves its tile in scratch, and a second launch combines them in a fixed order.
fn scatter_and_fold(job: &mut Job<'_>, tiling: &Tiling) -> Result<()> {
    debug_assert!(job.reduction().operator != Operator::Replace);
    let kernel = FOLD.get(job.problem.element)?;
    let (size, shares) = (job.problem.element.size(), tiling.shares());
    let count = tiling.batches.len * tiling.lines.len * job.problem.target.len;
    let mut partials = RawTensor::scratch(job.stream, count * shares * size)?;
    if !job.problem.covers_output {
        job.continue_in_place()?;
    }

    let along = (shares * size) as i64;
    let line = along * job.problem.target.len as i64;
    let mut launch = job.launch_on_inputs(tiling.kernel);
    let address = launch.writes_raw(partials.span()).address();
    let out = Lines { address, batch: line * tiling.lines.len as i64, line, along: along as i32 };
    let tiles = TileParams { out, ..params(job, tiling) };
    // SAFETY: only a checked index is followed, and each block writes its own partial results.
    unsafe { launch.run(tiling.geometry(), &tiles)? };

    let elements = Space { axes: target_axes(job).to_vec(), ..job.problem.space };
    let log_lanes = shares.div_ceil(SHARES_PER_FOLD_LANE).min(WARP as usize).ilog2();
    let fold = FoldParams {
        offsets: elements.offsets([DATA, OUT]),
        data: Global::at(elements.origins[DATA]),
        out: Global::at(elements.origins[OUT]),
        partials: partials.view().pointer(),
        count: count as u32,
        shares: shares as u32,
        log_lanes,
        reduction: job.reduction(),
    };
    let mut launch = job.launch_on_output(kernel);
    launch.reads_raw(partials.view());
    // SAFETY: one thread reads and writes each element of the output.
    unsafe { launch.run(blocks_for(count << log_lanes), &fold) }
}
