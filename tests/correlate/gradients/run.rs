//! Runs a case backward.

use super::reference::Sum;
use crate::correlate::{
    case::{Arrangement, Case, Expected, Operation, Outline},
    placement::Placement,
};
use fastrand::Rng;
use selvedge::{DynSpan, DynView, ElementType, ElementType::*, Method, Result, Stream};

impl Case {
    /// Transforms promise less than these tests ask.
    pub fn without_transforms(rng: &mut Rng, outline: Outline) -> Self {
        let case = Self::random(rng, outline);
        Self {
            method: if case.method == Method::Fourier { Method::Auto } else { case.method },
            ..case
        }
    }

    /// Finite pixels, and a gradient of small whole numbers that is NaN outside the valid region. Both are
    /// in the order of the planes.
    pub fn draw(&self, rng: &mut Rng) -> [Vec<f64>; 2] {
        let [pixels, outputs] =
            self.arrangement.placements.each_ref().map(|at| at.shape.iter().product());
        let pixels = self.pixels.draw(rng, pixels).into_iter();
        let written = self.window.all_written(self.outline.lens);
        let gradient = written.iter().cycle().take(outputs);
        [
            pixels.map(|pixel| if pixel.is_finite() { pixel } else { 1.0 }).collect(),
            gradient.map(|&is| if is { rng.i8(-4..=4).into() } else { f64::NAN }).collect(),
        ]
    }

    pub fn backward(&self, stream: &Stream, gradient: DynView, result: DynSpan) -> Result<()> {
        match self.outline.operation {
            Operation::Filter | Operation::Signal => {
                self.filter()?.backward_dyn(stream, gradient, result)
            }
            Operation::Volume => self.volume()?.backward_dyn(stream, gradient, result),
            Operation::Depthwise => self.with_device_taps(stream, |taps, _| {
                self.depthwise()?.backward_dyn(stream, taps, gradient, result)
            }),
            Operation::Convolution => unreachable!("integer taps have no gradient"),
        }
    }

    /// Writes the gradient of one factor. That of the other, if any, is dropped.
    pub fn backward_factor(
        &self,
        stream: &Stream,
        [input, gradient]: [DynView; 2],
        nth: usize,
        result: DynSpan,
    ) -> Result<()> {
        let filter = self.depthwise()?;
        if self.factors.len() == 1 {
            return filter.backward_matrix_dyn(stream, input, gradient, result);
        }
        self.with_device_taps(stream, |_, factors| {
            let mut other = stream.zeros_dyn(factors[1 - nth].shape(), result.element_type())?;
            let mut results = [result, other.span()];
            results.rotate_left(nth);
            let factors = [factors[0].view(), factors[1].view()];
            filter.backward_separable_dyn(stream, input, factors, gradient, results)
        })
    }
}

impl Arrangement {
    /// For a call that writes a tensor there, whose axes have these `ranks`.
    pub fn of_result(placement: &Placement, ranks: Vec<usize>) -> Self {
        let placements = [placement.clone(), placement.clone()];
        Self { layouts: [None; 2], axis: 0, ranks: [ranks.clone(), ranks], placements }
    }
}

impl Sum {
    /// From sums of this type, which may have been rounded to `between` on the way.
    pub fn expected(self, sums: ElementType, between: ElementType) -> Option<Expected> {
        let digits = |element| match element {
            BF16 => 8,
            F16 => 11,
            F32 => 24,
            _ => 53,
        };
        let share = 2f64.powi(5 - digits(sums)) + 2f64.powi(1 - digits(between));
        // The least step of `f16`.
        let least = if between == F16 { 2f64.powi(-24) } else { 0.0 };
        Some(Expected { value: self.value, error: self.size * share + least })
    }
}
