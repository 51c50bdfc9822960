//! The 16-bit floats are those that tensors hold.

pub use half::{bf16, f16};

// SAFETY: it is a `u16`.
unsafe impl crate::Plain for f16 {}
// SAFETY: it is a `u16`.
unsafe impl crate::Plain for bf16 {}
