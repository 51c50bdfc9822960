//! The card that a kernel runs on.

use crate::engine;

/// Whether it runs from its module for sm_75, and so has at most 64 KiB of shared memory. On a GPU
/// this is a constant, so each module holds only its own branch.
pub fn is_turing() -> bool {
    engine::with_block(|block| block.is_turing)
}
