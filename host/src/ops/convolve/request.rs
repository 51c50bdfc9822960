//! The options of one launch.

use crate::{ElementType, Method, Rounding};
use selvedge_device::convolve::{Scale, Ties};

/// What a launch needs besides the taps and the images.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub output: ElementType,
    pub flipped: bool,
    pub divisor: Scale,
    pub method: Method,
    /// Whether the taps are few enough to be applied as a matrix.
    pub allows_direct: bool,
    /// Whether factors may take two launches, and scratch between them.
    pub allows_two_passes: bool,
}

/// A scale and its rounding, as the kernels take them.
pub(crate) fn divisor(scale: u64, rounding: Rounding) -> Scale {
    match rounding {
        Rounding::TowardZero => Scale::new(scale),
        Rounding::HalfUp => Scale::to_nearest(scale, Ties::Up),
        Rounding::HalfEven => Scale::to_nearest(scale, Ties::ToEven),
    }
}
