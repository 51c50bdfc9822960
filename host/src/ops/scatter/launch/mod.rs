//! Runs a scatter by the method that its plan names.

mod direct;
mod sort;
mod tiles;

pub use direct::positions;

use super::{
    job::Job,
    plan::{self, Method},
};
use crate::{Result, ops::variant};

pub fn scatter(mut job: Job<'_>) -> Result<()> {
    let device = job.stream.device().info();
    let (strategy, method) = plan::choose(job.operation, &job.problem, job.options, device)?;
    variant::report(strategy);
    match method {
        Method::Direct(plan) => direct::scatter(&mut job, &plan),
        Method::Tiled(tiling) => tiles::scatter(&mut job, &tiling),
        Method::Sorted(plan) => sort::scatter(&mut job, &plan),
    }
}
