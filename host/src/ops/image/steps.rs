//! Any call as a job between two copies: for taps so long that the job's kernels are worth that.

use super::{
    border::Border,
    job::Job,
    layout::{ImageLayout, MAX_JOB_CHANNELS},
    planes::{PlaneScratch, Planes, image_order, plane_size},
    stencil::Stencil,
};
use crate::{
    ElementType, Result, Stream,
    tensor::{RawSpan, RawView},
};

/// Copies the input if a job cannot read it, filters all of it, and takes the outputs that are kept.
pub(crate) struct InSteps<'a> {
    pub stencil: &'a Stencil,
    /// As the stencil has checked them.
    pub planes: Planes<'a>,
    /// What the job reads and writes.
    pub types: [ElementType; 2],
}

impl InSteps<'_> {
    /// The bytes that all steps read and write.
    pub fn bytes_moved(&self) -> f64 {
        let Planes { input, output, .. } = self.planes;
        let [from, to] = self.types.map(ElementType::size);
        let copy = if self.copies_input() { input.element.size() + from } else { 0 };
        let kept_rows = to.div_ceil(self.planes.steps[0].stride);
        let whole = input.layout.len() as f64 * (copy + from + to + kept_rows) as f64;
        whole + output.layout.len() as f64 * output.element.size() as f64
    }

    /// `finish` takes the kept planes of the job's result to those of the output.
    pub fn run(
        &self,
        stream: &Stream,
        launch: &dyn Fn(&Job<'_>) -> Result<()>,
        finish: &dyn Fn(RawView<'_>, RawSpan<'_>) -> Result<()>,
    ) -> Result<()> {
        let Planes { input, output, steps } = self.planes;
        let (rank, layout) = (input.layout.rank(), self.job_layout());
        let size = plane_size(&input);
        let mut copy = None;
        if self.copies_input() {
            let copy = copy.insert(PlaneScratch::new(stream, &input, self.types[0], size, layout)?);
            stream.cast_raw(input, copy.span()?)?;
        }
        let images = image_order(Some(layout), rank);
        let source = copy.as_ref().map_or(Ok(input), PlaneScratch::view)?;
        let mut result = PlaneScratch::new(stream, &input, self.types[1], size, layout)?;
        self.run_jobs(stream, source.permute(&images)?, result.images(), launch)?;

        let (reach, mut kept) = (self.stencil.reach()?, result.view()?);
        for (own, step) in steps.into_iter().enumerate() {
            let (axis, first) = (rank - 2 + own, (step.origin + reach[own] as i64) as usize);
            kept = kept.narrow(axis as isize, first..)?.step_by(axis as isize, step.stride)?;
            kept = kept.narrow(axis as isize, ..output.layout.shape()[axis])?;
        }
        finish(kept, output)
    }

    fn run_jobs(
        &self,
        stream: &Stream,
        input: RawView<'_>,
        output: RawSpan<'_>,
        launch: &dyn Fn(&Job<'_>) -> Result<()>,
    ) -> Result<()> {
        let Stencil { operation, ref border, .. } = *self.stencil;
        let (layout, element) = (self.job_layout(), self.planes.input.element);
        let constants = border.constant_values(operation, element, self.channels())?;
        let run = |constants: &[f64], input, output| {
            let border = match (border, constants) {
                // The copy that follows may load outputs that it does not keep, so all are written.
                (Border::Undefined, _) => Border::Constant(0.into()),
                (_, []) => border.clone(),
                (_, &[constant]) => Border::Constant(constant.into()),
                _ => Border::Constant(constants.into()),
            };
            let (layout, stride) = (Some(layout), [1, 1]);
            let whole = Stencil { border, layout, stride, output_layout: None, ..*self.stencil };
            whole.run(stream, input, output, launch)
        };
        if layout == ImageLayout::Interleaved || constants.len() < 2 {
            return run(&constants, input, output);
        }
        // A job has one constant for all its planes.
        constants.iter().enumerate().try_for_each(|(channel, &constant)| {
            run(&[constant], input.select(-3, channel)?, output.select(-3, channel)?)
        })
    }

    /// Those that the input interleaves.
    fn channels(&self) -> usize {
        match (self.stencil.layout, self.planes.input.layout.shape()) {
            (Some(ImageLayout::Interleaved), &[.., channels, _, _]) => channels,
            _ => 1,
        }
    }

    fn job_layout(&self) -> ImageLayout {
        let is_kept = (2..=MAX_JOB_CHANNELS).contains(&self.channels());
        if is_kept { ImageLayout::Interleaved } else { ImageLayout::Planar }
    }

    fn copies_input(&self) -> bool {
        self.types[0] != self.planes.input.element || self.channels() > MAX_JOB_CHANNELS
    }
}
