//! Filters in their general form, for all that the kernels of one image's taps do not take.
//!
//! A [`Correlation`] is views and numbers, with no options left: a flip, a layout and taps that planes
//! share are all strides.

mod elements;
mod first_pass;
mod fold;
mod host_taps;
mod launch;
mod lower;
mod plain;
mod problem;
mod stencil;
mod tiles;
mod ways;
mod widened;

pub use elements::FilterElement;
pub(crate) use elements::{check_types, sum_type};
pub(crate) use first_pass::{FirstPass, Halfway};
pub(crate) use fold::is_long_signal;
pub(crate) use host_taps::HostTaps;
pub(crate) use problem::{Correlation, PerPlane, Taps};
pub(crate) use stencil::Surround;
pub(crate) use tiles::Deep;
pub use ways::CorrelationVariant;
pub(crate) use widened::Widened;
