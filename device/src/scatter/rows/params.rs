//! The parameters that all kernels on rows share.

use crate::scatter::{
    index::Indices,
    policy::FIRST_LEVEL_BITS,
    reduction::Reduction,
    segments::{Pairs, Segments, SortState},
};
use selvedge_kernel::{
    ElementType, Global,
    fault::FaultSink,
    offsets::{Divisor, OffsetCalculator},
};

/// The most views of a launch.
pub const VIEWS: usize = 4;

/// What each of [`RowParams::views`] is for. A kernel says which it takes.
pub mod view {
    /// The rows that are read.
    pub const INPUT: usize = 0;
    /// What is written.
    pub const OUTPUT: usize = 1;
    /// A factor for each row, which is the same for all the columns of a thread. It may be absent.
    pub const WEIGHTS: usize = 2;
    /// The old values of a scatter's output.
    pub const DATA: usize = 3;
    /// The `i64` row that gave each maximum or minimum.
    pub const WINNERS: usize = 3;
    /// A softmax's greatest input in each group.
    pub const MAXIMA: usize = 2;
    /// A softmax's sum over each group.
    pub const SUMS: usize = 3;
    /// The gradient of a softmax's output.
    pub const GRADIENT: usize = 2;
    /// The rows that the weights multiplied.
    pub const WEIGHED: usize = 2;
}

/// A tensor as rows.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct RowView {
    /// Of row 0, or 0 if it is absent.
    pub address: u64,
    /// The bytes from one row to the next.
    pub row_stride: i64,
    /// The bytes from one of a thread's columns to the next.
    pub column_stride: i64,
    /// Whether every thread has all its columns, side by side and aligned for wide accesses.
    pub is_packed: bool,
}

/// How threads share out a row. A *unit* is the columns of one thread.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ColumnMap {
    /// The offsets of a unit's first column in each view.
    pub offsets: OffsetCalculator<VIEWS>,
    /// The units along the fastest axis.
    pub line_units: Divisor,
    /// The columns along it.
    pub line_len: u32,
    /// The units in a row.
    pub units: u32,
    /// The threads of a worker. If they are fewer than the units, blocks along y and z take the rest.
    pub lanes: Divisor,
    /// The workers in a block.
    pub workers: u32,
}

/// The partial results of long segments.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Levels {
    /// A state of the kernel's for each unit of [`Stretches::rows`] rows, aligned to 16 bytes.
    pub partials: Global<u8>,
    /// What they stand for.
    pub stretches: Stretches,
    /// The levels that earlier launches of this kernel, with these segments and stretches, have made.
    pub ready: u32,
    /// Whether this launch makes the next level, and not the output.
    pub makes_next: bool,
}

/// The pairs that a partial result stands for, at each level. Levels count from 1.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Stretches {
    /// The log of how much longer they are than at the level before. It is at least 1.
    pub step_bits: u32,
}

impl Stretches {
    /// The log of their length at a level.
    #[inline(always)]
    pub fn bits(self, level: u32) -> u32 {
        FIRST_LEVEL_BITS + (level - 1) * self.step_bits
    }

    /// Where a level starts among the rows of partial results: after room for all higher ones.
    #[inline(always)]
    pub(super) fn first_row(self, level: u32, pairs: u64) -> u64 {
        2 * (pairs >> self.bits(level + 1))
    }

    /// The rows of all levels.
    pub fn rows(self, pairs: u64) -> u64 {
        self.first_row(1, pairs) + (pairs >> self.bits(1))
    }
}

/// An index for each row, which names the row of a table that stands in its place.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Sources {
    /// How to read them. Their length, that of the table, is below 2^32.
    pub indices: Indices,
    /// The first, or null if each row stands for itself.
    pub first: Global<u8>,
    /// The bytes from one to the next.
    pub stride: i64,
    /// The same in the order of their tensor's elements.
    pub ordinal_stride: i64,
}

/// A grouping, from the side of its rows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    /// The group of each row. One that is not below `count` is none.
    pub of_row: Global<u32>,
    /// `count + 1` sums of the groups' sizes.
    pub offsets: Global<u32>,
    /// The number of groups.
    pub count: u32,
}

/// A launch on rows.
///
/// # Safety
/// A kernel that takes it requires, of the parts that it uses:
/// - Blocks have `workers * lanes` threads, rounded up to whole warps, and at most
///   [`ROW_THREADS`](crate::scatter::policy::ROW_THREADS). Those along y and z cover the units, which
///   are fewer than 2^31.
/// - The conditions of [`Segments`] hold, the partials are as [`Levels`] says, and `rows` is below 2^31. Except in a walk,
///   blocks along x just cover the workers.
/// - Each view has aligned elements, in a view of the launch, for every unit of every row that can be
///   named: by a pair's value, a key, a checked source or a group, or as one of `rows`.
/// - No two rows or columns of what it writes share an element. It reads none of those, except that
///   the data may be the output.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct RowParams {
    /// The tensors.
    pub views: [RowView; VIEWS],
    /// Their columns.
    pub columns: ColumnMap,
    /// The rows of each key.
    pub segments: Segments,
    /// Their partial results.
    pub levels: Levels,
    /// What the input's rows are gathered by.
    pub sources: Sources,
    /// The same for a walk, once checked: for each pair a row of the table, or `NO_KEY`. Or null.
    pub table_rows: Global<u32>,
    /// The group of each row.
    pub groups: Groups,
    /// How rows combine.
    pub reduction: Reduction,
    /// The number of rows.
    pub rows: u32,
    /// In a walk, the blocks along x that would give each task a worker.
    pub task_blocks: u32,
    /// Whether the data counts as a term.
    pub includes_data: bool,
}

impl RowParams {
    /// With no segments, levels, sources, groups or rows yet.
    pub fn new(views: [RowView; VIEWS], columns: ColumnMap, reduction: Reduction) -> Self {
        const NULL: Global<u8> = Global::at(0);
        let (pairs, state) = (Pairs { keys: NULL.cast(), values: NULL }, SortState(NULL.cast()));
        let sink = FaultSink { record: NULL.cast(), flag: NULL.cast() };
        let indices = Indices::new(sink, ElementType::I64, 0, None);
        Self {
            views,
            columns,
            segments: Segments { pairs, state, offsets: NULL.cast(), count: 0, key_count: 0 },
            levels: Levels {
                partials: NULL,
                stretches: Stretches { step_bits: 1 },
                ready: 0,
                makes_next: false,
            },
            sources: Sources { indices, first: NULL, stride: 0, ordinal_stride: 0 },
            table_rows: NULL.cast(),
            groups: Groups { of_row: NULL.cast(), offsets: NULL.cast(), count: 0 },
            reduction,
            rows: 0,
            task_blocks: 0,
            includes_data: false,
        }
    }
}
