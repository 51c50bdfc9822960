//! The kernels behind [`fused!`](crate::fused): a filter with a user's closures before and after it.
//!
//! ```text
//!  load  ->  prologue  ->  taps  ->  gain, delta  ->  epilogue  ->  store, or add up
//!  pixels    planes        sums                       outputs
//! ```
//!
//! Every stage but the taps works on a *group*: a few neighbouring pixels of one row, held by one thread.
//! The two kinds of kernel, `rolling` and `tile`, differ only in how they apply the taps.
//!
//! # Safety
//! Every unsafe function here is so on the conditions that [`Frame`] and its kernel's parameters state.

mod columns;
mod delay;
mod finish;
mod frame;
mod group;
#[cfg(not(target_arch = "nvptx64"))]
mod kernels;
mod load;
mod pixel;
mod pixels;
pub mod policy;
mod prefetch;
pub mod rolling;
mod stages;
mod store;
pub mod tile;
mod words;

pub use frame::{Access, Frame, Storage, View};
#[cfg(not(target_arch = "nvptx64"))]
pub use kernels::Kernels;
pub use pixel::{Format, Pixel, SumsOf, channels};
pub use pixels::Pixels;
pub use stages::{INPUTS, MAX_SUMS, Sets, Signature, Stages, Sums, VIEWS};
