//! The family's tuning: what the kernels are compiled with, and where the planner changes its mind.
//!
//! All are rules of thumb: they have no recorded measurement, and the benchmark has no case of a
//! cast.

/// The threads in a block.
pub const THREADS: u32 = 256;
/// The groups of elements that a thread has in flight.
pub const GROUPS: usize = 4;
