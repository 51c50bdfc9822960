//! The public operation for integer taps, which chooses between the kernels of `convolve` and the
//! band kernels of `filter`.

mod general;
mod named;
mod operation;

pub use operation::{Convolution, ConvolutionOutput};
