//! Taps that are a row times a column: both in one launch, or one line of them at a time.
//!
//! Every pass comes down to the same loop. A thread's elements lie side by side in shared memory, as
//! `f32`, and the taps come from the parameters.

pub mod line;
mod params;
pub mod planes;
pub mod separable;

pub use params::{LineParams, Params, SeparableParams};
