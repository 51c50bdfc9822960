//! What a sorted scatter takes as its keys and values, and the scratch that it needs.

use super::{levels::LevelPlan, limits::Limits, nanoseconds, passes::SortPlan, scratch::Arrays};
use crate::ElementType;
use crate::ops::scatter::{
    problem::Problem,
    reduce::Reduce,
    space::{Axis, INDEX, Numbering, OUT, Space, UPDATE},
};
use selvedge_device::scatter::{
    Pairs, SortState, accumulator_bytes,
    policy::{self, BLOCK_COUNT_BYTES, COUNT_BYTES, PACKED_ROW_BYTES, ROW_COLUMNS, SECTOR_BYTES},
};
use selvedge_kernel::{Global, offsets::LAUNCH_POSITIONS};

#[derive(Debug)]
pub struct Sorted {
    /// A position for each pair, with targets counted in keys, and rows of updates by number.
    pub pairs: Space,
    pub target: Axis,
    pub keys: Numbering,
    /// The rows of updates that pairs stand for, unless they are single updates.
    pub rows: Option<Numbering>,
    /// The axes of a row, the slowest first.
    pub columns: Vec<Axis>,
    /// Whether there is a table of where each key's segment starts, and so a worker for each key.
    pub has_offsets: bool,
    pub levels: LevelPlan,
    pub limits: Limits,
    element: ElementType,
    state_bytes: usize,
    replaces: bool,
}

/// The arrays of a sorted scatter.
pub struct Scratch {
    /// Passes go from one to another. Only a sort in one launch has the third.
    pub buffers: [Pairs; 3],
    pub counts: Global<u64>,
    pub state: SortState,
    pub partials: Global<u8>,
    pub offsets: Global<u32>,
}

impl Sorted {
    pub fn elements(problem: &Problem, reduce: Reduce, limits: Limits) -> Self {
        Self::new(problem, problem.space.clone(), Vec::new(), reduce, limits)
    }

    pub fn rows(problem: &Problem, reduce: Reduce, limits: Limits) -> Option<Self> {
        problem.space.row()?;
        let is_column = |axis: &Axis| axis.strides[INDEX] == 0 && !axis.collides();
        let (columns, axes) = problem.space.axes.iter().copied().partition(is_column);
        let plan = Self::new(problem, Space { axes, ..problem.space }, columns, reduce, limits);
        let numbers = plan.pairs.len().max(plan.rows?.count);
        (numbers < u32::MAX as usize && plan.row_len() <= LAUNCH_POSITIONS).then_some(plan)
    }

    fn new(
        problem: &Problem,
        mut pairs: Space,
        columns: Vec<Axis>,
        reduce: Reduce,
        mut limits: Limits,
    ) -> Self {
        let mut target = problem.target;
        let keys = Numbering::apply(OUT, &mut pairs, &mut target);
        let rows = (!columns.is_empty()).then(|| Numbering::apply(UPDATE, &mut pairs, &mut target));
        let targets = if problem.has_gaps { 0 } else { problem.targets() };
        // Short shares make neighbouring blocks write neighbouring memory, but each needs its counts.
        // Indices of eight bytes pay for any number of them.
        let (element_bytes, replaces) = (problem.element.size(), reduce == Reduce::None);
        if !problem.has_i64_indices {
            let spare = COUNT_BYTES.saturating_add(targets.saturating_mul(element_bytes));
            limits.sort_blocks = limits.sort_blocks.min(spare / BLOCK_COUNT_BYTES);
        }
        // The table keeps workers dense, but gives one to keys that have no pairs too.
        let row_len: usize = columns.iter().map(|axis| axis.len).product();
        let has_offsets = rows.is_some()
            && keys.count <= targets / row_len
            && keys.count
                <= limits.window_keys.min(pairs.len().saturating_mul(policy::KEYS_PER_PAIR));
        let state_bytes = accumulator_bytes(problem.element) * rows.map_or(1, |_| ROW_COLUMNS);
        let longest =
            pairs.axes.iter().filter(|axis| axis.collides()).map(|axis| axis.len).product();
        let levels =
            if replaces { LevelPlan::NONE } else { LevelPlan::new(longest, state_bytes, limits) };
        Self {
            pairs,
            target,
            keys,
            rows,
            columns,
            has_offsets,
            levels,
            limits,
            element: problem.element,
            state_bytes,
            replaces,
        }
    }

    pub fn row_len(&self) -> usize {
        self.columns.iter().map(|axis| axis.len).product()
    }

    /// The sort of every window of keys.
    pub fn sort(&self) -> SortPlan {
        let value_bytes = self.rows.map_or(self.element.size(), |_| size_of::<u32>());
        let keys = self.keys.count.min(self.limits.window_keys);
        SortPlan::new(self.pairs.len(), keys, value_bytes, self.limits)
    }

    pub fn scratch(&self, arrays: &mut Arrays) -> Scratch {
        let (sort, pairs) = (self.sort(), self.pairs.len());
        let lens = [pairs, pairs, if sort.start() == 2 { pairs } else { 0 }];
        let buffers = lens.map(|len| arrays.take_pairs(len, sort.value_bytes));
        let partials = match self.columns.split_last() {
            Some((fastest, _)) => {
                let units = self.row_len() / fastest.len * fastest.len.div_ceil(ROW_COLUMNS);
                arrays.take_bytes(self.levels.bytes(pairs, units, self.state_bytes))
            }
            // Those of single updates fit in the spare buffer.
            None => buffers[1].keys.cast(),
        };
        let offsets =
            if self.has_offsets { arrays.take(self.keys.count + 1) } else { Global::at(0) };
        let (counts, state) = (arrays.take_bytes(sort.count_bytes()), arrays.take_state());
        Scratch { buffers, counts, state, partials, offsets }
    }

    /// Roughly how long it takes.
    pub fn nanoseconds(&self) -> usize {
        let (pairs, row_len) = (self.pairs.len(), self.row_len());
        let written = pairs.min(self.keys.count);
        // Replacement reads only the rows that win, and no old ones.
        let moved = if self.replaces { 2 * written } else { pairs + 2 * written };
        // A thread that takes fewer bytes, or sums them in 128 bits, is no quicker for it.
        let bytes = match self.element.size() {
            _ if !self.element.is_float() => size_of::<u64>(),
            size if (row_len * size).is_multiple_of(PACKED_ROW_BYTES) => size,
            size => size.max(size_of::<f32>()),
        };
        let sectors = self.rows.map_or(0, |_| (row_len * bytes).div_ceil(SECTOR_BYTES));
        nanoseconds(moved.saturating_mul(sectors), policy::SECTOR_PICOSECONDS)
            + self.sort().nanoseconds(pairs)
            + self.levels.count as usize * policy::LAUNCH_NANOSECONDS
    }
}
