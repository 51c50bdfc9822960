//! Launches the kernels that go straight to global memory.

use crate::{
    Result,
    ops::scatter::{
        grid::blocks_for,
        items::ItemMap,
        job::Job,
        plan::Direct,
        reduce::{Reduce, integer_of_size, total_type},
        space::{OUT, Space, UPDATE},
    },
};
use selvedge_device::scatter::{
    AtomicParams, CacheStorage, Positions, Runs, StripeParams,
    kernels::{ATOMIC, VECTOR_ADD},
    policy::DIRECT_COLUMNS,
};
use selvedge_kernel::{Global, offsets::Divisor};
use std::array;

/// The totals of a thread that takes several columns.
const COLUMN_BYTES: usize = size_of::<[f32; DIRECT_COLUMNS]>();

pub fn scatter(job: &mut Job<'_>, plan: &Direct) -> Result<()> {
    let (element, width) = (job.kernel_element(), plan.unit / job.problem.element.size());
    let (kernel, slot_bytes) = match (width, job.options.reduce) {
        (1, _) => (ATOMIC.get(element)?, total_type(element).size()),
        (_, Reduce::None) => (ATOMIC.get(integer_of_size(plan.unit))?, plan.unit.max(4)),
        _ => (VECTOR_ADD.get(element)?, COLUMN_BYTES),
    };
    let striped = job.options.reduce.striped_kernel(element).filter(|_| plan.is_striped);
    job.continue_in_place()?;
    plan.for_each_window(|part, target, keys, window| {
        let prepare = |part: &Space, slot_bytes: usize| {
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
            (geometry, params)
        };
        // A part with too few rows or columns for stripes goes by single updates.
        if let Some(striped) = striped
            && let Some(stripe) = part.first_stripe()
            && let Some((row, columns)) = part.row().zip(stripe.row())
        {
            let (geometry, first) = prepare(&stripe, COLUMN_BYTES);
            let starts: [_; DIRECT_COLUMNS] =
                array::from_fn(|number| (number * columns.len).min(row.len - columns.len) as i64);
            let params = StripeParams {
                first,
                stripe_len: Divisor::new(columns.len as u32),
                overlap: (DIRECT_COLUMNS * columns.len - row.len) as u32,
                updates: starts.map(|start| start * row.strides[UPDATE]),
                targets: starts.map(|start| start * row.strides[OUT] * keys.step),
            };
            // SAFETY: as below. The items lie along an axis that collides, which a row does not.
            return unsafe { job.launch_on_output(striped).run(geometry, &params) };
        }
        let (geometry, params) = prepare(part, slot_bytes);
        // SAFETY: only a checked index is followed, and the output is touched only by atomics.
        unsafe { job.launch_on_output(kernel).run(geometry, &params) }
    })
}
