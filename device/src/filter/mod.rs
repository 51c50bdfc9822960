//! Filters with `f32` taps.
//!
//! Every kernel loads a tile in the input's own type, slides lines of taps over it (`slide.rs`), and
//! ends in the same epilogue. `direct.rs` and `separable.rs` draw their tiles, and
//! `docs/kernels/filter.md` says which kernel takes which taps. Small images go to `packed` instead.
//!
//! # Safety
//! Every function here is unsafe on the conditions that [`Params`] states.

pub mod direct;
mod epilogue;
pub mod fourier;
pub mod kernels;
pub mod packed;
mod params;
pub mod policy;
pub mod separable;
mod slide;
mod taps;
mod widen;

pub use epilogue::Epilogue;
pub use params::Params;
pub use widen::reads_subnormals;
