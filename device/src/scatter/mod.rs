//! Scatter and gather.
//!
//! Every kernel here has the same safety condition: its parameters and geometry come from the
//! host's plan for the views that the launch declares. Indices need not be valid.

mod columns;
mod direct;
mod index;
pub mod kernels;
mod number;
mod ordered;
mod positions;
mod rule;
mod scan;
mod seat;
mod segments;
mod sort;
mod tile;
mod total;
mod tuples;
mod update;

pub use index::Indices;
pub use ordered::{Fold, ORDERED_BATCH};
pub use positions::{POSITIONS_PER_THREAD, Positions};
pub use rule::{Operator, Rule};
pub use seat::{Strided, TILE_BATCH, Tiles};
pub use segments::{COLUMNS_PER_THREAD, LEVEL_BITS, Segments};
pub use sort::{MAX_DIGIT_BITS, Pass, Records, SORT_THREADS, SORT_TILE, spread_shared_bytes};
pub use tuples::Tuples;

/// The threads in a block of the kernels that use no shared memory.
pub const THREADS: u32 = 256;

/// This thread's number in a grid of such blocks.
#[inline(always)]
fn thread_number() -> u64 {
    use crate::arch::thread;
    u64::from(thread::block_x()) * u64::from(THREADS) + u64::from(thread::index())
}
