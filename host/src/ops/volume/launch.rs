//! A volume in one launch, or in two passes.

use super::options::{OPERATION, Options};
use crate::{
    Border, Filter, ImageLayout, Result, Stream,
    ops::{
        correlate::{Deep, PerPlane, Surround, check_types, sum_type},
        image::{Planes, Step, plane_order},
    },
    profiler,
    tensor::{RawSpan, RawTensor, RawView},
};
use selvedge_device::correlate::policy::{SLOTS_PER_BYTE, job_slots};
use std::ops::Range;

impl Options {
    pub fn run(&self, stream: &Stream, input: RawView<'_>, output: RawSpan<'_>) -> Result<()> {
        let _range = profiler::range(OPERATION);
        check_types(OPERATION, [input.element, output.element])?;
        stream.check_device(OPERATION, "input", input.device())?;
        stream.check_device(OPERATION, "output", output.device())?;
        let shape = input.layout.shape();
        let (axis, region) = (self.depth_axis("input", shape)?, self.valid_region(shape)?);
        output.layout.expect_shape(OPERATION, "output", shape)?;
        let channels = shape.get(axis + 3).copied().unwrap_or(1);
        let constants = self.border.constant_values(OPERATION, input.element, channels)?;
        if input.layout.is_empty() || region.iter().any(Range::is_empty) {
            return stream.leave_unchanged(output.updated());
        }

        let [deep, flat] = self.filters();
        let scaled = |pass: Filter| pass.gain(self.gain).delta(self.delta);
        let [depth, column, row] = &*self.taps;
        if *depth == [1.0] {
            return scaled(flat).run_raw(stream, input, output);
        }
        if *column == [1.0] && *row == [1.0] {
            let (input, output) = depth_as_columns(axis, input, output)?;
            return scaled(deep).run_raw(stream, input, output);
        }

        if let Some(launched) = self.run_once(stream, input, output, &region).transpose() {
            return launched;
        }

        let element = sum_type([input.element, output.element]);
        let mut sums = RawTensor::uninitialized(stream, OPERATION, element, shape)?;
        flat.run_raw(stream, input, sums.span())?;
        // A constant slice goes through the other taps like any other.
        let weight = column.iter().sum::<f64>() * row.iter().sum::<f64>();
        let deep = match *Vec::from_iter(constants.iter().map(|constant| constant * weight)) {
            [] => deep,
            [constant] => deep.border(Border::Constant(constant.into())),
            ref each => deep.border(Border::Constant(each.into())),
        };
        let [_, rows, columns] = region;
        let [first, second] = [axis as isize + 1, axis as isize + 2];
        let sums = sums.view().narrow(first, rows.clone())?.narrow(second, columns.clone())?;
        let output = output.narrow(first, rows)?.narrow(second, columns)?;
        let (sums, output) = depth_as_columns(axis, sums, output)?;
        scaled(deep).run_raw(stream, sums, output)
    }

    /// The passes, with the layout, the flip and the border.
    pub fn filters(&self) -> [Filter; 2] {
        self.passes.clone().map(|pass| {
            let pass = pass.layout(self.layout.unwrap_or(ImageLayout::Planar));
            pass.flipped(self.flipped).border(self.border.clone())
        })
    }

    /// `None` if two passes are better.
    fn run_once(
        &self,
        stream: &Stream,
        input: RawView<'_>,
        output: RawSpan<'_>,
        region: &[Range<usize>; 3],
    ) -> Result<Option<()>> {
        // The depth joins the axes of the planes, before any channels.
        let (rank, is_interleaved) =
            (input.layout.rank(), self.layout == Some(ImageLayout::Interleaved));
        let (order, axis) =
            (plane_order(self.layout, rank, 2), rank - 3 - usize::from(is_interleaved));
        let mut kept = output.permute(&order)?;
        for (axis, range) in [axis, rank - 2, rank - 1].into_iter().zip(region) {
            kept = kept.narrow(axis as isize, range.clone())?;
        }
        let [step, steps @ ..] =
            [0, 1, 2].map(|i| Step::from(region[i].start as i64 - self.reach()[i] as i64));
        let planes = Planes { input: input.permute(&order)?, output: kept, steps };

        let [deep, flat] = self.tables.each_ref().map(|taps| taps.on(stream.device(), false));
        let (deep, flat) = (deep?, flat?);
        let deep = if self.flipped { deep.taps()?.flipped()? } else { deep.taps()? };
        let surround = Surround::new(stream, OPERATION, &self.border, self.layout, &input)?;
        let mut slices = surround.correlation(planes, flat.taps()?, self.flipped)?;
        slices.known = self.tables[1].known;
        slices.scaling = PerPlane::scaled([self.gain, self.delta]);

        let (bytes, [depth, height, width]) = (input.element.size(), self.size());
        let moved = (bytes + 2 * size_of::<f32>() + output.element.size()) as f64;
        let passes =
            job_slots([height, width], true, bytes) + job_slots([depth, 0], true, size_of::<f32>());
        let rival = input.layout.len() as f64 * (passes + SLOTS_PER_BYTE * moved);
        let deep = deep.views().next().map(|taps| Deep { axis, taps, step });
        deep.and_then(|deep| slices.launch_deep(stream, deep, rival)).transpose()
    }
}

/// Both as images whose columns run along the depth, which is `axis`. They have one shape.
pub(super) fn depth_as_columns<'a, 'b>(
    axis: usize,
    input: RawView<'a>,
    output: RawSpan<'b>,
) -> Result<(RawView<'a>, RawSpan<'b>)> {
    // Each slice is one long row, if it can be.
    let mut shape = input.layout.shape().to_vec();
    shape[axis + 1] *= shape.remove(axis + 2);
    if let (Ok(input), Ok(output)) = (input.reshape(&shape), output.reshape(&shape)) {
        return Ok((input, output));
    }
    let [depth, rows] = [axis as isize, axis as isize + 1];
    Ok((input.transpose(depth, rows)?, output.transpose(depth, rows)?))
}
