//! The ways to run a filter in its general form that a test can force.

use crate::ops::variant::Variant;

/// A way to run a filter that has a stride, many channels, taps on the device or the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "internals"), allow(dead_code))]
pub enum CorrelationVariant {
    /// Tiles in shared memory, if they can take it, even where that is slower.
    Tiles,
    /// A thread for each output.
    Plain,
    /// Copies around a filter of every pixel, if its taps are the host's. A volume takes passes.
    Steps,
}

impl CorrelationVariant {
    /// Every one.
    #[cfg(feature = "internals")]
    pub const ALL: [Self; 3] = [Self::Tiles, Self::Plain, Self::Steps];
}

impl Variant for CorrelationVariant {}
