//! The kernels behind [`map!`](crate::map): a closure applied to each element, and reduced or stored.
//!
//! Values are loaded and stored as bits, so that one body serves any number of views of any types.
//! Every size is a constant of the closure, and the compiler folds the tests of them away.

mod closure;
pub mod elementwise;
#[cfg(not(target_arch = "nvptx64"))]
mod kernels;
mod operator;
pub mod policy;
pub mod reduce;
mod rows;

pub use closure::{
    Bits, Closure, INPUTS, OUTPUTS, Outputs, Types, VIEWS, Values, signature, types,
};
#[cfg(not(target_arch = "nvptx64"))]
pub use kernels::Kernels;
pub use operator::Operator;
pub use rows::{Mode, Rows, View};
