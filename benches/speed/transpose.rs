//! A transposing copy.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    data, work,
};

pub fn measure(bench: &Bench, &work::Transpose { side }: &work::Transpose) -> Outcome<Timing> {
    let input = bench.random([side, side], data::unit)?;
    let transposed = input.tensor.view().transpose(0, 1)?;
    bench.measure(
        &mut bench.poisoned([side, side])?,
        |output| bench.stream.copy(transposed, output),
        |output| {
            for row in bench.samples(side, 2, 16) {
                let got = bench.stream.download(output.view().select(0, row)?)?;
                if let Some(column) = (0..side).find(|&x| got[x] != input.at(x * side + row)) {
                    return Err(format!("at row {row}, column {column}").into());
                }
            }
            Ok(())
        },
    )
}
