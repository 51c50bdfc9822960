//! Runs a launch on the CPU: blocks one after another, each block's threads as coroutines.

mod block;
mod copies;
mod memory;
mod place;
mod races;
mod schedule;
mod view;

pub use block::Launch;
pub(crate) use block::{Collective, Operands, Results};
pub(crate) use memory::{access, atomic};
pub use place::{POISON, Place};
pub(crate) use place::{SHARED_BASE, Touch};
pub use schedule::run;
pub(crate) use schedule::{block_barrier, collective, require, warp_barrier, with_block};
pub use view::View;
