//! Shares out the columns of rows among threads, and launches the kernels that take rows.
//!
//! `device/src/scatter/rows` draws the workers, units and levels.

use super::plan::{LevelPlan, Limits};
use crate::{
    ElementType, Launch, Result,
    tensor::{JointAxis, MergedAxes},
};
use selvedge_device::scatter::{
    Reduction, kernels,
    policy::{self, ROW_COLUMNS, ROW_THREADS},
    rows::{ColumnMap, Levels, RowParams, RowView, VIEWS, view},
};
use selvedge_kernel::{
    Geometry, Kernel, WARP,
    offsets::{Divisor, LAUNCH_POSITIONS, OffsetCalculator},
};

/// The most columns in a row.
pub(super) const MOST_COLUMNS: usize = LAUNCH_POSITIONS;
/// The most rows that are numbered.
pub(super) const MOST_ROWS: usize = i32::MAX as usize;

/// A view as rows, less its columns. The default is an absent view.
#[derive(Clone, Copy, Default)]
pub(super) struct Rows {
    pub address: u64,
    pub stride: i64,
    pub element_bytes: usize,
}

pub(super) struct RowLaunch {
    pub params: RowParams,
    /// The most columns that a thread takes.
    pub each: usize,
}

impl RowLaunch {
    /// `columns` has the fastest axis first, and from 1 to [`MOST_COLUMNS`] in all. `each` gives the
    /// columns that a thread takes, from the strides of the fastest axis.
    pub fn new(
        views: [Rows; VIEWS],
        columns: impl IntoIterator<Item = JointAxis<VIEWS>>,
        each: impl FnOnce([i64; VIEWS]) -> usize,
        reduction: Reduction,
    ) -> Self {
        let mut outer = MergedAxes::new(columns);
        let (len, strides) = if outer.is_empty() { (1, [0; VIEWS]) } else { outer.remove(0) };
        let each = each(strides);
        let line_units = len.div_ceil(each);
        let is_packed: [bool; VIEWS] = std::array::from_fn(|view| {
            let Rows { address, stride, element_bytes } = views[view];
            let alignment = (each * element_bytes).clamp(1, 16) as i64;
            let others = outer.iter().map(|axis| axis.1[view]).chain([stride, address as i64]);
            each > 1
                && len == line_units * each
                && address != 0
                && strides[view] == element_bytes as i64
                && others.into_iter().all(|bytes| bytes % alignment == 0)
        });
        let (unit_step, column_step) =
            if is_packed.contains(&true) { (each, 1) } else { (1, line_units) };
        let line = (line_units, strides.map(|stride| stride * unit_step as i64));
        let units = line_units * outer.iter().map(|axis| axis.0).product::<usize>();
        let views = std::array::from_fn(|view| RowView {
            address: views[view].address,
            row_stride: views[view].stride,
            column_stride: strides[view].wrapping_mul(column_step as i64),
            is_packed: is_packed[view],
        });
        let columns = ColumnMap {
            offsets: OffsetCalculator::new([line].into_iter().chain(outer.iter().copied())),
            line_units: Divisor::new(line_units as u32),
            line_len: len as u32,
            units: 1,
            lanes: Divisor::new(1),
            workers: 1,
        };
        let mut launch = Self { params: RowParams::new(views, columns, reduction), each };
        launch.share_out(units, ROW_THREADS as usize);
        launch
    }

    /// The best kernel that reduces segments of rows, and its launch. `with_columns` makes one in
    /// which a thread takes so many.
    pub fn reducing(
        element: ElementType,
        with_columns: impl Fn(usize) -> Self,
    ) -> Result<(&'static Kernel<RowParams>, Self)> {
        if let Some(kernel) = kernels::PACKED_ROWS.find(element) {
            let launch = with_columns(policy::PACKED_ROW_BYTES / element.size());
            let views =
                [view::INPUT, view::OUTPUT, view::DATA].map(|view| launch.params.views[view]);
            if views.iter().all(|view| view.is_packed || view.address == 0) {
                return Ok((kernel, launch));
            }
        }
        Ok((kernels::ROWS.get(element)?, with_columns(ROW_COLUMNS)))
    }

