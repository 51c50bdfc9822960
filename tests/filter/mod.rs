//! Filters with float taps.

mod errors;
mod named;
mod properties;
mod reference;
mod values;
