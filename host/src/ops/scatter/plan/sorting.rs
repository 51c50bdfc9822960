//! What a sort takes as its keys and values, and how it is cut up.

use super::limits::Limits;
use crate::{
    ElementType, Result,
    ops::scatter::{
        problem::Problem,
        space::{Axis, OUT, Space, common_step},
    },
};
use selvedge_device::scatter::{
    SegmentParams,
    kernels::{PACKED_ROWS, SEGMENTS, STRIPED_ROWS},
    policy::{self, BLOCK_COUNT_BYTES, COUNT_BYTES, MAX_DIGIT_BITS, SHORTEST_ROW_BYTES, SORT_TILE},
};
use selvedge_kernel::Kernel;

#[derive(Debug)]
pub struct Sorted {
    /// A position for each pair, with targets counted in keys.
    pub pairs: Space,
    pub target: Axis,
    /// What one pair stands for, unless that is a single update.
    pub row: Option<Axis>,
    /// Whether rows are made of aligned 16 bytes.
    has_vectors: bool,
    /// Whether there is a table of where each key's segment starts, and so a worker for each key.
    pub has_offsets: bool,
    /// The address of key 0, and the bytes to the next.
    pub lowest: u64,
    pub key_stride: i64,
    pub keys: usize,
    pub element: ElementType,
    pub limits: Limits,
    /// The pairs that each block of a pass takes.
    pub share_len: usize,
}

impl Sorted {
    pub fn elements(problem: &Problem, limits: Limits) -> Self {
        Self::new(problem, None, limits)
    }

    pub fn rows(problem: &Problem, limits: Limits) -> Option<Self> {
        let row = problem
            .space
            .row()
            .filter(|row| row.len * problem.element.size() >= SHORTEST_ROW_BYTES)?;
        Some(Self::new(problem, Some(row), limits))
    }

    fn new(problem: &Problem, row: Option<Axis>, limits: Limits) -> Self {
        let (mut pairs, mut target) = (problem.space.clone(), problem.target);
        pairs.axes.truncate(pairs.axes.len() - usize::from(row.is_some()));
        let key_stride =
            common_step(pairs.axes.iter().chain([&target]).map(|axis| axis.strides[OUT]));
        let [low, high] = pairs.reach(&target);
        let lowest = pairs.origins[OUT].wrapping_add_signed(low);
        pairs.origins[OUT] = (-low / key_stride) as u64;
        for axis in pairs.axes.iter_mut().chain([&mut target]) {
            axis.strides[OUT] /= key_stride;
        }
        let keys = ((high - low) / key_stride) as usize + 1;
        let output_bytes = if problem.has_gaps { 0 } else { problem.target_bytes() };
        // Short shares make neighbouring blocks write neighbouring memory, but each needs its counts.
        // Indices of eight bytes pay for any number of them.
        let spare = COUNT_BYTES + output_bytes;
        let affordable =
            if problem.has_i64_indices { usize::MAX } else { spare / BLOCK_COUNT_BYTES };
        let share_len = pairs
            .len()
            .div_ceil(affordable.min(limits.sort_blocks))
            .next_multiple_of(SORT_TILE as usize);
        let size = problem.element.size();
        let has_vectors =
            row.is_some() && problem.space.widened(size, 16, &problem.target).is_some();
        // The table keeps workers dense, but gives one to keys that have no pairs too.
        let has_offsets = row.is_some_and(|row| keys <= output_bytes / size / row.len)
            && keys <= limits.window_keys.min(pairs.len().saturating_mul(policy::KEYS_PER_PAIR));
        Self {
            pairs,
            target,
            row,
            has_vectors,
            has_offsets,
            lowest,
            key_stride,
            keys,
            element: problem.element,
            limits,
            share_len,
        }
    }

    /// Roughly how long it takes.
    pub fn nanoseconds(&self) -> usize {
        let (pairs, passes) = (self.pairs.len(), digits(self.keys).0 as usize);
        policy::SORT_NANOSECONDS
            + policy::PASS_NANOSECONDS * passes
            + pairs / policy::PAIRS_PER_NANOSECOND * (passes + 2)
            + pairs * self.columns() / policy::UPDATES_PER_NANOSECOND
    }

    pub fn columns(&self) -> usize {
        self.row.map_or(1, |row| row.len)
    }

    pub fn value_bytes(&self) -> usize {
        if self.row.is_some() { 8 } else { self.element.size() }
    }

    /// The kernel that reduces segments, and the columns that each of its threads takes, for data
    /// at this address.
    pub fn reducer(&self, data: u64) -> Result<(&'static Kernel<SegmentParams>, usize)> {
        let is_packed = self.has_vectors && data.is_multiple_of(16);
        Ok(match PACKED_ROWS.find(self.element) {
            Some(kernel) if is_packed => (kernel, 16 / self.element.size()),
            _ if self.row.is_some() => (STRIPED_ROWS.get(self.element)?, policy::ROW_COLUMNS),
            _ => (SEGMENTS.get(self.element)?, 1),
        })
    }

    pub fn blocks(&self) -> usize {
        self.pairs.len().div_ceil(self.share_len)
    }
}

/// The passes for this many keys, and the bits that each takes.
pub fn digits(keys: usize) -> (u32, u32) {
    let bits = keys.next_power_of_two().ilog2().max(1);
    let passes = bits.div_ceil(MAX_DIGIT_BITS);
    (passes, bits.div_ceil(passes))
}
