//! The cost of a call on the host.

use crate::{
    Outcome,
    bench::{Bench, Timing},
};

pub fn measure(_bench: &Bench) -> Outcome<Timing> {
    Err("selvedge has no such operation yet".into())
}
