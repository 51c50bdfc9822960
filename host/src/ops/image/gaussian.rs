//! OpenCV's Gaussian taps, along any number of axes.

use super::stencil::MAX_SEPARABLE_TAPS;
use crate::{ElementType, Error, Result};
use std::{array, fmt::Debug};

/// The sigmas that a size of 0 spans in OpenCV, for pixels of this type.
pub(crate) fn gaussian_span(element: ElementType) -> f64 {
    if element == ElementType::U8 { 6.0 } else { 8.0 }
}

/// The taps of each axis, which sum to 1.
///
/// A sigma of 0 or less first copies that of the last axis, and then follows from the size. A size of
/// 0 spans `sigmas` times the sigma.
pub(crate) fn gaussian_taps<const N: usize>(
    operation: &'static str,
    size: [usize; N],
    sigma: [f64; N],
    sigmas: f64,
) -> Result<[Vec<f64>; N]> {
    let refuse_sigma =
        |needs| Err(Error::argument(operation, "sigma", format!("{sigma:?}"), needs));
    if !sigma.iter().all(|sigma| sigma.is_finite()) {
        return refuse_sigma("finite");
    }
    if size.iter().any(|&len| len > 0 && len % 2 == 0) {
        return Err(Error::argument(operation, "size", format!("{size:?}"), "odd, or 0"));
    }
    let sigma = sigma.map(|along| if along > 0.0 { along } else { sigma[N - 1] });
    if (0..N).any(|axis| size[axis] == 0 && sigma[axis] <= 0.0) {
        return refuse_sigma("positive along an axis whose size is 0");
    }
    check_lengths(operation, "size", size, size.map(|len| len.max(1)))?;
    let size: [usize; N] = array::from_fn(|axis| match size[axis] {
        0 => (sigma[axis] * sigmas + 1.0).round_ties_even() as usize | 1,
        len => len,
    });
    check_lengths(operation, "sigma", sigma, size)?;
    Ok(array::from_fn(|axis| bell(size[axis], sigma[axis])))
}

/// Gaussian taps that sum to 1.
fn bell(len: usize, sigma: f64) -> Vec<f64> {
    let weights = match len {
        3 if sigma <= 0.0 => vec![1.0, 2.0, 1.0],
        5 if sigma <= 0.0 => vec![1.0, 4.0, 6.0, 4.0, 1.0],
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

/// Refuses an argument that leads to too few or too many taps, before any are computed.
pub(crate) fn check_lengths<const N: usize>(
    operation: &'static str,
    argument: &'static str,
    value: impl Debug,
    lengths: [usize; N],
) -> Result<()> {
    if lengths.iter().all(|len| (1..=MAX_SEPARABLE_TAPS).contains(len)) {
        return Ok(());
    }
    let needs = format!("one that gives 1 to {MAX_SEPARABLE_TAPS} taps along each axis");
    Err(Error::shape(operation, argument, format!("{value:?}"), needs))
}
