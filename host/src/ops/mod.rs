//! The operations. Each validates its arguments, plans, and launches.

mod convert;
mod convolve;
pub(crate) mod copy;
mod gemm;
mod image;
mod reshape;
mod selftest;

pub use convolve::*;
pub use gemm::*;
pub use image::*;
pub use reshape::Reshape;
