//! Integer convolution.

mod errors;
mod properties;
mod reference;
mod values;
