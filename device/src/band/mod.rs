//! Filters with `f32` taps, on the tensor cores.
//!
//! A line of taps is a product with a *band*: a matrix whose rows each hold that line, one place
//! further on. An `f16` has 11 bits, so each tap is *split* into a high and a low half, which have
//! 23 between them. `docs/kernels/band.md` says what that costs in accuracy and in time.
//!
//! `strip.rs` moves the images, and `matrix.rs`, `rolling.rs` and `separable.rs` apply the taps.
//!
//! # Safety
//! Every function here is unsafe on the conditions that [`Params`] states.

mod branch;
mod common;
mod epilogue;
pub mod kernels;
pub mod matrix;
mod not_finite;
mod params;
mod pixel;
pub mod policy;
pub mod rolling;
mod schedule;
pub mod separable;
mod shapes;
mod storage;
mod strip;

pub use epilogue::Epilogue;
pub use params::Params;
pub use pixel::{pixel_scale, run_length};
pub use schedule::Schedule;
pub use shapes::{BAND_OUTPUTS, GROUP_ROWS, TILE_WIDTH};
pub use storage::{STAGING_PADDING, Storage, pitch};
