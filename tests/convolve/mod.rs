//! Integer convolution.

mod errors;
mod properties;
mod reference;
mod values;

use selvedge::internals::ConvolutionVariant;

const VARIANTS: [ConvolutionVariant; 3] =
    [ConvolutionVariant::Unrolled, ConvolutionVariant::Sums32, ConvolutionVariant::Sums64];
