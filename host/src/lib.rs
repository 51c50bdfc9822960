//! GPU tensors, image convolution, scatter and batched GEMM, with every kernel written in Rust.

mod blas;
mod element;
mod error;
mod interop;
mod ops;
mod runtime;
mod tensor;

pub use element::*;
pub use error::*;
pub use half::{bf16, f16};
pub use ops::*;
pub use runtime::*;
pub use tensor::*;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
