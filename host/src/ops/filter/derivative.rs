//! Large derivatives, taken as differences and then a blur.
//!
//! Their taps run to millions and sum to zero, so the rounding of the terms would swamp the
//! result: a flat image would not give zero. But each is a matrix of at most 3x3 small integers,
//! convolved with separable taps. That matrix goes first. It is exact on integer pixels, and leaves
//! nothing of a flat image to be rounded.

use super::{
    intermediate::Intermediate,
    launch::Pass,
    taps::{Order, Taps, Weights},
};
use crate::{
    ElementType, Method, Result, Stream,
    ops::{
        correlate::{Correlation, HostTaps, PerPlane, sum_type},
        image::{Job, PlaneScratch, Planes, Step, plane_size},
    },
};

#[derive(Debug)]
pub(super) struct Derivative {
    differences: Weights,
    blur: Weights,
    /// The same two, for sums in `f64`.
    wide: [HostTaps; 2],
    /// The sum of the positive taps, in the whole matrix and in the heavier of its factors.
    matrix_weight: f64,
    factor_weight: Option<f64>,
}

impl Derivative {
    /// `whole` is the convolution of the other two. The `blur` is a column and a row.
    pub fn new(whole: &Taps, differences: Taps, blur: [Vec<f64>; 2]) -> Self {
        let weight = |taps: &[f32]| taps.iter().map(|&tap| f64::from(tap.max(0.0))).sum::<f64>();
        let factors = whole.factors();
        Self {
            blur: Weights::new(Taps::rounded(&blur)),
            wide: [differences.widened(), HostTaps::factors(blur)],
            differences: Weights::new(differences),
            matrix_weight: weight(&whole.table(Order::Matrix, false)),
            factor_weight: factors.map(|(row, column)| weight(row).max(weight(column))),
        }
    }

    /// Whether one launch could round a sum of whole pixels. Floats are treated as 16-bit pixels.
    pub fn is_needed(&self, types @ [input, _]: [ElementType; 2], method: Method) -> bool {
        let is_wide = sum_type(types) == ElementType::F64;
        let digits = if is_wide { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        let weight = self.factor_weight.filter(|_| method != Method::Direct);
        let [least, most] = input.range().unwrap_or([0, u16::MAX.into()]);
        weight.unwrap_or(self.matrix_weight) * (most - least) as f64 > f64::from(digits).exp2()
    }

    /// Does the work of `whole`.
    pub fn launch(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        [input, output]: [ElementType; 2],
        whole: Pass<'_>,
    ) -> Result<()> {
        // The differences cover every window of the blur, so the border is applied only once.
        let [height, width] = self.blur.taps.size();
        let size = [job.shape.height + height - 1, job.shape.width + width - 1];
        let mut between = Intermediate::new(stream, job, size)?;
        let first = Pass { weights: &self.differences, method: Method::Direct, ..whole.unscaled() };
        let launch = |pass: Pass<'_>, job: &Job<'_>, types| {
            pass.launch_packed(stream, job, types)
                .unwrap_or_else(|| pass.launch(stream, job, types))
        };
        launch(first, &between.written_by(job), [input, ElementType::F32])?;
        let blur = Job { reach: [0; 2], ..between.read_by(job) };
        launch(Pass { weights: &self.blur, ..whole }, &blur, [ElementType::F32, output])
    }

    /// Does the work of `whole`, whose sums are in `f64` and whose taps are `flipped` or not.
    pub fn launch_wide(
        &self,
        stream: &Stream,
        whole: Correlation<'_>,
        flipped: bool,
    ) -> Result<()> {
        let [differences, blur] = self.wide.each_ref().map(|taps| taps.on(stream.device(), false));
        let (differences, blur) = (differences?, blur?);
        let (mut taps, mut blur) = (differences.taps()?, blur.taps()?);
        if flipped {
            (taps, blur) = (taps.flipped()?, blur.flipped()?);
        }

        let Correlation { input, output, steps, .. } = whole;
        let outputs = plane_size(&output);
        let size = [0, 1].map(|axis| (outputs[axis] - 1) * steps[axis].stride + blur.size()[axis]);
        let mut between = PlaneScratch::like(stream, &input, ElementType::F64, size)?;
        let (every, scaling) = (steps.map(|step| step.origin.into()), PerPlane::scaled([1.0, 0.0]));
        Correlation { output: between.span()?, taps, steps: every, scaling, ..whole }
            .launch(stream)?;
        let steps = steps.map(|step| Step { origin: 0, ..step });
        let second = Correlation::new(Planes { input: between.view()?, output, steps }, blur);
        Correlation { scaling: whole.scaling, ..second }.launch(stream)
    }
}
