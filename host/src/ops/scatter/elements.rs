//! Indices along one axis, as `Scatter` and `Gather` take them.

use super::{
    indices::{Checked, byte_stride, index_axis},
    job::{Job, Operands},
    launch,
    problem::{Options, Problem},
    space::{Axis, DATA, OUT, Space, UPDATE},
};
use crate::{
    Error, Result, Stream,
    tensor::{RawLayout, RawView},
};

pub(super) const NAME: &str = "Scatter";

/// The position of the axis, if the shapes fit together.
pub(super) fn validate(axis: isize, [data, indices, updates]: [&RawView<'_>; 3]) -> Result<usize> {
    let axis = check_indices(NAME, axis, &data.layout, &indices.layout)?;
    updates.layout.expect_shape(NAME, "updates", indices.layout.shape())?;
    Ok(axis)
}

pub(super) fn check_indices(
    operation: &'static str,
    axis: isize,
    data: &RawLayout,
    indices: &RawLayout,
) -> Result<usize> {
    let axis = data.resolve_axis(operation, axis)?;
    let mut lens = indices.shape().iter().zip(data.shape()).enumerate();
    let needs = if indices.rank() != data.rank() {
        format!("of the same rank as the data, of shape {:?}", data.shape())
    } else if lens.any(|(other, (own, limit))| other != axis && own > limit) {
        format!("no larger than the data, of shape {:?}, except along axis {axis}", data.shape())
    } else {
        return Ok(axis);
    };
    Err(Error::shape(operation, "indices", format!("of shape {:?}", indices.shape()), needs))
}

pub(super) fn problem(
    along: usize,
    [data, indices, updates]: [&RawView<'_>; 3],
    out: &RawView<'_>,
) -> Problem {
    let mut target = Axis { len: out.layout.shape()[along], ..Axis::UNIT };
    let axes = (0..out.layout.rank()).map(|number| {
        let mut axis = index_axis(indices, number);
        axis.strides[UPDATE] = byte_stride(updates, number);
        let moving = if number == along { &mut target } else { &mut axis };
        moving.strides[DATA] = byte_stride(data, number);
        moving.strides[OUT] = byte_stride(out, number);
        axis
    });
    let space = Space::new([indices.address, 0, updates.address, data.address, out.address], axes);
    let mut lens = indices.layout.shape().iter().zip(out.layout.shape()).enumerate();
    let covers_output = lens.all(|(axis, (own, all))| axis == along || own == all);
    let has_i64_indices = indices.element.size() == 8;
    Problem { space, target, has_gaps: false, covers_output, element: out.element, has_i64_indices }
}

pub(super) fn run(
    stream: &Stream,
    options: Options,
    axis: usize,
    operands: &Operands<'_>,
) -> Result<()> {
    let len = operands.out.layout.shape()[axis];
    let checked = Checked::new(stream, NAME, operands.indices, &[len], false)?;
    if operands.is_idle() {
        return operands.run_idle(stream, &checked);
    }
    let mut indices = checked.params(len);
    if options.check_first {
        checked.check_all(stream, None)?;
        (indices.reported, indices.all_or_nothing) = (true, true);
    }
    let (problem, check) = (problem(axis, operands.inputs(), &operands.out), &checked.check);
    launch::scatter(Job {
        stream,
        operation: NAME,
        options,
        operands: *operands,
        problem,
        indices,
        check,
    })
}
