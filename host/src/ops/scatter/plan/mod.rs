//! Chooses how a scatter runs, from shapes, strides and the device. Values play no part.
//!
//! The thresholds are in `selvedge_device::scatter::policy`.

mod choose;
mod direct;
mod levels;
mod limits;
mod passes;
mod scratch;
mod sorting;
mod strategy;
mod tiling;

pub use choose::{Schedule, choose};
pub use direct::Direct;
pub use levels::LevelPlan;
pub use limits::Limits;
pub use passes::SortPlan;
pub use scratch::Arrays;
pub use sorting::{Scratch, Sorted};
pub use strategy::ScatterVariant;
pub use tiling::Tiling;

/// The time of `count` steps, for an estimate.
fn nanoseconds(count: usize, picoseconds_each: usize) -> usize {
    count.saturating_mul(picoseconds_each) / 1000
}
