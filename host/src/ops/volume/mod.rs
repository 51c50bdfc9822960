//! Separable filters of three axes.

mod backward;
mod launch;
mod operation;
mod options;

pub use operation::VolumeFilter;
