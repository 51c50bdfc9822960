//! Where work is cut into several launches.

use crate::{DeviceInfo, ops::scatter::problem::Problem};
use selvedge_device::scatter::policy;
use selvedge_kernel::offsets::LAUNCH_POSITIONS;

/// The sizes at which work is cut up.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The targets that stay in L2 while updates stream past.
    pub cache_bytes: usize,
    /// The narrowest strip of updates that is worth reading.
    pub strip_bytes: usize,
    pub launch_positions: usize,
    /// The targets that one sort can tell apart.
    pub window_keys: usize,
    pub sort_blocks: usize,
}

impl Limits {
    pub fn of(device: &DeviceInfo) -> Self {
        Self {
            cache_bytes: device.l2_bytes as usize / 8 * policy::CACHE_EIGHTHS,
            strip_bytes: policy::STRIP_BYTES,
            launch_positions: LAUNCH_POSITIONS,
            window_keys: u32::MAX as usize,
            sort_blocks: policy::MOST_SORT_BLOCKS,
        }
    }

    /// Limits that cut this problem into a few parts, for tests.
    pub fn tiny(problem: &Problem) -> Self {
        let Problem { space, target, element, .. } = problem;
        let [low, high] = space.reach(target);
        Self {
            cache_bytes: problem.target_bytes().div_ceil(3),
            strip_bytes: 1,
            launch_positions: space.len().div_ceil(3),
            window_keys: (high - low).unsigned_abs() as usize / element.size() / 2 + 1,
            sort_blocks: 2,
        }
    }
}
