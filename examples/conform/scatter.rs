//! Scatter, ScatterND and gather.

use crate::case::{Case, Outcome};

pub fn run(case: &Case) -> Outcome {
    Err(case.unsupported())
}
