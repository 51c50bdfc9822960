//! Filters whose taps are on the device.

mod backward;
mod operation;
mod taps;

pub use operation::DepthwiseFilter;
pub use taps::DeviceTaps;
