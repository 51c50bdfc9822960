//! Indices along one axis, as `Scatter` and `Gather` take them.

use super::{
    indices::{Checked, Kind, byte_stride, index_axis, rank_one_len},
    job::{Job, Operands},
    launch,
    problem::{Options, Problem},
    space::{Axis, DATA, OUT, Space, UPDATE},
};
use crate::{
    Error, Result, Stream,
    tensor::{RawLayout, RawView},
};
use selvedge_device::scatter::Reduction;

pub(super) const NAME: &str = "Scatter";

/// The axis that indices run along, and what each stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Indexing {
    pub axis: isize,
    /// Whether the indices have rank 1, and each serves all positions off the axis.
    pub whole_rows: bool,
}

impl Indexing {
    /// The position of the axis and the shape of the updates, if the indices suit the data.
    pub fn resolve(
        self,
        operation: &'static str,
        data: &RawLayout,
        indices: &RawLayout,
    ) -> Result<(usize, RawLayout)> {
        let axis = data.resolve_axis(operation, self.axis)?;
        if !self.whole_rows {
            return check_indices(operation, axis, data, indices).map(|()| (axis, *indices));
        }
        let rows = rank_one_len(operation, "indices", indices)?;
        let lens = data.shape().iter().enumerate();
        let axes = lens.map(|(number, &len)| (if number == axis { rows } else { len }, 0));
        Ok((axis, RawLayout::from_axes(axes)))
    }
}

/// The position of the axis, if the shapes fit together.
pub(super) fn validate(
    indexing: Indexing,
    [data, indices, updates]: [&RawView<'_>; 3],
) -> Result<usize> {
    let (axis, layout) = indexing.resolve(NAME, &data.layout, &indices.layout)?;
    updates.layout.expect_shape(NAME, "updates", layout.shape())?;
    Ok(axis)
}

fn check_indices(
    operation: &'static str,
    axis: usize,
    data: &RawLayout,
    indices: &RawLayout,
) -> Result<()> {
    let mut lens = indices.shape().iter().zip(data.shape()).enumerate();
    let needs = if indices.rank() != data.rank() {
        format!("of the same rank as the data, of shape {:?}", data.shape())
    } else if lens.any(|(other, (own, limit))| other != axis && own > limit) {
        format!("no larger than the data, of shape {:?}, except along axis {axis}", data.shape())
    } else {
        return Ok(());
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
        let mut axis = match indices.layout.rank() {
            1 if number == along => index_axis(indices, 0),
            1 => Axis { len: updates.layout.shape()[number], ..Axis::UNIT },
            _ => index_axis(indices, number),
        };
        axis.strides[UPDATE] = byte_stride(updates, number);
        let moving = if number == along { &mut target } else { &mut axis };
        moving.strides[DATA] = byte_stride(data, number);
        moving.strides[OUT] = byte_stride(out, number);
        axis
    });
    let space = Space::new([indices.address, 0, updates.address, data.address, out.address], axes);
    let mut lens = updates.layout.shape().iter().zip(out.layout.shape()).enumerate();
    let covers_output = lens.all(|(axis, (own, all))| axis == along || own == all);
    let has_i64_indices = indices.element.size() == 8;
    let (element, target_bytes) = (out.element, out.element.size());
    Problem {
        space,
        target,
        has_gaps: false,
        covers_output,
        element,
        target_bytes,
        has_i64_indices,
    }
}

pub(super) fn run(
    stream: &Stream,
    options: Options,
    reduction: Reduction,
    axis: usize,
    operands: &Operands<'_>,
) -> Result<()> {
    let len = operands.out.layout.shape()[axis];
    let checked =
        Checked::new(stream, NAME, operands.indices, &[len], Kind::Indices, options.ignored)?;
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
        reduction,
        operands: *operands,
        problem,
        indices,
        check,
    })
}
