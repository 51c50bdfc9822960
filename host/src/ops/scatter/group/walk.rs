//! Launches the kernels that walk the groups of a call, with the scratch that they need.

use super::{
    call::{Call, Operand},
    grouping::{Grouping, limits},
};
use crate::{
    Result,
    ops::scatter::{
        grid::blocks_for,
        plan::{Arrays, LevelPlan},
        row_launch::RowLaunch,
    },
    tensor::RawTensor,
};
use selvedge_device::scatter::{
    accumulator_bytes, kernels,
    policy::{GATHERED_ROWS, ROW_COLUMNS},
    rows::{RowParams, SourceParams, view},
};
use selvedge_kernel::{Global, Kernel};

impl Call<'_> {
    /// Runs a kernel that walks the groups of `grouping`, and keeps `column_bytes` for each column.
    ///
    /// # Safety
    /// The operands are those that the kernel takes, and `grouping` has the rows and the device of
    /// the call's.
    pub unsafe fn walk(
        &self,
        kernel: &'static Kernel<RowParams>,
        grouping: &Grouping,
        column_bytes: usize,
    ) -> Result<()> {
        self.rows().map_or(Ok(()), |rows| {
            // SAFETY: the caller's promise.
            unsafe { self.walk_with(kernel, rows, grouping, column_bytes) }
        })
    }

    /// The same for the best kernel that reduces the call's own groups.
    ///
    /// # Safety
    /// The operands are those that such a kernel takes.
    pub unsafe fn reduce(&self) -> Result<()> {
        if !self.has_columns() {
            return Ok(());
        }
        let element = self.model.element;
        let (kernel, rows) = RowLaunch::reducing(element, |each| self.with_columns(each))?;
        // SAFETY: the caller's promise.
        unsafe { self.walk_with(kernel, rows, self.grouping, accumulator_bytes(element)) }
    }

    /// # Safety
    /// As [`walk`](Self::walk), and `rows` suits the kernel.
    unsafe fn walk_with(
        &self,
        kernel: &'static Kernel<RowParams>,
        mut rows: RowLaunch,
        grouping: &Grouping,
        column_bytes: usize,
    ) -> Result<()> {
        if grouping.groups() == 0 {
            return Ok(());
        }
        let (limits, count) = (limits(self.stream), grouping.rows());
        // The levels decide the order of a sum, so the layout has no say in them.
        let levels = LevelPlan::new(count, ROW_COLUMNS * column_bytes, limits);
        let state_bytes = rows.each.max(ROW_COLUMNS) * column_bytes;
        let bytes = levels.bytes(count, rows.params.columns.units as usize, state_bytes);
        let mut partials = RawTensor::scratch(self.stream, bytes)?;
        let partials = partials.span();
        (rows.params.segments, rows.params.levels.partials) =
            (grouping.segments, partials.pointer());
        let mut ordered = None;
        if let Some((_, len)) = self.sources.as_ref().filter(|_| count > 0) {
            rows.fit_cache(*len, count, rows.each * self.model.element.size(), limits);
            ordered = Some(self.put_sources_in_order(&mut rows.params)?);
        }
        let launch = || {
            let mut launch = self.launch(kernel);
            launch.reads_raw(grouping.memory());
            launch.updates_raw(partials);
            ordered.iter().for_each(|memory| _ = launch.reads_raw(memory.view()));
            launch
        };
        // SAFETY: the caller's promise. A grouping names only rows and groups that it has, and every
        // operand has those.
        unsafe { rows.walk(levels, limits, launch) }
    }

    /// Makes `params` read its sources from scratch, which it gives, in the order of its pairs.
    fn put_sources_in_order(&self, params: &mut RowParams) -> Result<RawTensor> {
        // Winners and the weights of several heads are found by the number of their row.
        let weights = self.operands[view::WEIGHTS].map(Operand::view);
        let count = self.grouping.rows();
        let needs_rows = self.operands[view::WINNERS].is_some()
            || weights.is_some_and(|weights| weights.layout.len() > count);
        let moved = weights.filter(|_| !needs_rows && params.segments.pairs.values.address() != 0);
        let weight_bytes = moved.map_or(0, |weights| weights.element.size());
        let lay_out =
            |arrays: &mut Arrays| (arrays.take(count), arrays.take_bytes(count * weight_bytes));
        let mut memory = RawTensor::scratch(self.stream, Arrays::bytes(lay_out))?;
        let (table_rows, weights) = lay_out(&mut Arrays { end: memory.view().address });
        params.table_rows = table_rows;

        let mut launch = self.launch_on_inputs(&kernels::group_sources);
        launch.updates_raw(memory.span());
        let sources = SourceParams { rows: *params, weights, weight_bytes: weight_bytes as u32 };
        // SAFETY: each thread writes the places of its own pairs.
        unsafe { launch.run(blocks_for(count.div_ceil(GATHERED_ROWS)), &sources)? };
        if !needs_rows {
            params.segments.pairs.values = Global::at(0);
        }
        if moved.is_some() {
            let view = &mut params.views[view::WEIGHTS];
            (view.address, view.row_stride) = (weights.address(), weight_bytes as i64);
        }
        Ok(memory)
    }
}
