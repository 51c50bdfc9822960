//! Exact division of whole sums.

/// Which whole number a quotient becomes.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    /// The nearest, with ties to even.
    Nearest,
    /// The one at or below it.
    Down,
    /// The one toward zero.
    TowardZero,
}

/// Turns a sum into `round((sum + bias) / divisor)`. That is exact if all three are whole numbers, and
/// the numerator and the divisor are below 2^24 in size, or 2^23 for the nearest.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Quotient {
    /// Is added to the sum.
    pub bias: f32,
    /// The divisor, and the nearest to its reciprocal. Zeros leave the sum as it is.
    pub divisor: [f32; 2],
    /// How the quotient is rounded.
    pub round: Round,
}

impl Quotient {
    /// No division.
    pub const NONE: Self = Self { bias: 0.0, divisor: [0.0; 2], round: Round::Nearest };

    /// For these numbers.
    pub fn new(bias: f32, divisor: f32, round: Round) -> Self {
        Self { bias, divisor: [divisor, 1.0 / divisor], round }
    }
}
