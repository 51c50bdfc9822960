//! How a sort of pairs is cut into passes and blocks, and its segments into levels.

use super::{limits::Limits, nanoseconds};
use selvedge_device::scatter::{
    policy::{self, BLOCK_COUNT_BYTES, LONG_SEGMENT, MAX_DIGIT_BITS, SORT_TILE},
    rows::Levels,
};

#[derive(Clone, Copy, Debug)]
pub struct SortPlan {
    pub value_bytes: usize,
    /// For a sort in one launch, the log of the keys that a block owns.
    pub range_bits: Option<u32>,
    pub passes: u32,
    /// The width of a digit.
    pub bits: u32,
    pub blocks: usize,
    /// The pairs that each block of a radix sort takes.
    pub share_len: usize,
}

impl SortPlan {
    /// For `pairs`, which are not none, with keys below `keys`.
    pub fn new(pairs: usize, keys: usize, value_bytes: usize, limits: Limits) -> Self {
        let passes_for = |bits: u32| bits.div_ceil(MAX_DIGIT_BITS).max(1);
        if pairs > limits.small_sort_pairs {
            let bits = keys.next_power_of_two().ilog2().max(1);
            let share_len = pairs.div_ceil(limits.sort_blocks).next_multiple_of(SORT_TILE as usize);
            let (passes, blocks) = (passes_for(bits), pairs.div_ceil(share_len));
            let bits = bits.div_ceil(passes);
            return Self { value_bytes, range_bits: None, passes, bits, blocks, share_len };
        }
        // The blocks cover one key more, which ends the table of offsets.
        let key_bits = usize::BITS - keys.leading_zeros();
        let least = key_bits.saturating_sub(policy::SMALL_SORT_BLOCK_BITS);
        let busy_blocks = pairs.div_ceil(policy::SMALL_SORT_BLOCK_PAIRS);
        let passes = passes_for(least);
        let range_bits =
            key_bits.saturating_sub(busy_blocks.ilog2()).clamp(least, passes * MAX_DIGIT_BITS);
        let (bits, blocks) = (range_bits.div_ceil(passes), (keys >> range_bits) + 1);
        Self { value_bytes, range_bits: Some(range_bits), passes, bits, blocks, share_len: 0 }
    }

    /// Which of the buffers the pairs can start in, if they are to end in 0, and 1 is spare.
    pub fn start(&self) -> usize {
        if self.range_bits.is_some() { 2 } else { self.passes as usize % 2 }
    }

    /// The scratch for the totals of the digits, and then their counts in each block.
    pub fn count_bytes(&self) -> usize {
        if self.range_bits.is_some() { 0 } else { (1 + self.blocks) * BLOCK_COUNT_BYTES }
    }

    /// Roughly how long it takes, with making the pairs and reading them afterwards.
    pub fn nanoseconds(&self, pairs: usize) -> usize {
        let passes = self.passes as usize;
        let (launches, picoseconds) = match self.range_bits {
            Some(_) => (2 + passes, policy::SMALL_SORT_PICOSECONDS),
            None => (3 + 3 * passes, (passes + 2) * policy::PAIR_PICOSECONDS),
        };
        launches * policy::LAUNCH_NANOSECONDS + nanoseconds(pairs, picoseconds)
    }
}

/// The levels of partial results for segments of up to `longest` pairs, where a thread's part of
/// one has `state_bytes`. Each costs a launch, and spares a worker a long serial walk.
pub fn levels(longest: usize, state_bytes: usize, limits: Limits) -> u32 {
    if longest < LONG_SEGMENT as usize {
        return 0;
    }
    // A thread has no more of the smallest in flight than of those of a vector.
    let state_bytes = state_bytes.max(size_of::<[u32; 4]>());
    let is_last = |&level: &u32| {
        let partials = |level| longest.checked_shr(Levels::bits(level)).unwrap_or(0);
        partials(level + 1) == 0 || partials(level) * state_bytes <= limits.serial_partial_bytes
    };
    (1..usize::BITS).find(is_last).unwrap_or(1)
}

/// The scratch for those levels, where a row has `units`.
pub fn partial_bytes(levels: u32, pairs: usize, units: usize, state_bytes: usize) -> usize {
    let rows = if levels == 0 { 0 } else { Levels::rows(pairs as u64) as usize };
    rows.saturating_mul(units).saturating_mul(state_bytes)
}
