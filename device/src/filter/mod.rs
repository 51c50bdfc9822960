//! Filters with `f32` taps.
//!
//! A multiply-add kernel loads a tile, slides lines of taps over it (`slide.rs`), and ends in the same
//! epilogue. `direct.rs` and the files of `factors/` draw their tiles, and
//! `docs/kernels/filter.md` says which kernel takes which taps. Small images go to `packed` instead.
//!
//! # Safety
//! Every function here is unsafe on the conditions that its kernel's parameters state.

pub mod boxes;
pub mod direct;
mod epilogue;
pub mod factors;
pub mod fourier;
pub mod kernels;
pub mod packed;
mod params;
pub mod policy;
mod rows;
mod slide;
mod stepper;
mod taps;
mod widen;

pub use epilogue::Epilogue;
pub use params::Params;
pub use widen::reads_subnormals;
