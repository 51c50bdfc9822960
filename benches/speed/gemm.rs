//! Batched matrix products.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    work,
};

pub fn measure(_bench: &Bench, _work: &work::Gemm) -> Outcome<Timing> {
    Err("selvedge has no such operation yet".into())
}
