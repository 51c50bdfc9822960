//! Filters with `f32` taps.

mod along;
mod backward;
mod band;
mod boxes;
mod derivative;
mod factors;
mod fourier;
mod general;
mod intermediate;
mod launch;
mod named;
mod operation;
mod packed;
mod prepared;
mod scaling;
mod strips;
mod tap_set;
mod taps;
mod unrolled;
mod ways;
mod whole;

pub use fourier::FourierVariant;
pub(crate) use named::separable;
pub use operation::Filter;
pub use prepared::FilterOutput;
pub use ways::{BandForm, FilterVariant};
pub(crate) use whole::WholeFactors;
