//! Float filters and integer convolution, of images, volumes and signals.

mod gradient;
mod problem;
mod reference;

use crate::{
    Outcome,
    bench::{Bench, Timing},
    images::{Input, Pixel, with_pixel},
    taps::{Taps, Values, floats, integers},
};
use gradient::{Backward, OfTaps};
pub use problem::{Filter, Form, Gradient};
use reference::Reference;
use selvedge::{
    Convolution, DepthwiseFilter, DeviceTaps, DynSpan, DynTensor, DynView, Stream, Tensor,
    VolumeFilter, internals::forcing,
};

/// From an input into an output, or from the gradient of an output into that of an input.
type Operation = Box<dyn Fn(&Stream, DynView<'_>, DynSpan<'_>) -> selvedge::Result<()>>;

/// Sets the options that all filters of images have.
macro_rules! of_images {
    ($filter:expr, $work:expr) => {{
        let Filter { border, layouts: [from, to], stride, .. } = *$work;
        $filter.border(border.into()).layout(from).output_layout(to).stride(stride)
    }};
}

pub fn measure(bench: &Bench, work: &Filter) -> Outcome<Timing> {
    let input = Input::new(bench, work.images, work.border)?;
    let reference = Reference::new(work, &input)?;
    if work.gradient == Some(Gradient::Taps) {
        let operation = taps_gradient(bench, work, &reference.taps)?;
        return Backward::new(bench, work, &reference, &input)?.measure_taps(bench, operation);
    }
    let operation = match work.form {
        Form::Depthwise(_) => depthwise(bench, work, &reference.taps)?,
        Form::Volume(_) => volume(work, &reference)?,
        _ if work.taps.are_integers() => convolution(work, &reference.taps[0])?,
        _ => filter(work, &reference)?,
    };
    if work.gradient.is_some() {
        let backward = Backward::new(bench, work, &reference, &input)?;
        return forcing(work.variant, || backward.measure_input(bench, operation));
    }
    let ([(from, from_axis), (to, to_axis)], images) =
        ([0, 1].map(|side| work.shape(side)), work.output_images());
    let from = input.tensor.view().reshape(from)?.narrow(from_axis, images.offset..)?;
    let run = |output: DynSpan<'_>| {
        let to = output.reshape(&to)?.narrow(to_axis, images.offset..)?;
        forcing(work.variant, || operation(&bench.stream, from, to))
    };
    let taps = work.kernel[0] * work.kernel[1] * reference.depth_taps.len();
    let rows = if taps > 4096 { 1 } else { 3 };
    with_pixel!(work.output, U => {
        let (expected, tolerance) = (|run| reference.expected(run), reference.tolerance::<U>()?);
        bench.measure(
            &mut bench.poisoned(images.shape())?,
            |output: &mut Tensor<U>| run(output.into()),
            |output| bench.check_images(output, images, rows, expected, tolerance),
        )
    })
}

fn convolution(work: &Filter, taps: &Values) -> Outcome<Operation> {
    let convolution = match (work.taps, taps) {
        (Taps::OpencvGaussian, _) => {
            Convolution::opencv_gaussian(work.kernel, work.kernel.map(|len| work.sigma_for(len)))?
        }
        (Taps::PyrDown, _) => Convolution::pyr_down(),
        (Taps::ConvFactors, Values::Factors([column, row])) => {
            Convolution::separable(&integers(column)?, &integers(row)?)?
        }
        _ => Convolution::from_slice(&integers(&taps.matrix())?, work.kernel)?,
    };
    let convolution = of_images!(convolution, work).method(work.method);
    Ok(Box::new(move |stream, input, output| convolution.run_dyn(stream, input, output)))
}

