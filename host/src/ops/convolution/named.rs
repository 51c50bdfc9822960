//! The named convolutions, which give OpenCV's results bit for bit.

use super::operation::{Convolution, OPERATION};
use crate::{
    ElementType, Result, Rounding,
    ops::{
        convolve::Taps,
        image::{Stencil, gaussian_span, gaussian_taps},
    },
};

/// What OpenCV's fixed-point taps sum to, along each axis.
const FIXED_ONE: i16 = 256;

impl Convolution {
    /// OpenCV's `GaussianBlur` of `u8` images, bit for bit. `size` is `[height, width]` and `sigma`
    /// is `[vertical, horizontal]`, as in [`Filter::gaussian_for::<u8>`](crate::Filter::gaussian_for).
    ///
    /// The taps are whole 256ths, in lowest terms, and the rounding is [`HalfUp`](Rounding::HalfUp).
    /// An `i16` output holds the same numbers as a `u8` one.
    ///
    /// ```
    /// use selvedge::{Convolution, Device};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let image = stream.upload(&[0u8, 0, 2, 0, 0, 10, 0, 0], [1, 8])?;
    /// let blurred = Convolution::opencv_gaussian([3, 3], [0.0, 0.0])?.apply::<u8>(&stream, &image)?;
    /// assert_eq!(stream.download(&blurred)?, [0, 1, 1, 1, 3, 5, 3, 0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Argument`](crate::Error::Argument) if a sigma is not finite, a size is even, or an axis has
    /// neither a size nor a sigma; [`Shape`](crate::Error::Shape) past 4095 taps along an axis.
    pub fn opencv_gaussian(size: [usize; 2], sigma: [f64; 2]) -> Result<Self> {
        let taps = gaussian_taps(OPERATION, size, sigma, gaussian_span(ElementType::U8))?;
        let [column, row] = taps.map(|taps| in_lowest_terms(fixed_point(&taps)));
        Ok(Self::separable(column, row)?.rounding(Rounding::HalfUp))
    }

    /// OpenCV's `pyrDown` of `u8` images, bit for bit: the taps 1 4 6 4 1 along each axis, a stride of 2,
    /// and the rounding [`HalfUp`](Rounding::HalfUp).
    ///
    /// ```
    /// use selvedge::{Convolution, Device};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let image = stream.upload(&[0u8, 0, 160, 0, 0], [1, 5])?;
    /// let half = Convolution::pyr_down().apply::<u8>(&stream, &image)?;
    /// assert_eq!(stream.download(&half)?, [20, 60, 20]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    pub fn pyr_down() -> Self {
        let taps = [1, 4, 6, 4, 1];
        let blur = Self::with_taps(
            Stencil::new(OPERATION, [taps.len(); 2]),
            Taps::of_factors(&taps, &taps),
        );
        blur.rounding(Rounding::HalfUp).stride([2, 2])
    }
}

/// For an odd count of symmetric taps that sum to 1. Each passes its error on toward the centre.
fn fixed_point(taps: &[f64]) -> Vec<i16> {
    let mut error = 0.0;
    let round = |tap: &f64| {
        let wanted = tap * f64::from(FIXED_ONE) + error;
        let whole = wanted.round_ties_even();
        error = wanted - whole;
        whole as i16
    };
    let side: Vec<i16> = taps[..taps.len() / 2].iter().map(round).collect();
    let centre = FIXED_ONE - 2 * side.iter().sum::<i16>();
    side.iter().chain([&centre]).chain(side.iter().rev()).copied().collect()
}

/// For taps that sum to a power of two. Smaller ones have fewer digits, and take faster kernels.
fn in_lowest_terms(taps: Vec<i16>) -> Vec<i16> {
    let shift = taps.iter().fold(0, |bits, tap| bits | tap).trailing_zeros();
    taps.into_iter().map(|tap| tap >> shift).collect()
}
