//! Kernels on whole rows: those of a sorted scatter, of a grouping, and of a gather.
//!
//! A *worker* is a few threads, which share out the columns of a row. It takes either a segment,
//! which it walks to a total, or a few rows of its own:
//!
//! ```text
//! a segment    reduce, winners, softmax::statistics, softmax::dots, gradient::of_table
//! a few rows   gather, softmax::normalize, softmax::backward, gradient::of_rows, gradient::of_weights
//! ```

mod columns;
pub(super) mod gather;
pub(super) mod gradient;
mod input;
mod params;
pub(super) mod reduce;
pub(super) mod softmax;
pub(super) mod sources;
mod walk;
pub(super) mod winners;

pub use gradient::WeightParams;
pub use params::{ColumnMap, Groups, Levels, RowParams, RowView, Sources, Stretches, VIEWS, view};
pub use sources::SourceParams;
