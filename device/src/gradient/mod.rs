//! The parts of filters' gradients that are not filters themselves.
//!
//! Each sum has one owner and a fixed order, so there are no atomics.
//!
//! # Safety
//! Every function here is unsafe on the conditions that its kernel's parameters state.

mod cell;
mod floats;
pub mod gather;
pub mod kernels;
pub mod panels;
pub mod policy;
pub mod total;
mod window;

pub use window::Window;
