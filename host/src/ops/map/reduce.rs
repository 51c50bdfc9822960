//! A closure and a reduction, in stages: each leaves partial results for the next, until one is final.

use super::{operands::Operands, policy, stage::Stage};
use crate::{
    Error, MAX_RANK, Result, profiler,
    tensor::{Joint, JointAxis, RawLayout, RawSpan, RawTensor, RawView},
};
use selvedge_kernel::map::{INPUTS, OUTPUTS, Operator, VIEWS, reduce::partial_types};
use std::array;

/// The inputs' shape, and which of its axes are reduced.
pub(super) struct ReducedAxes {
    layout: RawLayout,
    is_reduced: [bool; MAX_RANK],
    keeps_axes: bool,
}

impl ReducedAxes {
    /// `operands` have been broadcast to one shape.
    pub fn new(operands: &Operands<'_>, axes: Option<&[isize]>, keeps_axes: bool) -> Result<Self> {
        let (layout, mut is_reduced) = (operands.inputs[0].layout, [axes.is_none(); MAX_RANK]);
        for &axis in axes.unwrap_or_default() {
            if std::mem::replace(&mut is_reduced[layout.resolve_axis(operands.name(), axis)?], true)
            {
                let needs = format!("different axes of shape {:?}", layout.shape());
                return Err(Error::shape(
                    operands.name(),
                    "axes",
                    format!("{:?}", axes.unwrap_or_default()),
                    needs,
                ));
            }
        }
        Ok(Self { layout, is_reduced, keeps_axes })
    }

    pub fn result_shape(&self) -> Vec<usize> {
        let lens = self.layout.shape().iter().zip(self.is_reduced);
        lens.filter_map(
            |(&len, is_reduced)| if is_reduced { self.keeps_axes.then_some(1) } else { Some(len) },
        )
        .collect()
    }

    /// The kept axes and the reduced ones, with their strides in bytes.
    fn split(&self, inputs: &[RawView<'_>], outputs: &[RawSpan<'_>]) -> [Axes; 2] {
        let (mut sets, mut output_axis) = ([Axes::new(), Axes::new()], 0);
        for (axis, (&len, is_reduced)) in
            self.layout.shape().iter().zip(self.is_reduced).enumerate()
        {
            if len > 1 {
                let strides = array::from_fn(|view| match view.checked_sub(INPUTS) {
                    None => inputs.get(view).map_or(0, |input| input.byte_stride(axis)),
                    Some(_) if is_reduced => 0,
                    Some(output) => {
                        outputs.get(output).map_or(0, |output| output.byte_stride(output_axis))
                    }
                });
                sets[usize::from(is_reduced)].push((len, strides));
            }
            output_axis += usize::from(!is_reduced || self.keeps_axes);
        }
        sets
    }
}

type Axes = Vec<JointAxis<VIEWS>>;

