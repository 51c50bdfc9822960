//! Filters with float taps.

mod bands;
mod boxes;
mod derivatives;
mod drift;
mod dyadic;
mod errors;
mod fourier;
mod named;
mod packed;
mod planned;
mod plans;
mod properties;
mod reference;
mod values;
