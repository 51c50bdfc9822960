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

pub use band::BandForm;
pub use fourier::FourierVariant;
pub use launch::FilterVariant;
pub use operation::{Filter, FilterOutput};
