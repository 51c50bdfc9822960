//! The operations. Each validates its arguments, plans, and launches.

mod convolve;
mod copy;
mod image;
mod selftest;

pub use convolve::*;
pub use image::*;
