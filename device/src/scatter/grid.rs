//! The grid of the kernels that use no shared memory.

use super::policy::THREADS;
use selvedge_kernel::thread;

/// This thread's number along x, in a grid whose blocks have [`THREADS`] threads.
#[inline(always)]
pub fn thread_in_grid() -> u64 {
    u64::from(thread::block_x()) * u64::from(THREADS) + u64::from(thread::index())
}
