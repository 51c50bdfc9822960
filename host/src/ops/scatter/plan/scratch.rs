//! The scratch memory of a sort.

use super::sorting::Sorted;
use selvedge_device::scatter::{
    accumulator_bytes,
    policy::{BLOCK_COUNT_BYTES, LEVEL_BITS},
};

/// Of each array, as of an allocation.
const ALIGNMENT: usize = 256;

/// Where each array starts in one allocation.
pub struct Scratch {
    /// Each is a run of keys and then one of values. Passes go from one to the other.
    pub buffers: [usize; 2],
    /// From a buffer's keys to its values.
    pub values: usize,
    pub counts: usize,
    pub totals: usize,
    pub kept: usize,
    /// Only for rows. Single updates put their partial results in the spare buffer.
    pub partials: usize,
    pub offsets: usize,
    pub bytes: usize,
}

impl Scratch {
    pub fn new(plan: &Sorted) -> Self {
        let (pairs, mut bytes) = (plan.pairs.len(), 0usize);
        let size = |count: usize, each: usize| {
            count.saturating_mul(each).min(isize::MAX as usize / 4).next_multiple_of(ALIGNMENT)
        };
        let mut take = |size: usize| {
            let start = bytes;
            bytes = bytes.saturating_add(size);
            start
        };
        let values = size(pairs, size_of::<u32>());
        let buffers = [(); 2].map(|()| take(values + size(pairs, plan.value_bytes())));
        let counts = take(size(plan.blocks(), BLOCK_COUNT_BYTES));
        let [totals, kept] = [BLOCK_COUNT_BYTES, ALIGNMENT].map(&mut take);
        let total_bytes = accumulator_bytes(plan.element);
        let partials =
            take(plan.row.map_or(0, |row| size(2 * (pairs >> LEVEL_BITS) * row.len, total_bytes)));
        let offsets =
            take(if plan.has_offsets { size(plan.keys + 1, size_of::<u64>()) } else { 0 });
        Self { buffers, values, counts, totals, kept, partials, offsets, bytes }
    }
}
