//! Scatter.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    work,
};

pub fn measure(_bench: &Bench, _work: &work::Scatter) -> Outcome<Timing> {
    Err("selvedge has no such operation yet".into())
}
