//! Plans and launches the kernels that hold tiles in shared memory.
//!
//! `Work` is a correlation in their terms. Each `Shape` of tile gives it a `Layout` of shared memory, and
//! the one with the least cost gives the parameters.

mod cost;
mod layout;
mod params;
mod search;
mod work;

pub(super) use search::Plan;
pub(crate) use work::Deep;
