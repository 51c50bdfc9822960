//! Where work is cut into several launches.

use crate::{
    DeviceInfo,
    ops::scatter::{problem::Problem, space::OUT},
};
use selvedge_device::scatter::policy;
use selvedge_kernel::offsets::LAUNCH_POSITIONS;

/// The sizes at which work is cut up.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The targets that stay in L2 while updates stream past.
    pub cache_bytes: usize,
    /// The narrowest strip of updates that is worth reading.
    pub strip_bytes: usize,
    /// The same two for a table that rows are gathered from.
    pub table_bytes: usize,
    pub table_strip_bytes: usize,
    pub launch_positions: usize,
    /// The blocks of a direct scatter that fill the card, and the totals in the cache of each.
    pub direct_blocks: usize,
    pub total_cache_bytes: usize,
    /// The fewest rounds of such a block, and the narrowest rows that a thread takes in steps.
    pub fewest_rounds: usize,
    pub span_bytes: usize,
    /// The blocks of a walk over segments that fill the card.
    pub walk_blocks: usize,
    /// The targets that one sort, or one cache, can tell apart.
    pub window_keys: usize,
    pub sort_blocks: usize,
    pub small_sort_pairs: usize,
    pub serial_partial_bytes: usize,
    pub level_bits: u32,
}

impl Limits {
    pub fn of(device: &DeviceInfo) -> Self {
        let (eighth, multiprocessors) =
            (device.l2_bytes as usize / 8, device.multiprocessors as usize);
        Self {
            cache_bytes: eighth * policy::CACHE_EIGHTHS,
            strip_bytes: policy::STRIP_BYTES,
            table_bytes: eighth * policy::TABLE_EIGHTHS,
            table_strip_bytes: policy::TABLE_STRIP_BYTES,
            launch_positions: LAUNCH_POSITIONS,
            direct_blocks: multiprocessors * policy::DIRECT_BLOCKS,
            total_cache_bytes: policy::TOTAL_CACHE_BYTES,
            fewest_rounds: 1,
            span_bytes: policy::SPAN_BYTES,
            walk_blocks: multiprocessors * policy::WALK_BLOCKS,
            window_keys: u32::MAX as usize,
            sort_blocks: policy::MOST_SORT_BLOCKS,
            small_sort_pairs: policy::SMALL_SORT_PAIRS,
            serial_partial_bytes: policy::SERIAL_PARTIAL_BYTES,
            level_bits: policy::MOST_LEVEL_BITS,
        }
    }

    /// The most targets that are not cut up to stay in L2.
    pub fn whole_bytes(&self) -> usize {
        self.cache_bytes / 3 * policy::UNCUT_THIRDS
    }

    /// Limits under which small work takes the ways of huge work, for tests.
    pub const TINY: Self = Self {
        cache_bytes: 1,
        strip_bytes: 1,
        table_bytes: 512,
        table_strip_bytes: 1,
        launch_positions: LAUNCH_POSITIONS,
        direct_blocks: 1,
        total_cache_bytes: 32,
        fewest_rounds: 3,
        span_bytes: 5,
        walk_blocks: 1,
        window_keys: u32::MAX as usize,
        sort_blocks: 2,
        small_sort_pairs: 0,
        serial_partial_bytes: 0,
        level_bits: 2,
    };

    /// Those, and they cut this problem into a few parts.
    pub fn tiny(problem: &Problem) -> Self {
        let Problem { space, target, element, .. } = problem;
        let [low, high] = space.reach(OUT, target);
        Self {
            cache_bytes: (problem.targets() * element.size()).div_ceil(3),
            launch_positions: space.len().div_ceil(3),
            window_keys: (high - low).unsigned_abs() as usize / element.size() / 2 + 1,
            ..Self::TINY
        }
    }
}
