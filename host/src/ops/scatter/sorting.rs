//! What a sort takes as its keys and payloads, and the scratch that it needs.

use super::{
    job::Problem,
    plan::Limits,
    space::{Axis, OUT, Space, common_step},
};
use crate::{ElementType, runtime::Kernel};
use selvedge_device::scatter::{
    COLUMNS_PER_THREAD, LEVEL_BITS, MAX_DIGIT_BITS, SORT_TILE, Segments, kernels,
};

/// A shorter row would not pay for its record's eight-byte address.
const SHORTEST_ROW_BYTES: usize = 16;
/// The scratch for counts that even the smallest problem may have.
const COUNT_BYTES: usize = 3 << 20;

#[derive(Debug)]
pub(super) struct Sorted {
    /// A position for each record, with targets counted in keys.
    pub records: Space,
    pub target: Axis,
    /// What one record stands for, unless that is a single update.
    pub row: Option<Axis>,
    /// Whether rows are made of aligned 16 bytes.
    has_vectors: bool,
    /// Whether there is a table of where each key's run starts, and so a worker for each key.
    pub has_table: bool,
    /// The address of key 0, and the bytes to the next.
    pub lowest: u64,
    pub key_stride: i64,
    pub keys: usize,
    pub element: ElementType,
    pub limits: Limits,
    /// The records that each block of a pass takes.
    pub share: usize,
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
        let (mut records, mut target) = (problem.space.clone(), problem.target);
        records.axes.truncate(records.axes.len() - usize::from(row.is_some()));
        let key_stride =
            common_step(records.axes.iter().chain([&target]).map(|axis| axis.strides[OUT]));
        let [low, high] = records.reach(&target);
        let lowest = records.origins[OUT].wrapping_add_signed(low);
        records.origins[OUT] = (-low / key_stride) as u64;
        for axis in records.axes.iter_mut().chain([&mut target]) {
            axis.strides[OUT] /= key_stride;
        }
        let keys = ((high - low) / key_stride) as usize + 1;
        let output_bytes = if problem.has_gaps { 0 } else { problem.target_bytes() };
        // Short shares make neighbouring blocks write neighbouring memory, but each needs its counts.
        // Indices of eight bytes pay for any number of them.

        let spare = COUNT_BYTES + output_bytes;
        let affordable =
            if problem.long_indices { usize::MAX } else { spare / (8 << MAX_DIGIT_BITS) };
        let share = records
            .len()
            .div_ceil(affordable.min(limits.sort_blocks))
            .next_multiple_of(SORT_TILE as usize);
        let size = problem.element.size();
        let has_vectors =
            row.is_some() && problem.space.widened(size, 16, &problem.target).is_some();
        // The table keeps workers dense, but gives one to keys that have no run too.
        let has_table = row.is_some_and(|row| keys <= output_bytes / size / row.len)
            && keys <= limits.window_keys.min(records.len().saturating_mul(4));
        Self {
            records,
            target,
            row,
            has_vectors,
            has_table,
            lowest,
            key_stride,
            keys,
            element: problem.element,
            limits,
            share,
        }
    }

    /// Roughly how long it takes.
    pub fn nanoseconds(&self) -> usize {
        let (records, passes) = (self.records.len(), digits(self.keys).0 as usize);
        20_000 + 10_000 * passes + records / 100 * (2 + passes) + records * self.columns() / 500
    }

    pub fn columns(&self) -> usize {
        self.row.map_or(1, |row| row.len)
    }

    pub fn payload_bytes(&self) -> usize {
        if self.row.is_some() { 8 } else { self.element.size() }
    }

    /// The kernel that reduces runs, and the columns that each of its threads takes.
    pub fn kernel(&self, data: u64) -> (&'static Kernel<Segments>, usize) {
        let packed = self.has_vectors && data.is_multiple_of(16);
        match self.element {
            ElementType::F16 if packed => (&kernels::scatter_row_runs_f16x8, 8),
            ElementType::BF16 if packed => (&kernels::scatter_row_runs_bf16x8, 8),
            ElementType::F32 if packed => (&kernels::scatter_row_runs_f32x4, 4),
            element if self.row.is_some() => {
                let kernel = kernel_for!(element;
                scatter_row_runs_f16 scatter_row_runs_bf16 scatter_row_runs_f32 scatter_row_runs_f64
                else scatter_row_runs_u8 scatter_row_runs_u16 scatter_row_runs_u32 scatter_row_runs_u64);
                (kernel, COLUMNS_PER_THREAD)
            }
            element => {
                let kernel = kernel_for!(element;
                scatter_runs_f16 scatter_runs_bf16 scatter_runs_f32 scatter_runs_f64
                else scatter_runs_u8 scatter_runs_u16 scatter_runs_u32 scatter_runs_u64);
                (kernel, 1)
            }
        }
    }

    pub fn blocks(&self) -> usize {
        self.records.len().div_ceil(self.share)
    }
}

/// The passes for this many keys, and the bits that each takes.
pub(super) fn digits(keys: usize) -> (u32, u32) {
    let bits = keys.next_power_of_two().ilog2().max(1);
    let passes = bits.div_ceil(MAX_DIGIT_BITS);
    (passes, bits.div_ceil(passes))
}

/// Offsets in one allocation.
pub(super) struct Scratch {
    /// Each is a run of keys and then one of payloads. Passes go from one to the other.
    pub buffers: [usize; 2],
    pub payloads: usize,
    pub counts: usize,
    pub totals: usize,
    pub kept: usize,
    /// Only for rows. Single updates put their partial results in the spare buffer.
    pub partials: usize,
    pub starts: usize,
    pub bytes: usize,
}

impl Scratch {
    pub fn new(plan: &Sorted) -> Self {
        let (records, mut bytes) = (plan.records.len(), 0usize);
        let size = |count: usize, each: usize| {
            count.saturating_mul(each).min(isize::MAX as usize / 4).next_multiple_of(256)
        };
        let mut take = |size: usize| {
            let start = bytes;
            bytes = bytes.saturating_add(size);
            start
        };
        let payloads = size(records, 4);
        let buffers = [(); 2].map(|()| take(payloads + size(records, plan.payload_bytes())));
        let counts = take(size(plan.blocks(), 8 << MAX_DIGIT_BITS));
        let [totals, kept] = [8 << MAX_DIGIT_BITS, 256].map(&mut take);
        let total_bytes = match plan.element {
            ElementType::F16 | ElementType::BF16 | ElementType::F32 => 4,
            ElementType::F64 => 8,
            _ => 16,
        };
        let partials = take(
            plan.row.map_or(0, |row| size(2 * (records >> LEVEL_BITS) * row.len, total_bytes)),
        );
        let starts = take(if plan.has_table { size(plan.keys + 1, 8) } else { 0 });
        Self { buffers, payloads, counts, totals, kept, partials, starts, bytes }
    }
}
