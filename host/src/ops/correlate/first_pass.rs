//! One factor of two, into an image of sums.

use super::problem::{Correlation, PerPlane, Taps};
use crate::{
    ElementType, Result, Stream,
    ops::image::{PlaneScratch, Planes, Step, plane_size},
    tensor::RawView,
};
use selvedge_kernel::block::tile::BorderMode;

/// An input, and how taps move over it.
pub(crate) struct FirstPass<'a> {
    pub input: RawView<'a>,
    pub steps: [Step; 2],
    pub border: BorderMode,
    pub constant: PerPlane<'a>,
}

/// The same for the other factor. Its constant is zero.
pub(crate) struct Halfway {
    pub sums: PlaneScratch,
    pub steps: [Step; 2],
    pub border: BorderMode,
}

impl FirstPass<'_> {
    /// Applies a `factor` along `axis`, which then has so many `outputs`.
    pub fn launch(
        &self,
        stream: &Stream,
        (axis, factor): (usize, RawView<'_>),
        outputs: usize,
        element: ElementType,
    ) -> Result<Halfway> {
        let (&Self { input, border, constant, .. }, other) = (self, 1 - axis);
        // The sums of a constant line differ from plane to plane. So one is made past each edge, and then
        // repeated.
        let has_margin = border == BorderMode::Constant
            && !matches!(constant, PerPlane::All(bytes) if bytes == [0; 8]);
        let (mut size, margin) = ([outputs; 2], i64::from(has_margin));
        size[other] = plane_size(&input)[other] + 2 * margin as usize;
        let mut sums = PlaneScratch::like(stream, &input, element, size)?;

        let (mut steps, mut factors) = (self.steps, [Some(factor); 2]);
        (steps[other], factors[other]) = (Step::from(-margin), None);
        let first =
            Correlation::new(Planes { input, output: sums.span()?, steps }, Taps::Factors(factors));
        Correlation { border, constant, ..first }.launch(stream)?;

        steps = [Step::from(0); 2];
        steps[other] = Step { origin: self.steps[other].origin + margin, ..self.steps[other] };
        Ok(Halfway { sums, steps, border: if has_margin { BorderMode::Replicate } else { border } })
    }
}
