//! Runs a scatter by the method that its plan names.

mod direct;
mod sort;
mod tiles;
mod totals;

use super::{
    job::{Job, Operands},
    plan::{self, Schedule},
    problem::Options,
    reduce::Reduce,
    space::UPDATE,
};
use crate::{Result, ops::variant, tensor::RawTensor};

pub fn scatter(mut job: Job<'_>) -> Result<()> {
    let device = job.stream.device().info();
    let (strategy, schedule) =
        plan::choose(job.operation, &job.problem, job.options, device, variant::forced())?;
    variant::report(strategy);
    let reads_data = job.options.reduce != Reduce::None && !matches!(schedule, Schedule::Sorted(_));
    if reads_data && !job.options.include_self {
        clear_targets(&mut job)?;
    }
    run(&mut job, &schedule)
}

fn run(job: &mut Job<'_>, schedule: &Schedule) -> Result<()> {
    match *schedule {
        Schedule::Direct(ref plan) => direct::scatter(job, plan),
        Schedule::Widened(ref plan) => {
            totals::through_totals(job, 1, |job| direct::scatter(job, &plan.on(&job.problem)))
        }
        Schedule::Tiled(ref tiling) => tiles::scatter(job, tiling),
        Schedule::Sorted(ref plan) => sort::scatter(job, plan),
    }
}

/// Leaves out the old values, by a scatter that replaces them with the reduction's identity.
fn clear_targets(job: &mut Job<'_>) -> Result<()> {
    let (stream, element) = (job.stream, job.problem.element);
    let mut identity = RawTensor::uninitialized(stream, job.operation, element, &[])?;
    stream.fill_raw(identity.span(), &job.options.reduce.identity(element)[..element.size()])?;
    let mut problem = job.problem.clone();
    problem.space.origins[UPDATE] = identity.view().address;
    problem.space.axes.iter_mut().for_each(|axis| axis.strides[UPDATE] = 0);
    let (options, reduction) = (Options::default(), Reduce::None.reduction(element));
    let (_, schedule) =
        plan::choose(job.operation, &problem, options, stream.device().info(), None)?;
    let operands = Operands { updates: identity.view(), ..job.operands };
    run(&mut Job { options, reduction, operands, problem, ..*job }, &schedule)?;
    job.take_output_as_data();
    Ok(())
}