pub(super) fn run(
    operands: &Operands<'_>,
    operator: Operator,
    axes: &ReducedAxes,
    outputs: &[RawSpan<'_>],
) -> Result<()> {
    let _range = profiler::range(operands.name());
    operands.check_output_types(outputs)?;
    operands.check_outputs(outputs, &axes.result_shape())?;
    let &Operands { stream, kernels, scalars, ref inputs } = operands;
    if outputs[0].layout.is_empty() {
        return Ok(());
    }
    if axes.layout.is_empty() {
        if operator != Operator::Sum {
            let got = format!("of shape {:?}", axes.layout.shape());
            return Err(Error::shape(
                kernels.name,
                "inputs",
                got,
                "not empty along a reduced axis",
            ));
        }
        return outputs
            .iter()
            .try_for_each(|&to| stream.fill_raw(to, &[0; 8][..to.element.size()]));
    }
    let stage = Stage {
        stream,
        kernels: kernels.reduce,
        types: kernels.types,
        scalars,
        operator,
        inputs,
        leader: largest(inputs),
    };
    reduce(operands, &stage, axes.split(inputs, outputs), outputs)
}

/// The input with the most bytes of its own.
fn largest(inputs: &[RawView<'_>]) -> usize {
    let bytes = |input: &RawView<'_>| {
        let moving = input.layout.axes().filter(|&(_, stride)| stride != 0);
        moving.fold(input.element.size(), |bytes, (len, _)| bytes.saturating_mul(len))
    };
    (0..inputs.len()).rev().max_by_key(|&input| bytes(&inputs[input])).unwrap_or(0)
}

/// Runs one stage, and then those that its partial results need.
fn reduce(
    operands: &Operands<'_>,
    stage: &Stage<'_>,
    [mut kept, mut reduced]: [Axes; 2],
    outputs: &[RawSpan<'_>],
) -> Result<()> {
    for axes in [&mut kept, &mut reduced] {
        axes.sort_by_key(|axis| stage.distance(axis));
    }
    let mut reduced = Joint::in_order([0; VIEWS], reduced);
    let borrowed = borrow_factor(stage, &kept, &mut reduced);

    // Partial results are dense: the kept axes with the borrowed one second, then the splits.
    let wide_sizes: [_; OUTPUTS] =
        array::from_fn(|output| outputs.get(output).map_or(0, |to| to.element.wide().size()));
    let (mut partial_axes, mut count) = (kept.clone(), 1);
    partial_axes.splice(1.min(kept.len())..1.min(kept.len()), borrowed);
    for (len, strides) in &mut partial_axes {
        strides[INPUTS..].copy_from_slice(&wide_sizes.map(|size| (size * count) as i64));
        count *= *len;
    }
    let (splits, parts) = stage.splits(&partial_axes, &reduced);
    if splits == 1 && parts == 1 && borrowed.is_none() {
        return stage.launch(&kept, &reduced, outputs, None);
    }

    let (splits_in_all, name) = (splits as usize * parts, operands.name());
    let new = |to: &RawSpan<'_>| {
        RawTensor::uninitialized(stage.stream, name, to.element.wide(), &[splits_in_all, count])
    };
    let mut partials = outputs.iter().map(new).collect::<Result<Vec<_>>>()?;
    let spans: Vec<_> = partials.iter_mut().map(RawTensor::span).collect();
    stage.launch(&partial_axes, &reduced, &spans, Some(splits))?;

    // The next stage reads as inputs what this one wrote as outputs.
    let as_inputs =
        |written: &[i64], outputs: &[i64]| [written[0], written[1], 0, 0, outputs[0], outputs[1]];
    let split_strides = wide_sizes.map(|size| (size * count) as i64);
    let mut terms = vec![(splits_in_all, as_inputs(&split_strides, &[0; 2]))];
    if borrowed.is_some() {
        let (len, strides) = partial_axes.remove(1);
        terms.push((len, as_inputs(&strides[INPUTS..], &[0; 2])));
    }
    for ((_, strides), (_, written)) in kept.iter_mut().zip(partial_axes) {
        *strides = as_inputs(&written[INPUTS..], &strides[INPUTS..]);
    }
    let next = Stage {
        kernels: [operands.kernels.reduce_partials; 2],
        types: partial_types(operands.kernels.types),
        inputs: &Vec::from_iter(spans.iter().map(|span| span.view())),
        leader: 0,
        ..*stage
    };
    reduce(operands, &next, [kept, terms], outputs)
}

/// The mean of each channel of an RGB image would have rows of three elements. So where the fastest
/// axis is short and kept, and the next continues it, this takes a factor of that next axis out of
/// the reduced ones, to be kept until the next stage.
fn borrow_factor(
    stage: &Stage<'_>,
    kept: &[JointAxis<VIEWS>],
    reduced: &mut Joint<VIEWS>,
) -> Option<JointAxis<VIEWS>> {
    let (&(short, steps), &(len, strides)) = (kept.first()?, reduced.axes().first()?);
    let factor = policy::MOST_BORROWED.min(1 << len.trailing_zeros());
    let pays = short < policy::SHORT_ROW
        && strides[stage.leader] == steps[stage.leader] * short as i64
        && factor > 1
        && reduced.len() >= policy::MANY_TERMS
        && stage.takes_vectors();
    pays.then(|| {
        let rest = (len / factor, strides.map(|stride| stride * factor as i64));
        *reduced = Joint::in_order(
            [0; VIEWS],
            [rest].into_iter().chain(reduced.axes()[1..].iter().copied()),
        );
        (factor, strides)
    })
}