    /// Gives a worker all of the `units`, or else strips of at most `most_lanes`, a power of two.
    pub fn share_out(&mut self, units: usize, most_lanes: usize) {
        let lanes = match units.div_ceil(most_lanes) {
            1 => units,
            strips => units.div_ceil(strips).next_multiple_of(most_lanes.min(WARP as usize)),
        };
        let map = &mut self.params.columns;
        (map.units, map.lanes) = (units as u32, Divisor::new(lanes as u32));
        let workers = ROW_THREADS / map.lanes.get();
        // A multiple of 32 narrow rows leaves no lane idle, and one of eight ends on a sector's boundary.
        let multiple = [WARP, 8].into_iter().find(|&multiple| workers >= multiple).unwrap_or(1);
        map.workers = workers / multiple * multiple;
    }

    /// Takes the columns in strips, one after another, if a strip of the table stays in L2 where
    /// all of it would not, and `reads` of its rows come back to it often enough.
    pub fn fit_cache(
        &mut self,
        table_rows: usize,
        reads: usize,
        unit_bytes: usize,
        limits: Limits,
    ) {
        let units = self.params.columns.units as usize;
        let fitting = limits.table_bytes / table_rows.saturating_mul(unit_bytes).max(1);
        if fitting < units.min(ROW_THREADS as usize)
            && fitting * unit_bytes >= limits.table_strip_bytes
            && reads / policy::READS_PER_TABLE_ROW >= table_rows
        {
            self.share_out(units, 1 << fitting.ilog2());
        }
    }

    pub fn geometry(&self, workers: usize) -> Geometry {
        let map = &self.params.columns;
        let blocks = u32::try_from(workers.div_ceil(map.workers as usize)).unwrap_or(u32::MAX);
        let strips = map.units.div_ceil(map.lanes.get());
        let layers = strips.div_ceil(u16::MAX.into());
        let threads = (map.workers * map.lanes.get()).next_multiple_of(WARP);
        Geometry::new([blocks, strips.div_ceil(layers), layers], threads)
    }

    /// Launches a kernel that walks the segments: for each level of partial results, and then for
    /// the output. `launch` begins a launch that declares all that it touches.
    ///
    /// # Safety
    /// The parameters keep the kernel's conditions, with room for the partials.
    pub unsafe fn walk<'a>(
        mut self,
        LevelPlan { count: levels, stretches }: LevelPlan,
        limits: Limits,
        launch: impl Fn() -> Launch<'a, RowParams>,
    ) -> Result<()> {
        let (segments, partials) = (self.params.segments, self.params.levels.partials);
        let keys = if segments.offsets.address() != 0 {
            segments.key_count.into()
        } else {
            segments.count
        };
        for ready in 0..=levels {
            let makes_next = ready < levels;
            let tasks = if makes_next { segments.count >> stretches.bits(ready + 1) } else { keys };
            let mut geometry = self.geometry(tasks as usize);
            let [blocks, strips, layers] = geometry.grid;
            let all = blocks as usize * strips as usize * layers as usize;
            let rounds = (all / limits.walk_blocks).clamp(1, policy::MOST_WALK_ROUNDS);
            if rounds > 1 {
                // Without the one more, a worker would meet the same target in each batch.
                geometry.grid[0] = blocks.min(blocks.div_ceil(rounds as u32) + 1);
            }
            (self.params.levels, self.params.task_blocks) =
                (Levels { partials, stretches, ready, makes_next }, blocks);
            // SAFETY: the caller's promise, and the levels below are made.
            unsafe { launch().run(geometry, &self.params)? };
        }
        Ok(())
    }
}
