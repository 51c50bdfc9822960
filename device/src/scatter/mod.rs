//! Scatter and gather.
//!
//! Each update has an index, which picks its *target*: an element of the output. The strategies
//! differ in where the updates of one target meet:
//!
//! ```text
//! in global memory   direct                          an atomic for each update
//! in shared memory   tile                            a block's atomics on a tile of the output
//!                    ordered -> fold                 the same by one warp, in a fixed order
//! in registers       pairs -> sort -> segments       sorted by target, then reduced
//! ```
//!
//! `tuples` first turns the coordinates of ScatterND into such indices.
//!
//! No kernel trusts an index. Each checks it as it reads it, skips a bad one, and reports it. So
//! the safety conditions, which stand with each struct of parameters, hold for any index values.

mod accumulator;
mod arithmetic;
mod atomics;
mod columns;
mod direct;
mod fold;
mod grid;
mod index;
pub mod kernels;
mod ordered;
mod pairs;
pub mod policy;
mod positions;
mod reduction;
mod segments;
mod sort;
mod thread_map;
mod tile;
mod tuples;

pub use accumulator::accumulator_bytes;
pub use fold::FoldParams;
pub use index::Indices;
pub use pairs::PairParams;
pub use positions::Positions;
pub use reduction::{Operator, Reduction};
pub use segments::SegmentParams;
pub use sort::{DownsweepStorage, ScanStorage, SortParams, UpsweepStorage};
pub use thread_map::{Lines, TileParams, TileStorage};
pub use tuples::TupleParams;
