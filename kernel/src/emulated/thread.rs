//! A thread's place in its launch, and the block's barrier. Blocks are one-dimensional.

use crate::engine;
use std::panic::Location;

/// This thread's index in its block.
pub fn index() -> u32 {
    engine::with_block(|block| block.running as u32)
}

/// The threads in a block.
pub fn block_size() -> u32 {
    engine::with_block(|block| block.geometry.threads)
}

macro_rules! axes {
    ($($axis:literal $block:ident $grid:ident,)*) => {$(
        /// The block's index along this axis of the grid.
        pub fn $block() -> u32 {
            engine::with_block(|block| block.index[$axis])
        }

        /// The blocks along this axis of the grid.
        pub fn $grid() -> u32 {
            engine::with_block(|block| block.geometry.grid[$axis])
        }
    )*};
}
axes!(0 block_x grid_x, 1 block_y grid_y, 2 block_z grid_z,);

/// Waits for the whole block, and orders its memory accesses.
///
/// # Safety
/// Every thread of the block reaches this same call.
#[track_caller]
pub unsafe fn sync_threads() {
    engine::block_barrier(Location::caller());
}
