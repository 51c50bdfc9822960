//! The named filters, with OpenCV's taps.

use super::{
    operation::Filter,
    taps::{OPERATION, Taps, narrowed},
};
use crate::{
    Element, Error, Result,
    ops::{
        correlate::HostTaps,
        image::{check_lengths, gaussian_span, gaussian_taps},
    },
};

/// The largest size of a derivative, as in OpenCV.
const MAX_DERIVATIVE_SIZE: usize = 31;

impl Filter {
    /// A Gaussian blur. `size` is `[height, width]` and `sigma` is `[vertical, horizontal]`.
    ///
    /// A sigma of 0 or less follows from the size, except that the vertical one first copies the
    /// horizontal. A size of 0 follows from the sigma, and reaches four sigmas to each side.
    ///
    /// # Errors
    /// [`Argument`](Error::Argument) if a sigma is not finite, a size is even, or an axis has
    /// neither a size nor a sigma; [`Shape`](Error::Shape) past 4095 taps along an axis.
    pub fn gaussian(size: [usize; 2], sigma: [f64; 2]) -> Result<Self> {
        Self::gaussian_for::<f32>(size, sigma)
    }

    /// As [`gaussian`](Self::gaussian), but a size of 0 is OpenCV's for an image of `T`: three
    /// sigmas to each side for `u8`, and four for the other types.
    ///
    /// # Errors
    /// As [`gaussian`](Self::gaussian).
    pub fn gaussian_for<T: Element>(size: [usize; 2], sigma: [f64; 2]) -> Result<Self> {
        separable(gaussian_taps(OPERATION, size, sigma, gaussian_span(T::TYPE))?)
    }

    /// The mean of a window of `size`, which is `[height, width]`: OpenCV's `blur`. A large box costs
    /// about the same at any size.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) unless both are from 1 to 4095.
    pub fn box_blur(size: [usize; 2]) -> Result<Self> {
        check_lengths(OPERATION, "size", size, size)?;
        separable(size.map(|len| vec![1.0 / len as f64; len]))
    }

    /// Sobel's derivative of `order`, which is `[vertical, horizontal]`, over `size` by `size`
    /// pixels. Size 1 takes three taps along a derivative, and does not smooth. A flat image gives
    /// exactly 0 at every size, for integer pixels.
    ///
    /// # Errors
    /// [`Argument`](Error::Argument) unless the size is odd and at most 31, and the orders are below
    /// the number of taps and not both 0.
    pub fn sobel(order: [usize; 2], size: usize) -> Result<Self> {
        check_derivative_size(size)?;
        if order == [0, 0] || order.iter().any(|&order| order >= size.max(3)) {
            let needs =
                format!("at most {} along each axis, and not 0 along both", size.max(3) - 1);
            return Err(Error::argument(OPERATION, "order", format!("{order:?}"), needs));
        }
        let lens = order.map(|order| if order > 0 { size.max(3) } else { size });
        // Two differences in all cancel any ramp. More would magnify the rounding of fine detail.
        let first = order.map(|along| along.min(if order.contains(&0) { 2 } else { 1 }));
        let rest =
            [0, 1].map(|axis| derivative(order[axis] - first[axis], lens[axis] - first[axis]));
        let differences = Taps::rounded(&first.map(|order| derivative(order, order + 1)));
        let whole = separable([0, 1].map(|axis| derivative(order[axis], lens[axis])))?;
        Ok(whole.with_derivative(differences, rest))
    }

    /// Scharr's 3x3 first derivative. `order` is `[0, 1]` along the rows, or `[1, 0]` down the
    /// columns.
    ///
    /// # Errors
    /// [`Argument`](Error::Argument) for any other order.
    pub fn scharr(order: [usize; 2]) -> Result<Self> {
        if !matches!(order, [0, 1] | [1, 0]) {
            return Err(Error::argument(
                OPERATION,
                "order",
                format!("{order:?}"),
                "[0, 1] or [1, 0]",
            ));
        }
        separable(
            order.map(|order| if order == 0 { vec![3.0, 10.0, 3.0] } else { derivative(1, 3) }),
        )
    }

    /// The sum of Sobel's second derivatives along both axes. Size 1 is `0 1 0; 1 -4 1; 0 1 0`. A
    /// flat image gives exactly 0 at every size, for integer pixels.
    ///
    /// # Errors
    /// [`Argument`](Error::Argument) unless the size is odd and at most 31.
    pub fn laplacian(size: usize) -> Result<Self> {
        check_derivative_size(size)?;
        let len = size.max(3);
        let second = derivative(2, len);
        let smooth = if size == 1 { vec![0.0, 1.0, 0.0] } else { derivative(0, len) };
        let tap = |y: usize, x: usize| second[y] * smooth[x] + smooth[y] * second[x];
        let taps = Vec::from_iter((0..len * len).map(|i| tap(i / len, i % len)));
        let whole = Self::from_slice(&narrowed(&taps), [len, len])?;
        let whole = whole.with_wide_taps(HostTaps::matrix(taps, [len, len]));
        if size <= 3 {
            return Ok(whole);
        }
        let smallest = Taps::of_matrix(&[2.0, 0.0, 2.0, 0.0, -8.0, 0.0, 2.0, 0.0, 2.0], [3, 3]);
        Ok(whole.with_derivative(smallest, [(); 2].map(|()| derivative(0, size - 2))))
    }
}

/// From the vertical and the horizontal taps.
pub(crate) fn separable(taps: [Vec<f64>; 2]) -> Result<Filter> {
    let [column, row] = taps.each_ref().map(|taps| narrowed(taps));
    Ok(Filter::separable(column, row)?.with_wide_taps(HostTaps::factors(taps)))
}

/// The coefficients of `(x - 1)^order * (x + 1)^(len - 1 - order)`, from the constant up.
fn derivative(order: usize, len: usize) -> Vec<f64> {
    let mut taps = vec![0.0; len];
    taps[0] = 1.0;
    for step in 1..len {
        let sign = if step <= order { -1.0 } else { 1.0 };
        for i in (0..=step).rev() {
            taps[i] = sign * taps[i] + if i > 0 { taps[i - 1] } else { 0.0 };
        }
    }
    taps
}

fn check_derivative_size(size: usize) -> Result<()> {
    if size % 2 == 1 && size <= MAX_DERIVATIVE_SIZE {
        return Ok(());
    }
    Err(Error::argument(OPERATION, "size", size, format!("odd and at most {MAX_DERIVATIVE_SIZE}")))
}
