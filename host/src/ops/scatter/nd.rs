//! ScatterND, as a scatter along one axis with an index that is broadcast over each slice.

use super::{
    indices::{Checked, Flattening, Kind, byte_stride, index_axis},
    job::{Job, Operands},
    launch,
    problem::{Options, Problem},
    space::{Axis, DATA, INDEX, OUT, Space, UPDATE, common_step},
};
use crate::{
    ElementType, Error, MAX_RANK, Result, Stream,
    tensor::{MergedAxes, RawTensor, RawView},
};
use selvedge_device::scatter::Reduction;

pub(super) const NAME: &str = "ScatterNd";

/// The coordinates in a tuple, if the shapes fit together.
pub(super) fn validate([data, indices, updates]: [&RawView<'_>; 3]) -> Result<usize> {
    let (data, indices) = (data.layout.shape(), indices.layout.shape());
    let Some((&arity, batch)) = indices.split_last().filter(|&(&arity, _)| arity <= data.len())
    else {
        let needs = format!(
            "of a shape that ends in at most {}, the rank of the data, of shape {data:?}",
            data.len()
        );
        return Err(Error::shape(NAME, "indices", format!("of shape {indices:?}"), needs));
    };
    updates.layout.expect_shape(NAME, "updates", &[batch, &data[arity..]].concat())?;
    Ok(arity)
}

/// The axes that a tuple indexes, as one.
struct Merged {
    target: Axis,
    weights: [i64; MAX_RANK],
    origin: i64,
    has_gaps: bool,
}

impl Merged {
    fn new(operands: &Operands<'_>, arity: usize) -> Self {
        let Operands { data, out, .. } = operands;
        let lens = &out.layout.shape()[..arity];
        let mut target = Axis { len: lens.iter().product(), ..Axis::UNIT };
        let strides = |axis| [byte_stride(data, axis), byte_stride(out, axis)];
        let merged = MergedAxes::new((0..arity).rev().map(|axis| (lens[axis], strides(axis))));
        if let Some(&(_, fastest)) = merged.first() {
            [target.strides[DATA], target.strides[OUT]] = fastest;
        }
        let mut weights = [0; MAX_RANK];
        if merged.len() <= 1 {
            for axis in (0..arity).filter(|&axis| lens[axis] > 1) {
                weights[axis] = lens[axis + 1..].iter().product::<usize>() as i64;
            }
            return Self { target, weights, origin: 0, has_gaps: false };
        }
        // The index counts steps from the lowest address instead.
        let step = common_step((0..arity).map(|axis| byte_stride(out, axis)));
        let (mut origin, mut last) = (0, 0);
        for axis in 0..arity {
            weights[axis] = byte_stride(out, axis) / step;
            let end = weights[axis] * (lens[axis] as i64 - 1);
            (origin, last) = (origin - end.min(0), last + end.abs());
        }
        (target.len, target.strides[OUT]) = (last as usize + 1, step);
        Self { target, weights, origin, has_gaps: true }
    }
}

pub(super) fn run(
    stream: &Stream,
    options: Options,
    reduction: Reduction,
    arity: usize,
    operands: &Operands<'_>,
) -> Result<()> {
    let Operands { data, indices: tuples, updates, out, .. } = operands;
    let checked = Checked::new(
        stream,
        NAME,
        *tuples,
        &out.layout.shape()[..arity],
        Kind::Tuples,
        options.ignored,
    )?;
    if operands.is_idle() {
        return operands.run_idle(stream, &checked);
    }
    let batch_rank = tuples.layout.rank() - 1;
    let Merged { target, weights, origin, has_gaps } = Merged::new(operands, arity);
    let mut indices = checked.params(target.len);
    indices.all_or_nothing = options.check_first;

    let mut flat;
    let mut index_view = *tuples;
    if arity != 1 {
        let repeats = |axis: usize| arity == 0 || byte_stride(tuples, axis) == 0;
        let distinct = |axis: usize| if repeats(axis) { 1 } else { tuples.layout.shape()[axis] };
        let shape: Vec<_> = (0..batch_rank).map(distinct).collect();
        flat = RawTensor::uninitialized(stream, NAME, ElementType::I64, &shape)?;
        checked.check_all(stream, Some(&Flattening { flat: flat.span(), weights, origin }))?;
        index_view = flat.view();
        (indices.bytes, indices.ignores, indices.reported) = (size_of::<i64>() as u32, false, true);
    } else if options.check_first {
        checked.check_all(stream, None)?;
        indices.reported = true;
    }

    let axes = updates.layout.shape().iter().enumerate().map(|(number, &len)| {
        let mut axis = Axis { len, ..Axis::UNIT };
        axis.strides[UPDATE] = byte_stride(updates, number);
        if let Some(in_slice) = number.checked_sub(batch_rank) {
            axis.strides[DATA] = byte_stride(data, arity + in_slice);
            axis.strides[OUT] = byte_stride(out, arity + in_slice);
        } else {
            axis.strides[INDEX..UPDATE]
                .copy_from_slice(&index_axis(&index_view, number).strides[INDEX..UPDATE]);
        }
        axis
    });
    let lowest = out.address.wrapping_add_signed(-origin * target.strides[OUT]);
    let space = Space::new([index_view.address, 0, updates.address, data.address, lowest], axes);
    let problem = Problem {
        space,
        target,
        has_gaps,
        covers_output: !has_gaps,
        element: out.element,
        target_bytes: out.element.size(),
        has_i64_indices: tuples.element.size() == 8,
    };
    let operands = Operands { indices: index_view, ..*operands };
    launch::scatter(Job {
        stream,
        operation: NAME,
        options,
        reduction,
        operands,
        problem,
        indices,
        check: &checked.check,
    })
}
