//! How an exact quotient becomes a whole number.

/// How a [`Convolution`](crate::Convolution) rounds the quotient of each sum and its scale.
///
/// | Quotient | −2.5 | −1.5 | −0.75 | 0.75 | 1.5 | 2.5 |
/// |---|--:|--:|--:|--:|--:|--:|
/// | `TowardZero` | −2 | −1 | 0 | 0 | 1 | 2 |
/// | `HalfUp` | −2 | −1 | −1 | 1 | 2 | 3 |
/// | `HalfEven` | −2 | −2 | −1 | 1 | 2 | 2 |
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// Drops the fraction, as integer division does in Rust and C.
    #[default]
    TowardZero,
    /// To the nearest, and a tie to the greater: `floor(sum / scale + 1/2)`, as OpenCV's fixed point does.
    HalfUp,
    /// To the nearest, and a tie to the even one, as a [`Filter`](crate::Filter) does.
    HalfEven,
}
