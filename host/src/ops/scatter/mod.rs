//! Scatter, ScatterND and gather.
//!
//! A call is checked and reduced to a `Problem` (`elements`, `nd`), `plan` chooses a method for it,
//! and `launch` runs that.

mod api;
mod elements;
mod gather;
mod grid;
mod indices;
mod job;
mod launch;
mod nd;
mod plan;
mod problem;
mod reduce;
mod space;
#[cfg(test)]
mod tests;

pub use api::{Scatter, ScatterNd};
pub use gather::Gather;
pub use indices::IndexElement;
pub use reduce::Reduce;
pub use {gather::GatherVariant, plan::ScatterVariant};
