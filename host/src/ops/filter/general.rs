//! A filter in a form that no job has: as a correlation, or as a job between copies.

use super::{
    boxes::EqualTaps,
    prepared::{Prepared, tuned_outputs},
    scaling::Scaling,
    taps::OPERATION,
};
use crate::{
    ElementType::{self, F32, F64},
    Error, Method, Result, Stream,
    ops::{
        correlate::{Correlation, PerPlane, Surround, Taps, is_long_signal, sum_type},
        image::{ImageShape, InSteps, Planes, Stencil, Step},
    },
    tensor::{RawSpan, RawView},
};
use selvedge_device::correlate::policy::LONGEST_FOLDED_BOX;

/// A filter of images, whose options have been checked.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub stencil: &'a Stencil,
    pub prepared: &'a Prepared,
    pub scaling: &'a Scaling,
    pub allows_fourier: bool,
}

impl Call<'_> {
    pub fn run(&self, stream: &Stream, input: RawView<'_>, output: RawSpan<'_>) -> Result<()> {
        let Self { stencil, prepared, scaling, allows_fourier } = *self;
        let types = [input.element, output.element];
        if let Some(scaling) = scaling.uniform()
            && stencil.fits_job(input.layout.shape())
            && tuned_outputs(types[0]).contains(&types[1])
            && !self.has_long_signals(input.layout.shape(), types, scaling)
        {
            return stencil.run(stream, input, output, &|job| {
                prepared.launch(stream, job, types, stencil, scaling, allows_fourier)
            });
        }
        self.check_method(types)?;
        match stencil.planes(stream, input, output)? {
            Some(planes) => {
                self.run_planes(stream, planes, &Surround::of(stream, stencil, &input)?)
            }
            None => Ok(()),
        }
    }

    pub fn check_method(&self, types: [ElementType; 2]) -> Result<()> {
        if self.stencil.method == Method::Fourier && sum_type(types) == F64 {
            let needs = "Auto, Direct or Separable, since transforms are in f32";
            return Err(Error::argument(OPERATION, "method", "Fourier", needs));
        }
        Ok(())
    }

    /// Whether all images together are only a few long rows, which a correlation folds.
    fn has_long_signals(
        &self,
        shape: &[usize],
        types: [ElementType; 2],
        scaling: [f32; 2],
    ) -> bool {
        let Stencil { size, method, .. } = *self.stencil;
        // Boxes and transforms cost no more for long taps, which outweighs the empty tiles.
        let needs_box = |equal: &EqualTaps| {
            size[1] > LONGEST_FOLDED_BOX
                || matches!(equal.gain_of_ones(types, scaling), Some((_, Some(_))))
        };
        let are_long = |image: ImageShape| {
            let rows =
                shape[..=image.row_axis].iter().fold(1, |all: usize, &len| all.saturating_mul(len));
            is_long_signal([rows, image.width], size)
        };
        (size[0], method, self.allows_fourier) == (1, Method::Auto, false)
            && self.stencil.image_shape(shape).is_ok_and(are_long)
            && !self.prepared.equal.as_deref().is_some_and(needs_box)
    }

    fn run_planes(&self, stream: &Stream, planes: Planes<'_>, surround: &Surround) -> Result<()> {
        let Self { stencil, prepared, allows_fourier, .. } = *self;
        let (device, types) = (stream.device(), [planes.input.element, planes.output.element]);
        let (uniform, table);
        let scaling = match self.scaling.uniform() {
            Some(pair) => {
                uniform = Some(pair);
                PerPlane::scaled(pair)
            }
            None => {
                (uniform, table) = (None, self.scaling.table(device)?);
                PerPlane::of_table(&table, F64)?
            }
        };

        // A box of integers is summed exactly, and then scaled, as a job does it.
        let equal = prepared.equal.as_deref().filter(|_| stencil.method == Method::Auto);
        let equal = equal.filter(|_| sum_type(types) == F32).zip(uniform);
        let ones = equal
            .and_then(|(equal, pair)| Some((equal, pair[1], equal.gain_of_ones(types, pair)?)));
        let taps = ones.map_or(&*prepared.wide, |(equal, ..)| &equal.wide_ones);
        let table = taps.on(device, stencil.method == Method::Direct)?;
        let mut whole = surround.correlation(planes, table.taps()?, stencil.flipped)?;
        whole.known = taps.known;
        whole.scaling =
            ones.map_or(scaling, |(_, delta, (gain, _))| PerPlane::scaled([gain, delta]));
        let derivative = prepared.large_derivative(types, stencil.method);
        if sum_type(types) == F64 {
            return match derivative {
                Some(parts) => parts.launch_wide(stream, whole, stencil.flipped),
                None => whole.launch(stream),
            };
        }

        let read = if tuned_outputs(types[0]).is_empty() { F32 } else { types[0] };
        let divides = ones.is_some_and(|(.., (_, divisor))| divisor.is_some());
        let written = match uniform.is_some() && tuned_outputs(read).contains(&types[1]) {
            true => types[1],
            // Only a job into integers rounds a mean exactly.
            false if divides => read,
            false => F32,
        };
        let steps = InSteps { stencil, planes, types: [read, written] };
        let needs_job = divides || stencil.method == Method::Fourier || derivative.is_some();
        let job_slots = prepared.job_slots(read, stencil.method, allows_fourier);
        if !needs_job && let Some(launched) = whole.launch_if_faster(stream, &steps, job_slots) {
            return launched;
        }
        let pair = uniform.unwrap_or([1.0, 0.0]);
        steps.run(
            stream,
            &|job| prepared.launch(stream, job, steps.types, stencil, pair, allows_fourier),
            &|input, output| match uniform {
                Some(_) => stream.cast_raw(input, output),
                None => scale(stream, input, output, scaling),
            },
        )
    }
}

/// A filter of one tap.
fn scale(
    stream: &Stream,
    input: RawView<'_>,
    output: RawSpan<'_>,
    scaling: PerPlane<'_>,
) -> Result<()> {
    let planes = Planes { input, output, steps: [Step::from(0); 2] };
    Correlation { scaling, ..Correlation::new(planes, Taps::Factors([None; 2])) }.launch(stream)
}
