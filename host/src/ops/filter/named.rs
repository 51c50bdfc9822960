//! The named filters, with OpenCV's taps.

use super::{
    operation::{Filter, OPERATION},
    taps::Taps,
};
use crate::{Element, ElementType, Error, Result, ops::image::MAX_SEPARABLE_TAPS};
use std::fmt::Debug;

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
        gaussian(size, sigma, if T::TYPE == ElementType::U8 { 6.0 } else { 8.0 })
    }

    /// The mean of a window of `size`, which is `[height, width]`: OpenCV's `blur`. A large box costs
    /// about the same at any size.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) unless both are from 1 to 4095.
    pub fn box_blur(size: [usize; 2]) -> Result<Self> {
        check_lengths("size", size, size)?;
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
        let differences = factors(first.map(|order| derivative(order, order + 1)));
        let whole = separable([0, 1].map(|axis| derivative(order[axis], lens[axis])))?;
        Ok(whole.with_derivative(differences, factors(rest)))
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
        let tap = |y: usize, x: usize| (second[y] * smooth[x] + smooth[y] * second[x]) as f32;
        let taps: Vec<f32> = (0..len * len).map(|i| tap(i / len, i % len)).collect();
        let whole = Self::from_slice(&taps, [len, len])?;
        if size <= 3 {
            return Ok(whole);
        }
        let smallest = Taps::of_matrix(&[2.0, 0.0, 2.0, 0.0, -8.0, 0.0, 2.0, 0.0, 2.0], [3, 3]);
        Ok(whole.with_derivative(smallest, factors([(); 2].map(|()| derivative(0, size - 2)))))
    }
}

/// From the vertical and the horizontal taps.
fn separable(taps: [Vec<f64>; 2]) -> Result<Filter> {
    let [column, row] = taps.map(narrowed);
    Filter::separable(column, row)
}

/// From the vertical and the horizontal taps.
fn factors(taps: [Vec<f64>; 2]) -> Taps {
    let [column, row] = taps.map(narrowed);
    Taps::Factors { row, column }
}

fn narrowed(taps: Vec<f64>) -> Vec<f32> {
    taps.into_iter().map(|tap| tap as f32).collect()
}

/// A size of 0 spans `sigmas` times the sigma.
fn gaussian(size: [usize; 2], sigma: [f64; 2], sigmas: f64) -> Result<Filter> {
    let refuse_sigma =
        |needs| Err(Error::argument(OPERATION, "sigma", format!("{sigma:?}"), needs));
    if !sigma.iter().all(|sigma| sigma.is_finite()) {
        return refuse_sigma("finite");
    }
    if size.iter().any(|&len| len > 0 && len % 2 == 0) {
        return Err(Error::argument(OPERATION, "size", format!("{size:?}"), "odd, or 0"));
    }
    let sigma = [if sigma[0] > 0.0 { sigma[0] } else { sigma[1] }, sigma[1]];
    if (0..2).any(|axis| size[axis] == 0 && sigma[axis] <= 0.0) {
        return refuse_sigma("positive along an axis whose size is 0");
    }
    check_lengths("size", size, size.map(|len| len.max(1)))?;
    let size = [0, 1].map(|axis| match size[axis] {
        0 => (sigma[axis] * sigmas + 1.0).round_ties_even() as usize | 1,
        len => len,
    });
    check_lengths("sigma", sigma, size)?;
    separable([0, 1].map(|axis| bell(size[axis], sigma[axis])))
}

/// Gaussian taps that sum to 1.
fn bell(len: usize, sigma: f64) -> Vec<f64> {
    let weights = match len {
        3 | 5 if sigma <= 0.0 => derivative(0, len),
        7 if sigma <= 0.0 => vec![8.0, 28.0, 56.0, 72.0, 56.0, 28.0, 8.0],
        9 if sigma <= 0.0 => vec![4.0, 13.0, 30.0, 51.0, 60.0, 51.0, 30.0, 13.0, 4.0],
        _ => {
            let centre = (len / 2) as f64;
            let sigma = if sigma > 0.0 { sigma } else { 0.3 * (centre - 1.0) + 0.8 };
            (0..len).map(|i| (-0.5 * ((i as f64 - centre) / sigma).powi(2)).exp()).collect()
        }
    };
    let sum: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / sum).collect()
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

/// Refuses an argument that leads to too few or too many taps, before any are computed.
fn check_lengths(argument: &'static str, value: impl Debug, lengths: [usize; 2]) -> Result<()> {
    if lengths.iter().all(|len| (1..=MAX_SEPARABLE_TAPS).contains(len)) {
        return Ok(());
    }
    let needs = format!("one that gives 1 to {MAX_SEPARABLE_TAPS} taps along each axis");
    Err(Error::shape(OPERATION, argument, format!("{value:?}"), needs))
}

fn check_derivative_size(size: usize) -> Result<()> {
    if size % 2 == 1 && size <= MAX_DERIVATIVE_SIZE {
        return Ok(());
    }
    Err(Error::argument(OPERATION, "size", size, format!("odd and at most {MAX_DERIVATIVE_SIZE}")))
}
