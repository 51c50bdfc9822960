//! Scatter, gather, and the operations on groups of rows.
//!
//! Each update has an index, which picks its *target*: an element of the output. The strategies
//! differ in where the updates of one target meet:
//!
//! ```text
//! in global memory   direct, direct_rows             atomics, behind a cache of popular targets
//! in shared memory   tile                            a block's atomics on a tile of the output
//!                    ordered -> fold                 the same by one warp, in a fixed order
//! in registers       pairs -> sort -> rows::reduce   sorted by target, then reduced
//! ```
//!
//! `tuples` first turns the coordinates of ScatterND into such indices. A grouping is a sort that is
//! kept, for the other kernels of [`rows`].
//!
//! No kernel trusts an index. Each checks it as it reads it, skips a bad one, and reports it. So
//! the safety conditions, which stand with each struct of parameters, hold for any index values.

mod accumulator;
mod arithmetic;
mod atomics;
mod cache;
mod direct;
mod direct_rows;
mod fold;
mod grid;
mod index;
pub mod kernels;
mod offsets;
mod ordered;
mod pairs;
mod peers;
pub mod policy;
mod positions;
mod reduction;
pub mod rows;
mod runs;
mod segments;
mod small_sort;
mod sort;
mod thread_map;
mod tile;
mod tuples;
mod vectors;

pub use accumulator::accumulator_bytes;
pub use cache::CacheStorage;
pub use direct::AtomicParams;
pub use direct_rows::StripeParams;
pub use fold::FoldParams;
pub use index::Indices;
pub use offsets::CsrParams;
pub use pairs::PairParams;
pub use positions::Positions;
pub use reduction::{Operator, Reduction};
pub use runs::Runs;
pub use segments::{Pairs, Segments, SortState};
pub use small_sort::{SmallSortParams, SmallSortStorage};
pub use sort::{DownsweepStorage, ScanStorage, SortParams, UpsweepStorage};
pub use thread_map::{Lines, TileParams, TileStorage};
pub use tuples::TupleParams;
