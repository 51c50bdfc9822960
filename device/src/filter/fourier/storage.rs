//! A block's shared memory.

use super::{
    complex::Complex,
    lane::Destination,
    policy::{BLOCK_POINTS, THREADS},
};
use selvedge_kernel::shared_layout;

shared_layout! {
    /// What a launch must give each block.
    pub struct Storage {
        pub(super) points: [Complex; padded(BLOCK_POINTS)],
        pub(super) destinations: [Destination; THREADS],
    }
}

/// A gap after every 32 points, and after every 512, keeps each stage free of bank conflicts.
#[inline(always)]
pub(super) const fn padded(index: u32) -> u32 {
    index + (index >> 5) + (index >> 9)
}
