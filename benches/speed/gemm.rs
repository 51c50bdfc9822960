//! Batched matrix products.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    data, work,
};
use selvedge::{ElementType, Float, Gemm, f16};

pub fn measure(bench: &Bench, work: &work::Gemm) -> Outcome<Timing> {
    match work.element {
        ElementType::F16 => measure_as(bench, work, f16::from_f32, f16::EPSILON.into()),
        ElementType::F32 => measure_as(bench, work, |value| value, f32::EPSILON.into()),
        other => Err(format!("no benchmark of products of {other}").into()),
    }
}

fn measure_as<T: Float + Into<f64>>(
    bench: &Bench,
    &work::Gemm { batch, side, .. }: &work::Gemm,
    narrow: fn(f32) -> T,
    epsilon: f64,
) -> Outcome<Timing> {
    let shape = [batch, side, side];
    let element = move |bits| narrow(2.0 * data::unit(bits) - 1.0);
    let (a, b) = (bench.random(shape, element)?, bench.random(shape, element)?);
    let gemm = Gemm::new();
    bench.measure(
        &mut bench.poisoned(shape)?,
        |output| gemm.run(&bench.stream, &a.tensor, &b.tensor, output),
        |output| {
            for (matrix, row) in
                bench.samples(batch * side, 8, 32).iter().map(|r| (r / side, r % side))
            {
                let got =
                    bench.stream.download(output.view().select(0, matrix)?.select(0, row)?)?;
                let at = |row, column| (matrix * side + row) * side + column;
                for column in bench.samples(side, 4, 8) {
                    let term = |k| a.at(at(row, k)).into() * b.at(at(k, column)).into();
                    let want: f64 = (0..side).map(term).sum();
                    // One rounding to the type, after sums in `f32`. TF32 would miss this.
                    let tolerance = epsilon * want.abs() + 2e-7 * side as f64;
                    let error = (got[column].into() - want).abs();
                    if error.is_nan() || error > tolerance {
                        return Err(format!("[{matrix}, {row}, {column}] is off by {error}").into());
                    }
                }
            }
            Ok(())
        },
    )
}
