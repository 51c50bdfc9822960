//! The family's tuning: what the kernels are compiled with, and where the planner changes its mind.
//!
//! All are rules of thumb: they have no recorded measurement, and the benchmark has no case of a
//! cast.

/// The threads in a block.
pub const THREADS: u32 = 256;
/// The groups of elements that a thread has in flight.
pub const GROUPS: usize = 4;

/// A transposed source is first copied into the destination's order, from this many elements on.
pub const FEWEST_TRANSPOSED: usize = 1 << 12;
/// That takes a destination with rows of at least this many.
pub const SHORTEST_TRANSPOSED_ROW: usize = 8;
/// And neighbours in it must lie this many bytes apart in the source: a sector, so that no two share
/// one.
pub const FAR_STRIDE: usize = 32;
/// Or the destination's elements are this many times the larger, so that the copy costs little.
pub const CHEAP_COPY_RATIO: usize = 2;
