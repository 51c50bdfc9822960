//! Gathers a scatter's totals in scratch, and then combines them with the data.
//!
//! Narrow elements need that wherever their updates meet in global memory, and ordered tiles
//! wherever there are several shares.

use crate::{
    Result,
    ops::scatter::{
        grid::blocks_for,
        job::{Job, Operands},
        problem::Problem,
        reduce::total_type,
        space::{DATA, OUT},
    },
    tensor::{MergedAxes, RawTensor},
};
use selvedge_device::scatter::{
    FoldParams,
    kernels::FOLD,
    policy::{FOLD_PACK, SHARES_PER_FOLD_LANE},
};
use selvedge_kernel::{Global, WARP, offsets::OffsetCalculator};

/// Runs `scatter` in place on totals. With one share, each starts as the reduction's identity. With
/// more, each element has that many side by side, which `scatter` must all write.
///
/// The problem has no gaps, and fewer than 2^31 targets.
pub fn through_totals(
    job: &mut Job<'_>,
    shares: usize,
    scatter: impl FnOnce(&mut Job<'_>) -> Result<()>,
) -> Result<()> {
    let (kernel, total) = (FOLD.get(job.problem.element)?, total_type(job.problem.element));
    let count = job.problem.targets();
    let mut totals = RawTensor::uninitialized(job.stream, job.operation, total, &[count, shares])?;
    if !job.problem.covers_output {
        job.continue_in_place()?;
    }
    if shares == 1 {
        job.stream.fill_raw(totals.span(), &job.options.reduce.identity(total)[..total.size()])?;
    }

    // The totals are dense, in the order of the output's memory.
    let mut problem = Problem { target_bytes: total.size(), ..job.problem.clone() };
    let Problem { space, target, .. } = &mut problem;
    let mut axes: Vec<_> =
        space.axes.iter_mut().filter(|axis| !axis.collides()).chain([target]).collect();
    axes.sort_by_key(|axis| axis.strides[OUT].abs());
    let merged = MergedAxes::new(
        axes.iter().map(|axis| (axis.len, [DATA, OUT].map(|view| axis.strides[view]))),
    );
    let origins = [DATA, OUT].map(|view| space.origins[view]);
    let mut stride = (shares * total.size()) as i64;
    for axis in axes {
        (axis.strides[DATA], axis.strides[OUT]) = (stride, stride);
        stride *= axis.len as i64;
    }
    let span = totals.span();
    (space.origins[DATA], space.origins[OUT]) = (span.address, span.address);
    let operands = Operands::new(None, job.operands.indices, job.operands.updates, span);
    scatter(&mut Job { operands, problem, ..*job })?;

    let log_lanes = shares.div_ceil(SHARES_PER_FOLD_LANE).min(WARP as usize).ilog2();
    let size = job.problem.element.size();
    let is_packed = matches!(merged[..], [(_, strides)] if strides == [size as i64; 2])
        && origins.iter().all(|origin| origin.is_multiple_of((FOLD_PACK * size) as u64));
    let packs = if shares == 1 && is_packed { count / FOLD_PACK } else { 0 };
    let threads = packs + ((count - packs * FOLD_PACK) << log_lanes);
    let mut launch = job.launch_on_output(kernel);
    let fold = FoldParams {
        offsets: OffsetCalculator::new(merged.iter().copied()),
        data: Global::at(origins[0]),
        out: Global::at(origins[1]),
        partials: launch.reads_raw(span.view()),
        count: count as u32,
        packs: packs as u32,
        shares: shares as u32,
        log_lanes,
        reduction: job.reduction,
    };
    // SAFETY: one thread reads and writes each element of the output.
    unsafe { launch.run(blocks_for(threads), &fold) }
}
