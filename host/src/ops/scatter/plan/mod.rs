//! Chooses how a scatter runs, from shapes, strides and the device. Values play no part.
//!
//! The thresholds are in `selvedge_device::scatter::policy`.

mod choose;
mod direct;
mod limits;
mod scratch;
mod sorting;
mod strategy;
mod tiling;

pub use choose::{Schedule, choose};
pub use direct::Direct;
pub use limits::Limits;
pub use scratch::Scratch;
pub use sorting::{Sorted, digits};
pub use strategy::ScatterVariant;
pub use tiling::Tiling;
