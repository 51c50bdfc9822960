//! How long segments are cut into levels of partial results.
//!
//! `device/src/scatter/rows/walk.rs` draws them.

use super::limits::Limits;
use selvedge_device::scatter::{
    policy::{LONG_SEGMENT, MOST_LEVEL_BITS},
    rows::Stretches,
};

#[derive(Clone, Copy, Debug)]
pub struct LevelPlan {
    /// Each costs a launch, and spares a worker a long serial walk.
    pub count: u32,
    pub stretches: Stretches,
}

impl LevelPlan {
    pub const NONE: Self = Self { count: 0, stretches: Stretches { step_bits: MOST_LEVEL_BITS } };

    /// For segments of up to `longest` pairs, where a thread's part of a partial has `state_bytes`.
    pub fn new(longest: usize, state_bytes: usize, limits: Limits) -> Self {
        if longest < LONG_SEGMENT as usize {
            return Self::NONE;
        }
        let partials = |level, step_bits| {
            longest.checked_shr(Stretches { step_bits }.bits(level)).unwrap_or(0)
        };
        // A thread has no more of the smallest in flight than of those of a vector.
        let most = limits.serial_partial_bytes / state_bytes.max(size_of::<[u32; 4]>());
        let widest = limits.level_bits;
        let is_last =
            |&level: &u32| partials(level + 1, widest) == 0 || partials(level, widest) <= most;
        let count = (1..usize::BITS).find(is_last).unwrap_or(1);
        // The most partials that are read one after another. Each level but the last has a step's
        // worth read to make the next, and as many at each end of a segment.
        let serial = |&bits: &u32| ((3 * (count as usize - 1)) << bits) + partials(count, bits);
        let step_bits = (1..=widest).rev().min_by_key(serial).unwrap_or(widest);
        Self { count, stretches: Stretches { step_bits } }
    }

    /// Their scratch, where a row has `units`.
    pub fn bytes(&self, pairs: usize, units: usize, state_bytes: usize) -> usize {
        let rows = if self.count == 0 { 0 } else { self.stretches.rows(pairs as u64) as usize };
        rows.saturating_mul(units).saturating_mul(state_bytes)
    }
}