fn filter(work: &Filter, reference: &Reference<'_>) -> Outcome<Operation> {
    use selvedge::Filter as Float;
    let size = if let Form::Along(axis) = work.form { [1, work.kernel[axis]] } else { work.kernel };
    let filter = match (work.taps, &reference.taps[0]) {
        (Taps::Gaussian, _) => Float::gaussian(size, size.map(|len| work.sigma_for(len)))?,
        (Taps::Box, _) => Float::box_blur(size)?,
        (Taps::Sobel, _) => Float::sobel([1, 0], size[0])?,
        (_, Values::Factors([column, row])) => Float::separable(floats(column), floats(row))?,
        (_, Values::Matrix(taps)) => Float::from_slice(&floats(taps), size)?,
    };
    let filter = match work.form {
        Form::Along(axis) => {
            filter.border(work.border.into()).along(work.shape(0).1).stride([1, work.stride[axis]])
        }
        _ => of_images!(filter, work),
    };
    let [gains, deltas] =
        [0, 1].map(|part| Vec::from_iter(reference.scalings.iter().map(|pair| pair[part])));
    let filter = match work.has_gains {
        true => filter.channel_gains(gains).channel_deltas(deltas),
        false => filter.gain(gains[0]),
    };
    let filter = filter.method(work.method).allow_fourier(work.allows_fourier);
    if work.gradient.is_some() {
        return Ok(Box::new(move |stream, from, to| filter.backward_dyn(stream, from, to)));
    }
    Ok(Box::new(move |stream, input, output| filter.run_dyn(stream, input, output)))
}

/// The matrices, or both factors.
fn upload_taps(
    bench: &Bench,
    work: &Filter,
    sets: &[Values],
) -> Outcome<(DynTensor, Option<DynTensor>)> {
    let upload = |part: usize, size: &[usize]| -> Outcome<DynTensor> {
        let taps = sets.iter().flat_map(|set| set.parts()[part]);
        let shape = [&work.sets(), size].concat();
        Ok(with_pixel!(work.tap_type(), T => {
            bench.stream.upload(&Vec::from_iter(taps.map(|&tap| T::near(tap))), shape)?.into()
        }))
    };
    Ok(match work.taps.is_matrix() {
        true => (upload(0, &work.kernel)?, None),
        false => (upload(0, &work.kernel[..1])?, Some(upload(1, &work.kernel[1..])?)),
    })
}

fn taps_gradient(bench: &Bench, work: &Filter, sets: &[Values]) -> Outcome<OfTaps> {
    let (first, second) = upload_taps(bench, work, sets)?;
    let filter = of_images!(DepthwiseFilter::new(work.kernel)?, work);
    Ok(Box::new(move |stream, [input, gradient], results| match (&second, results) {
        (Some(second), [column, row]) => {
            filter.backward_separable_dyn(stream, input, [&first, second], gradient, [column, row])
        }
        (_, results) => filter.backward_matrix_dyn(stream, input, gradient, &mut results[0]),
    }))
}

fn depthwise(bench: &Bench, work: &Filter, sets: &[Values]) -> Outcome<Operation> {
    let ((first, second), is_backward) = (upload_taps(bench, work, sets)?, work.gradient.is_some());
    let filter = of_images!(DepthwiseFilter::new(work.kernel)?, work);
    Ok(Box::new(move |stream, input, output| {
        let taps = match &second {
            Some(second) => DeviceTaps::separable(&first, second),
            None => DeviceTaps::matrix(&first),
        };
        match is_backward {
            true => filter.backward_dyn(stream, taps, input, output),
            false => filter.run_dyn(stream, input, taps, output),
        }
    }))
}

fn volume(work: &Filter, reference: &Reference<'_>) -> Outcome<Operation> {
    let (depth, [column, row]) = (&reference.depth_taps, reference.taps[0].parts());
    let size = [depth.len(), column.len(), row.len()];
    let filter = match work.taps {
        Taps::Gaussian => VolumeFilter::gaussian(size, size.map(|len| work.sigma_for(len)))?,
        _ => VolumeFilter::separable(floats(depth), floats(column), floats(row))?,
    };
    let [gain, _] = reference.scalings[0];
    let filter = filter.border(work.border.into()).layout(work.layouts[0]).gain(gain);
    Ok(Box::new(move |stream, input, output| filter.run_dyn(stream, input, output)))
}
