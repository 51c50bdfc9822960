//! The options of one launch.

use crate::ElementType;
use selvedge_device::convolve::Scale;

/// What a launch needs besides the taps and the images.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub output: ElementType,
    pub flipped: bool,
    pub divisor: Scale,
}
