//! Launches the kernels that go straight to global memory.

use crate::{
    Result,
    ops::scatter::{
        grid::blocks_for,
        items::ItemMap,
        job::Job,
        plan::Direct,
        reduce::{Reduce, integer_of_size, total_type},
    },
};
use selvedge_device::scatter::{
    AtomicParams, CacheStorage, Positions, Runs,
    kernels::{ATOMIC, VECTOR_ADD},
};
use selvedge_kernel::Global;

pub fn scatter(job: &mut Job<'_>, plan: &Direct) -> Result<()> {
    let (element, width) = (job.kernel_element(), plan.unit / job.problem.element.size());
    let (kernel, slot_bytes) = match (width, job.options.reduce) {
        (1, _) => (ATOMIC.get(element)?, total_type(element).size()),
        (_, Reduce::None) => (ATOMIC.get(integer_of_size(plan.unit))?, plan.unit.max(4)),
        _ => (VECTOR_ADD.get(element)?, size_of::<[f32; 4]>()),
    };
    job.continue_in_place()?;
    plan.for_each_window(|part, target, keys, window| {
        let items = ItemMap::blocked(part);
        let (rounds, slots) = plan.rounds_and_slots(items.threads(), slot_bytes);
        let items = items.spanned(rounds, plan.unit, plan.limits);
        let rounds = rounds / items.steps;
        let is_packed = items.is_packed(plan.unit, job.indices.bytes as usize);
        let params = AtomicParams {
            positions: Positions { is_packed, ..items.keyed(target, job.indices, &window) },
            first_target: Global::at(keys.address(window.start)),
            key_stride: keys.step as u64,
            reduction: job.reduction,
            runs: Runs::new(part.collision_distance()),
            rounds: rounds as u32,
            log_slots: slots.ilog2(),
        };
        let geometry = blocks_for(items.threads().div_ceil(rounds))
            .shared(CacheStorage::new(params.log_slots, slot_bytes as u32).bytes());
        // SAFETY: only a checked index is followed, and the output is touched only by atomics.
        unsafe { job.launch_on_output(kernel).run(geometry, &params) }
    })
}
