//! The grid of the kernels that use no shared memory.

use selvedge_device::scatter::policy::THREADS;
use selvedge_kernel::Geometry;

/// A launch of at least this many threads. One that is too large is refused when launched.
pub(super) fn blocks_for(threads: usize) -> Geometry {
    let blocks = u32::try_from(threads.div_ceil(THREADS as usize)).unwrap_or(u32::MAX);
    Geometry::new([blocks, 1, 1], THREADS)
}
