//! Launches the kernels that go straight to global memory.

use crate::{
    Result,
    ops::scatter::{
        grid::blocks_for,
        job::Job,
        plan::Direct,
        reduce::{integer_of_size, total_type},
        space::{Axis, INDEX, ORDINAL, OUT, Space, UPDATE},
    },
};
use selvedge_device::scatter::{
    AtomicParams, CacheStorage, Indices, Positions, Reduction, Runs, kernels::ATOMIC,
    policy::DIRECT_ITEMS,
};
use selvedge_kernel::Global;

/// Every position of `part`.
pub fn positions(
    part: &Space,
    target: &Axis,
    indices: Indices,
    reduction: Reduction,
    window: [u64; 2],
) -> Positions {
    Positions {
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
    }
}

pub fn scatter(job: &mut Job<'_>, plan: &Direct) -> Result<()> {
    let is_vector = plan.unit > job.problem.element.size();
    let element = if is_vector { integer_of_size(plan.unit) } else { job.kernel_element() };
    let (kernel, total_bytes) = (ATOMIC.get(element)?, total_type(element).size() as u32);
    job.continue_in_place()?;
    plan.for_each_launch(&mut |part, window| {
        let (rounds, slots) = plan.rounds_and_slots(part.len());
        let params = AtomicParams {
            positions: positions(part, &job.problem.target, job.indices, job.reduction, window),
            runs: Runs::new(part.collision_distance()),
            rounds: rounds as u32,
            log_slots: slots.ilog2(),
        };
        let geometry = blocks_for(part.len().div_ceil(DIRECT_ITEMS * rounds))
            .shared(CacheStorage::new(params.log_slots, total_bytes).bytes());
        // SAFETY: only a checked index is followed, and the output is touched only by atomics.
        unsafe { job.launch_on_output(kernel).run(geometry, &params) }
    })
}
