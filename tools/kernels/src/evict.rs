//! Reads a buffer and keeps nothing. The benchmark empties the L2 cache with it.

use crate::params::Params;
use selvedge_kernel::thread;

/// The threads of a block.
pub const THREADS: u32 = 256;
const LOADS: u32 = 4;
/// What each block reads.
pub const BLOCK_BYTES: usize = (THREADS * LOADS * 16) as usize;

/// The input holds [`BLOCK_BYTES`] of zeros for each block, and then nothing is written.
#[inline(always)]
pub(super) unsafe fn read_zeros(params: &Params) {
    let block =
        params.input.cast::<[u32; 4]>().add(thread::block_x() as u64 * BLOCK_BYTES as u64 / 16);
    let mut seen = 0;
    for load in 0..LOADS {
        let [a, b, c, d] = block.add(u64::from(load * THREADS + thread::index())).load();
        seen |= a | b | c | d;
    }
    // The loads would be removed if nothing depended on them.
    if seen != 0 {
        params.output.store(seen);
    }
}
