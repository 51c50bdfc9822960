//! Launches the kernels that hold tiles in shared memory.

use super::totals::through_totals;
use crate::{
    Result,
    ops::scatter::{
        job::Job,
        plan::Tiling,
        reduce::total_type,
        space::{Axis, DATA, INDEX, ORDINAL, OUT, UPDATE},
    },
};
use selvedge_device::scatter::{Lines, Operator, TileParams, policy::TURING_WINDOW_BYTES};
use selvedge_kernel::offsets::Divisor;

pub fn scatter(job: &mut Job<'_>, tiling: &Tiling) -> Result<()> {
    // Integers borrow the floats' ordered kernels, which is right only for moving their bits.
    let (element, shares) = (job.problem.element, tiling.shares());
    debug_assert!(
        !tiling.ordered || job.reduction.operator == Operator::Replace || element.is_float()
    );
    let mut geometry = tiling.geometry();
    if tiling.ordered && job.stream.device().info().is_turing() {
        geometry.shared_bytes = geometry.shared_bytes.min(TURING_WINDOW_BYTES);
    }
    // SAFETY: only a checked index is followed into a tile. A whole tile belongs to one block. Shares
    // reach totals through atomics, or else each writes its own.
    let run = |job: &mut Job<'_>| unsafe {
        job.launch_on_output(tiling.kernel).run(geometry, &params(job, tiling))
    };
    if shares > 1 && (tiling.ordered || total_type(element) != element) {
        return through_totals(job, if tiling.ordered { shares } else { 1 }, run);
    }
    if shares > 1 || !job.problem.covers_output {
        job.continue_in_place()?;
    }
    run(job)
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
        reduction: job.reduction,
    }
}
