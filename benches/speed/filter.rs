//! Float filters.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    work,
};

pub fn measure(_bench: &Bench, _work: &work::Filter) -> Outcome<Timing> {
    Err("selvedge has no such operation yet".into())
}
