//! Filters with `f32` taps.

mod derivative;
mod intermediate;
mod launch;
mod named;
mod operation;
mod plan;
mod taps;
mod unrolled;

pub use launch::FilterVariant;
pub use operation::{Filter, FilterOutput};
