//! Integer convolution.

mod errors;
mod opencv;
mod properties;
mod reference;
mod rounding;
mod values;

use selvedge::{Rounding, internals::ConvolutionVariant};

const ROUNDINGS: [Rounding; 3] = [Rounding::TowardZero, Rounding::HalfUp, Rounding::HalfEven];

const VARIANTS: [ConvolutionVariant; 3] =
    [ConvolutionVariant::Unrolled, ConvolutionVariant::Sums32, ConvolutionVariant::Sums64];
