//! The ways to compute a gradient that a test can force.

use crate::ops::variant::Variant;

/// A way to compute a filter's gradient. A call that it does not suit takes the planner's choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "internals"), allow(dead_code))]
pub enum GradientVariant {
    /// The input's, with a thread for each pixel.
    Gather,
    /// The input's, as a correlation, and then the border's copies added to the edges.
    Edges,
    /// The input's, over the image and its margins, which are then folded.
    Frame,
    /// The input's, one axis at a time.
    Passes,
    /// The taps', by the planner's candidate of this number, counting round.
    Panels(usize),
    /// Either, cut into launches of about 100 elements as huge tensors are.
    Pieces,
}

impl Variant for GradientVariant {}

/// The most that a launch counts of anything.
pub(super) fn launch_limit() -> usize {
    match crate::ops::variant::forced() {
        Some(GradientVariant::Pieces) => 100,
        _ => selvedge_kernel::offsets::LAUNCH_POSITIONS,
    }
}
