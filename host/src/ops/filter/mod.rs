//! Filters with `f32` taps.

mod band;
mod boxes;
mod derivative;
mod factors;
mod fourier;
mod intermediate;
mod launch;
mod named;
mod operation;
mod packed;
mod strips;
mod taps;
mod unrolled;
mod ways;

pub use fourier::FourierVariant;
pub use operation::{Filter, FilterOutput};
pub use ways::{BandForm, FilterVariant};
