//! Filters with float taps.

mod dyadic;
mod errors;
mod named;
mod plans;
mod properties;
mod reference;
mod values;
