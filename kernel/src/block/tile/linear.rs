//! The first half of the default epilogue. The other is one rounding, as `math::cast` does it.

use crate::math;

/// What a filter does to a sum before it is rounded, or before a user's epilogue takes it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linear {
    /// Multiplies the sum.
    pub gain: f32,
    /// Is added to that product.
    pub delta: f32,
}

impl Linear {
    /// It changes nothing.
    pub const IDENTITY: Self = Self { gain: 1.0, delta: 0.0 };

    /// With one rounding.
    #[inline(always)]
    pub fn apply(self, sum: f32) -> f32 {
        math::fma(sum, self.gain, self.delta)
    }
}
