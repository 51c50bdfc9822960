//! Plans the packs in which small images share a block, and whether they beat a family's tiles.

mod layout;
mod plan;
mod problem;
mod schedule;

pub use plan::PackVariant;
pub(crate) use plan::{Packs, Tiles};
pub(crate) use problem::{Problem, Work};
