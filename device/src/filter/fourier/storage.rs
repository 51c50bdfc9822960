//! A block's shared memory.

use super::{
    lane::Destination,
    policy::{BLOCK_POINTS, THREADS},
};
use selvedge_kernel::shared_layout;

shared_layout! {
    /// What a launch must give each block.
    /// Turing has no room for whole points, so there their two parts take turns.
    pub struct Storage(is_turing: bool) {
        pub(super) points: [f32; padded(BLOCK_POINTS) * if is_turing { 1 } else { 2 }],
        pub(super) destinations: [Destination; THREADS],
    }
}

/// A gap after every 32 points, and after every 512, keeps each stage free of bank conflicts.
#[inline(always)]
pub(super) const fn padded(index: u32) -> u32 {
    index + (index >> 5) + (index >> 9)
}
