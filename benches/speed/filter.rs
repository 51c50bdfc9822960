//! Float filters and integer convolution.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    images::{Input, Pixel, Run},
    taps::{Taps, Values, floats, integers, sigma},
    work,
};
use selvedge::{
    Convolution, ConvolutionOutput, ElementType, Filter, FilterOutput, ImageLayout::Interleaved,
    Tensor, TensorSpan, TensorView, f16,
};

pub fn measure(bench: &Bench, work: &work::Filter) -> Outcome<Timing> {
    use ElementType::{F16, F32, I16, U8, U16};
    let measure = match (work.taps.are_integers(), work.images.element, work.output) {
        (true, U8, U8) => measure_convolution::<u8>,
        (true, U8, I16) => measure_convolution::<i16>,
        (false, U8, U8) => measure_filter::<u8, u8>,
        (false, U8, U16) => measure_filter::<u8, u16>,
        (false, U8, I16) => measure_filter::<u8, i16>,
        (false, U8, F32) => measure_filter::<u8, f32>,
        (false, U16, U16) => measure_filter::<u16, u16>,
        (false, U16, F32) => measure_filter::<u16, f32>,
        (false, I16, I16) => measure_filter::<i16, i16>,
        (false, I16, F32) => measure_filter::<i16, f32>,
        (false, F16, F16) => measure_filter::<f16, f16>,
        (false, F16, F32) => measure_filter::<f16, f32>,
        (false, F32, F32) => measure_filter::<f32, f32>,
        (_, input, output) => return Err(format!("these taps make no {output} of {input}").into()),
    };
    measure(bench, work, &work.taps.values(work.kernel))
}

fn measure_convolution<U: ConvolutionOutput + Pixel>(
    bench: &Bench,
    work: &work::Filter,
    taps: &Values,
) -> Outcome<Timing> {
    let convolution = match taps {
        Values::Factors([column, row]) if work.taps == Taps::ConvFactors => {
            Convolution::separable(&integers(column)?, &integers(row)?)?
        }
        _ => Convolution::from_slice(&integers(&taps.matrix())?, work.kernel)?,
    };
    let convolution =
        convolution.border(work.border.into()).method(work.method).layout(Interleaved);
    // The sums are integers far below 2^53, so they and the truncated quotients are exact.
    let scale = taps.sum(|tap| tap).abs().max(1.0);
    let run = |input: TensorView<'_, u8>, output: TensorSpan<'_, U>| {
        convolution.run(&bench.stream, input, output)
    };
    measure_with(bench, work, taps, run, |sum| (sum / scale).trunc(), |_| 0.0)
}

fn measure_filter<T: Pixel, U: FilterOutput<T> + Pixel>(
    bench: &Bench,
    work: &work::Filter,
    taps: &Values,
) -> Outcome<Timing> {
    let filter = match (work.taps, taps) {
        (Taps::Gaussian, _) => Filter::gaussian(work.kernel, work.kernel.map(sigma))?,
        (Taps::Box, _) => Filter::box_blur(work.kernel)?,
        (Taps::Sobel, _) => Filter::sobel([1, 0], work.kernel[0])?,
        (_, Values::Factors([column, row])) => Filter::separable(floats(column), floats(row))?,
        (_, Values::Matrix(taps)) => Filter::from_slice(&floats(taps), work.kernel)?,
    };
    let filter = filter.border(work.border.into()).method(work.method).layout(Interleaved);
    let filter = filter.allow_fourier(work.allows_fourier);
    // Sums in `f32` stray with the root of their length.
    let terms = (work.kernel[0] * work.kernel[1]).min(1 << 16) as f64;
    let stray = (2e-6 + 1e-7 * terms.sqrt()) * taps.sum(f64::abs) * T::PEAK;
    let run = |input: TensorView<'_, T>, output: TensorSpan<'_, U>| {
        filter.run(&bench.stream, input, output)
    };
    measure_with(bench, work, taps, run, |sum| sum, |wanted| stray + U::rounding(wanted))
}

/// `finish` turns a plain sum into the result that is expected.
fn measure_with<T: Pixel, U: Pixel>(
    bench: &Bench,
    work: &work::Filter,
    taps: &Values,
    run: impl Fn(TensorView<'_, T>, TensorSpan<'_, U>) -> selvedge::Result<()>,
    finish: impl Fn(f64) -> f64,
    tolerance: impl Fn(f64) -> f64,
) -> Outcome<Timing> {
    let images = work.images;
    let input = Input::new(bench, images, work.border)?;
    let region = input.pixels.tensor.view().narrow(2, images.offset..)?;
    let expected = |run| sums(&input, taps, work.kernel, run).into_iter().map(&finish).collect();
    let rows = if work.kernel[0] * work.kernel[1] > 4096 { 1 } else { 3 };
    bench.measure(
        &mut bench.poisoned(images.shape())?,
        |output: &mut Tensor<U>| run(region, output.span().narrow(2, images.offset..)?),
        |output| bench.check_images(output, images, rows, expected, tolerance),
    )
}

/// The sum under the taps at each pixel of `run`.
fn sums<T: Pixel>(input: &Input<T>, taps: &Values, size: [usize; 2], run: Run) -> Vec<f64> {
    let [height, width] = size;
    let (top, x) = (run.y - height as isize / 2, run.x - width as isize / 2);
    let rows = (top..).map(|y| input.read(Run { y, x, len: run.len + width - 1, ..run }));
    let mut sums = vec![0.0; run.len];
    let mut add_row = |taps: &[f64], pixels: &[f64]| {
        for (sum, window) in sums.iter_mut().zip(pixels.windows(width)) {
            *sum += taps.iter().zip(window).map(|(tap, pixel)| tap * pixel).sum::<f64>();
        }
    };
    match taps {
        Values::Matrix(taps) => {
            taps.chunks(width).zip(rows).for_each(|(taps, pixels)| add_row(taps, &pixels));
        }
        Values::Factors([column, row]) => {
            let mut columns = vec![0.0; run.len + width - 1];
            for (tap, pixels) in column.iter().zip(rows) {
                columns.iter_mut().zip(pixels).for_each(|(sum, pixel)| *sum += tap * pixel);
            }
            add_row(row, &columns);
        }
    }
    sums
}
