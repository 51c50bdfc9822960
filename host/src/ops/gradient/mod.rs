//! The gradients of filters, on planes. Padding counts as a filter of one tap.

mod checks;
mod gather;
mod input;
mod line;
mod panels;
mod route;
mod taps;
mod total;
mod ways;

pub(crate) use checks::check_floats;
pub(crate) use input::{InputGradient, Tuned};
pub(crate) use taps::TapsGradient;
pub(crate) use total::add_up;
pub use ways::GradientVariant;
