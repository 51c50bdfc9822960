//! How a sort of pairs is cut into passes and blocks.

use super::{limits::Limits, nanoseconds};
use selvedge_device::scatter::{
    SmallSortStorage,
    policy::{self, BLOCK_COUNT_BYTES, MAX_DIGIT_BITS, SORT_TILE},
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

    /// With another pass, if the counters of a sort in one launch would not fit a block. That comes
    /// after the choice of a strategy, which for deterministic results is the same on every card.
    pub fn within(mut self, shared_bytes: u32) -> Self {
        while let Some(range_bits) = self.range_bits
            && SmallSortStorage::new(self.bits).bytes() > shared_bytes
        {
            self.passes += 1;
            self.bits = range_bits.div_ceil(self.passes);
        }
        self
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
