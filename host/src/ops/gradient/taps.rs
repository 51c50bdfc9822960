//! The gradient of a filter's taps.

use super::{
    input::clear,
    line::Line,
    panels::{Plan, Problem},
    total::add_up,
    ways::launch_limit,
};
use crate::{
    ElementType::{self, F32, F64},
    Result, Stream,
    ops::{
        correlate::{FirstPass, Halfway, PerPlane, Widened},
        image::{PlaneScratch, Step, plane_size},
    },
    tensor::{RawSpan, RawTensor, RawView},
};
use selvedge_kernel::block::tile::BorderMode;

const OPERATION: &str = "DepthwiseFilter";

/// `output[j][i] = Σ gradient[p][y][x] * input[p][y' + j][x' + i]`, in the terms of a [`Correlation`]. The sum
/// is over the outputs, and over the planes `p` to which a matrix broadcasts.
#[derive(Clone, Copy)]
pub(crate) struct TapsGradient<'a> {
    pub input: RawView<'a>,
    /// Of a float type. It may be empty.
    pub gradient: RawView<'a>,
    pub steps: [Step; 2],
    pub border: BorderMode,
    /// Of the input's type.
    pub constant: PerPlane<'a>,
}

impl<'a> TapsGradient<'a> {
    /// For matrices, whose leading axes broadcast to the planes.
    pub fn launch(&self, stream: &Stream, output: RawSpan<'_>) -> Result<()> {
        if self.gradient.layout.is_empty() {
            return clear(stream, output);
        }
        let ones = vec![1; self.input.layout.rank() - output.layout.rank()];
        let output = output.reshape(&[&ones, output.layout.shape()].concat())?;
        let (types, wide) = ([self.input.element, self.gradient.element], self.sum_type(&output));
        if wide == F64 && types[1] != F64 {
            let gradient = PlaneScratch::cast(stream, self.gradient, wide)?;
            return TapsGradient { gradient: gradient.view()?, ..*self }.launch(stream, output);
        }
        if types[0].wide() == wide {
            return self.launch_pieces(stream, output);
        }
        let copy = Widened::new(stream, self.input, self.constant, wide)?;
        let (input, constant) = (copy.pixels.view()?, copy.constant());
        TapsGradient { input, constant, ..*self }.launch_pieces(stream, output)
    }

    /// For the factor along `axis`, given the `other`. That one filters the input, and leaves a matrix of one
    /// column or row.
    pub fn launch_factor(
        &self,
        stream: &Stream,
        axis: usize,
        other: RawView<'_>,
        output: RawSpan<'_>,
    ) -> Result<()> {
        if self.gradient.layout.is_empty() {
            return clear(stream, output);
        }
        let Self { input, steps, border, constant, .. } = *self;
        let (first, outputs) =
            (FirstPass { input, steps, border, constant }, plane_size(&self.gradient));
        let Halfway { sums, steps, border } =
            first.launch(stream, (1 - axis, other), outputs[1 - axis], self.sum_type(&output))?;
        let mut shape = output.layout.shape().to_vec();
        shape.insert(shape.len() - axis, 1);
        let second =
            TapsGradient { input: sums.view()?, steps, border, constant: PerPlane::ZERO, ..*self };
        second.launch(stream, output.reshape(&shape)?)
    }

    fn sum_type(&self, output: &RawView<'_>) -> ElementType {
        let types = [self.input.element, self.gradient.element, output.element];
        if types.contains(&F64) { F64 } else { F32 }
    }

    /// The types suit a kernel, and the output has the input's rank.
    fn launch_pieces(&self, stream: &Stream, output: RawSpan<'_>) -> Result<()> {
        let Self { input, gradient, steps, border, constant } = *self;
        let size = plane_size(&output);
        let sets = output.layout.len() / (size[0] * size[1]);
        if gradient.layout.len() <= launch_limit()
            && (sets == 1 || output.layout.len() <= launch_limit())
        {
            let lines = Line::both([&input, &gradient], size, steps);
            let plan = Plan::new(Problem { input, gradient, output, lines, border, constant })?;
            if plan.blocks() <= selvedge_kernel::offsets::LAUNCH_POSITIONS {
                return plan.launch(stream);
            }
        }

        // The kernels count in 32 bits. Halves with taps of their own come first, since they add nothing.
        let (shape, rows) = (gradient.layout.shape(), gradient.layout.rank() - 2);
        let has_own_taps = |axis: usize| axis < rows && output.layout.shape()[axis] > 1;
        let axis =
            (0..shape.len()).max_by_key(|&axis| (has_own_taps(axis), shape[axis])).unwrap_or(0);
        let halves = [0..shape[axis] / 2, shape[axis] / 2..shape[axis]];
        if has_own_taps(axis) {
            return halves.into_iter().try_for_each(|half| {
                self.part(axis, half.clone())?
                    .launch_pieces(stream, output.narrow(axis as isize, half)?)
            });
        }
        let mut sums = RawTensor::uninitialized(
            stream,
            OPERATION,
            self.sum_type(&output),
            &[2, output.layout.len()],
        )?;
        for (nth, half) in halves.into_iter().enumerate() {
            let own = sums.span().select(0, nth)?.reshape(output.layout.shape())?;
            self.part(axis, half)?.launch_pieces(stream, own)?;
        }
        add_up(stream, sums.view(), output, 1.0)
    }

    /// The outputs in a range of one axis.
    fn part(&self, axis: usize, range: std::ops::Range<usize>) -> Result<Self> {
        let mut part =
            Self { gradient: self.gradient.narrow(axis as isize, range.clone())?, ..*self };
        let rows = self.input.layout.rank() - 2;
        if let Some(own) = axis.checked_sub(rows) {
            part.steps[own].origin += (range.start * self.steps[own].stride) as i64;
            return Ok(part);
        }
        if let (PerPlane::Each(channels), true) = (&mut part.constant, axis + 1 == rows) {
            *channels = channels.narrow(0, range.clone())?;
        }
        Ok(Self { input: self.input.narrow(axis as isize, range)?, ..part })
    }
}
