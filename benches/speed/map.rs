//! Users' closures, alone and followed by a sum.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    data,
    work::{Closure, Function},
};
use selvedge::{Element, RunMap, Tensor, f16};
use selvedge_test_kernels::closures::{blend, magnitude, normalise, square, widen};

const MEANS: [f32; 3] = [123.7, 116.3, 103.5];

pub fn measure(bench: &Bench, work: &Closure) -> Outcome<Timing> {
    let (stream, shape) = (&*bench.stream, work.shape);
    match work.function {
        Function::Magnitude => {
            let (x, y) = (
                bench.random(shape, |bits| bits as i16)?,
                bench.random(shape, |bits| bits as i16)?,
            );
            let expected = |at| f64::from(x.at(at)).hypot(y.at(at).into());
            measure_with(bench, work, expected, |out| {
                magnitude.run(stream, (&x.tensor, &y.tensor), out)
            })
        }
        Function::Blend => {
            let (a, b) =
                (bench.random(shape, |bits| bits as u8)?, bench.random(shape, |bits| bits as u8)?);
            let expected = |at| (0.75 * f64::from(a.at(at)) + 0.25 * f64::from(b.at(at))).floor();
            measure_with(bench, work, expected, |out| {
                blend.run(stream, (&a.tensor, &b.tensor), out)
            })
        }
        Function::Normalise => {
            let (pixels, means) =
                (bench.random(shape, |bits| bits as u8)?, stream.upload(&MEANS, [3])?);
            let expected =
                |at| f16::from_f32((f32::from(pixels.at(at)) - MEANS[at % 3]) / 64.0).into();
            let closure = normalise.with((1.0 / 64.0, 0));
            measure_with(bench, work, expected, |out| {
                closure.run(stream, (&pixels.tensor, &means), out)
            })
        }
        Function::SumOfSquares => {
            let (x, sum) = (bench.random(shape, data::unit)?, square.sum().over(work.axes));
            measure_with(
                bench,
                work,
                |at| f64::from(x.at(at)).powi(2),
                |out| sum.run(stream, &x.tensor, out),
            )
        }
        Function::SumOfBytes => {
            let (x, sum) =
                (bench.random(shape, |bits| bits as u8 / 4)?, widen.sum().over(work.axes));
            measure_with(bench, work, |at| x.at(at).into(), |out| sum.run(stream, &x.tensor, out))
        }
    }
}

/// `term` gives the closure's result at a row-major position. The reduced axes are the first or the last.
fn measure_with<T: Element + Into<f64>>(
    bench: &Bench,
    work: &Closure,
    term: impl Fn(usize) -> f64,
    run: impl FnMut(&mut Tensor<T>) -> selvedge::Result<()>,
) -> Outcome<Timing> {
    let shape = work.result_shape();
    let results: usize = shape.iter().product();
    let terms = work.len() / results;
    let steps = if work.axes.contains(&0) { [1, results] } else { [terms, 1] };
    bench.measure(&mut bench.poisoned(&shape)?, run, |output| {
        let flat = output.view().reshape([results])?;
        for at in bench.samples(results, 8, 200) {
            let got: f64 = bench.stream.download(flat.select(0, at)?)?[0].into();
            let expected: f64 = (0..terms).map(|step| term(at * steps[0] + step * steps[1])).sum();
            if got.is_nan() || (got - expected).abs() > 1e-6 * expected.abs() {
                return Err(format!("{got} at {at}, not {expected}").into());
            }
        }
        Ok(())
    })
}
