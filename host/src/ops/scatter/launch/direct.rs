//! Launches the kernels that go straight to global memory.

use crate::{
    Result,
    ops::scatter::{
        grid::blocks_for,
        job::Job,
        plan::Direct,
        space::{Axis, INDEX, ORDINAL, OUT, Space, UPDATE},
    },
};
use selvedge_device::scatter::{
    Indices, Operator, Positions, Reduction, kernels::ATOMIC, policy::DIRECT_ITEMS,
};
use selvedge_kernel::{Class, Geometry, Global};

/// A launch that visits every position of `part`.
pub fn positions(
    part: &Space,
    target: &Axis,
    indices: Indices,
    reduction: Reduction,
    window: [u64; 2],
) -> (Geometry, Positions) {
    let params = Positions {
        offsets: part.offsets([INDEX, UPDATE, OUT]),
        ordinals: part.offsets([ORDINAL]),
        first_ordinal: part.origins[ORDINAL] as i64,
        indices,
        index: Global::at(part.origins[INDEX]),
        updates: Global::at(part.origins[UPDATE]),
        origin: part.origins[OUT],
        stride: target.strides[OUT],
        window,
        count: part.len() as u32,
        reduction,
    };
    (blocks_for(part.len().div_ceil(DIRECT_ITEMS)), params)
}

pub fn scatter(job: &mut Job<'_>, plan: &Direct) -> Result<()> {
    let reduction = job.reduction();
    // Replacing only moves bits, which the kernel for integers does for any type.
    let replaces = reduction.operator == Operator::Replace;
    let class = if replaces { Class::Unsigned } else { job.problem.element.class() };
    let kernel = ATOMIC.get((class, plan.unit))?;
    job.continue_in_place()?;
    plan.for_each_launch(&mut |part, window| {
        let (geometry, params) =
            positions(part, &job.problem.target, job.indices, reduction, window);
        // SAFETY: only a checked index is followed, and the output is touched only by atomics.
        unsafe { job.launch_on_output(kernel).run(geometry, &params) }
    })
}
