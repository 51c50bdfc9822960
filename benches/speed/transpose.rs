//! A transposing copy.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    work,
};

pub fn measure(_bench: &Bench, _work: &work::Transpose) -> Outcome<Timing> {
    Err("selvedge has no such operation yet".into())
}
