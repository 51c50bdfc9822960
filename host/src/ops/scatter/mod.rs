//! Scatter, ScatterND, gather, and the operations on groups of rows.
//!
//! A call is checked and reduced to a `Problem` (`elements`, `nd`), `plan` chooses a method for it,
//! and `launch` runs that. `group` keeps a sort, and shares `sorter` and `row_launch` with a
//! sorted scatter.

mod api;
mod elements;
mod gather;
mod grid;
mod group;
mod indices;
mod items;
mod job;
mod launch;
mod nd;
mod plan;
mod problem;
mod reduce;
mod row_launch;
mod sorter;
mod space;
#[cfg(test)]
mod tests;

pub use api::{Scatter, ScatterNd};
pub use gather::Gather;
pub use group::{
    DynGroupGradient, DynGroupInput, GroupGradient, GroupInput, GroupReduce, GroupSoftmax, Grouping,
};
pub use indices::IndexElement;
pub use reduce::Reduce;
pub use {gather::GatherVariant, group::GroupVariant, plan::ScatterVariant};
