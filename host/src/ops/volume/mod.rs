//! Separable filters of three axes.

mod launch;
mod operation;
mod options;

pub use operation::VolumeFilter;
