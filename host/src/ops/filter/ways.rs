//! The ways to run a filter that a test can force.

use crate::ops::variant::Variant;

/// A way to run a filter that a test can force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "internals"), allow(dead_code))]
pub enum FilterVariant {
    /// Separable taps take an intermediate image, even where one launch would do.
    TwoPasses,
    /// Equal taps are summed as a box, however few they are.
    Box,
    /// The tensor cores take the taps in this form if they can, even where that is slower.
    Bands(BandForm),
    /// The taps are applied by plain multiply-adds.
    MultiplyAdds,
}

impl Variant for FilterVariant {}

/// A kind of band kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BandForm {
    /// Any matrix, a tile at a time.
    Matrix,
    /// A matrix of a few rows.
    RollingMatrix,
    /// Row taps, and a few column taps by multiply-adds.
    RollingFactors,
    /// Row and column taps.
    Separable,
    /// The same, with the channels parted.
    Parted,
}

impl BandForm {
    /// Every one.
    pub const ALL: [Self; 5] =
        [Self::Matrix, Self::RollingMatrix, Self::RollingFactors, Self::Separable, Self::Parted];

    pub(super) fn takes_factors(self) -> bool {
        !matches!(self, Self::Matrix | Self::RollingMatrix)
    }
}
