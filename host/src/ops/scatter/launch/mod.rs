//! Runs a scatter by the method that its plan names.

mod direct;
mod sort;
mod tiles;

pub use direct::positions;

use super::{
    job::Job,
    plan::{self, Schedule},
};
use crate::{Result, ops::variant};

pub fn scatter(mut job: Job<'_>) -> Result<()> {
    let device = job.stream.device().info();
    let (strategy, method) = plan::choose(job.operation, &job.problem, job.options, device)?;
    variant::report(strategy);
    match method {
        Schedule::Direct(plan) => direct::scatter(&mut job, &plan),
        Schedule::Tiled(tiling) => tiles::scatter(&mut job, &tiling),
        Schedule::Sorted(plan) => sort::scatter(&mut job, &plan),
    }
}
