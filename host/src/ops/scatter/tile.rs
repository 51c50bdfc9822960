//! Launches the kernels that hold tiles in shared memory.

use super::{
    indices::blocks_for,
    job::Job,
    space::{Axis, DATA, INDEX, OUT, PLACE, Space, UPDATE},
    tiling::Tiling,
};
use crate::{Result, runtime::Kernel, tensor::RawTensor};
use selvedge_device::{
    arch::Global,
    scatter::{Fold, Operator, Strided, Tiles, kernels},
    walk::Divisor,
};

pub(super) fn scatter(job: &mut Job<'_>, tiling: &Tiling) -> Result<()> {
    let in_pieces = tiling.pieces() > 1;
    if tiling.ordered && in_pieces {
        return scatter_and_fold(job, tiling);
    }
    if in_pieces || !job.problem.covers_output {
        job.continue_in_place()?;
    }
    // SAFETY: only a checked index is followed into a tile. A whole tile belongs to one block, and
    // pieces reach the output through atomics.
    unsafe {
        job.launch_on_output(kernel(job, tiling)).run(tiling.geometry(), &params(job, tiling))
    }
}

fn kernel(job: &Job<'_>, tiling: &Tiling) -> &'static Kernel<Tiles> {
    let element = job.problem.element;
    if tiling.ordered {
        // Integers are only ever moved here, which a float's kernel does as well.
        return kernel_for!(element;
            scatter_ordered_f16 scatter_ordered_bf16 scatter_ordered_f32 scatter_ordered_f64
            else scatter_ordered_u8 scatter_ordered_f16 scatter_ordered_f32 scatter_ordered_f64);
    }
    kernel_for!(element;
        scatter_tile_f16 scatter_tile_bf16 scatter_tile_f32 scatter_tile_f64
        else scatter_tile_u8 scatter_tile_u16 scatter_tile_u32 scatter_tile_u64)
}

/// The groups, the lines and a line's elements. The job's strides are taken anew, since the data
/// may have become the output.
fn target_axes(job: &Job<'_>) -> [Axis; 3] {
    let mut others = job.problem.space.axes.iter().filter(|axis| !axis.collides());
    let [lines, groups] = [(); 2].map(|()| *others.next_back().unwrap_or(&Axis::UNIT));
    [groups, lines, job.problem.target]
}

fn params(job: &Job<'_>, tiling: &Tiling) -> Tiles {
    let [groups, lines, target] = target_axes(job);
    let view = |role: usize, along: &Axis| Strided {
        address: job.problem.space.origins[role],
        group: groups.strides[role],
        line: lines.strides[role],
        along: along.strides[role] as i32,
    };
    Tiles {
        indices: job.indices,
        index: view(INDEX, &tiling.along),
        places: view(PLACE, &tiling.along),
        updates: view(UPDATE, &tiling.along),
        data: view(DATA, &target),
        out: view(OUT, &target),
        lines: lines.len as u32,
        count: tiling.along.len as u32,
        piece: tiling.piece as u32,
        pieces: Divisor::new(tiling.pieces() as u32),
        tiles: Divisor::new(tiling.tiles_in_group() as u32),
        line_bits: tiling.lines_in_tile.ilog2(),
        thread_bits: tiling.threads_a_line.ilog2(),
        copy_bits: tiling.copies.ilog2(),
        across: tiling.across,
        rule: job.rule(),
    }
}

/// Each piece leaves its tile in scratch, and a second launch combines them in a fixed order.
fn scatter_and_fold(job: &mut Job<'_>, tiling: &Tiling) -> Result<()> {
    debug_assert!(job.rule().operator != Operator::Replace);
    let (size, pieces) = (job.problem.element.size(), tiling.pieces());
    let count = tiling.groups.len * tiling.lines.len * job.problem.target.len;
    let mut partials = RawTensor::scratch(job.stream, count * pieces * size)?;
    if !job.problem.covers_output {
        job.continue_in_place()?;
    }

    let along = (pieces * size) as i64;
    let line = along * job.problem.target.len as i64;
    let mut launch = job.launch_on_inputs(kernel(job, tiling));
    let address = launch.writes_raw(partials.span()).address();
    let out = Strided { address, group: line * tiling.lines.len as i64, line, along: along as i32 };
    let tiles = Tiles { out, ..params(job, tiling) };
    // SAFETY: only a checked index is followed, and each block writes its own partial results.
    unsafe { launch.run(tiling.geometry(), &tiles)? };

    let elements = Space { axes: target_axes(job).to_vec(), ..job.problem.space };
    let lane_bits = pieces.div_ceil(4).ilog2().min(5);
    let fold = Fold {
        walk: elements.walk([DATA, OUT]),
        data: Global::at(elements.origins[DATA]),
        out: Global::at(elements.origins[OUT]),
        partials: partials.view().pointer(),
        count: count as u32,
        pieces: pieces as u32,
        lane_bits,
        rule: job.rule(),
    };
    let kernel = match job.problem.element {
        crate::ElementType::F16 => &kernels::scatter_fold_f16,
        crate::ElementType::BF16 => &kernels::scatter_fold_bf16,
        crate::ElementType::F32 => &kernels::scatter_fold_f32,
        _ => &kernels::scatter_fold_f64,
    };
    let mut launch = job.launch_on_output(kernel);
    launch.reads_raw(partials.view());
    // SAFETY: one thread reads and writes each element of the output.
    unsafe { launch.run(blocks_for(count << lane_bits), &fold) }
}
