//! Scatter.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    data::{self, Random},
    work::{self, Reduction},
};
use selvedge::{Reduce, Scatter, Tensor};

struct Inputs {
    data: Random<f32>,
    indices: Random<i64>,
    updates: Random<f32>,
}

pub fn measure(bench: &Bench, work: &work::Scatter) -> Outcome<Timing> {
    let len = work.data[work.axis];
    let inputs = Inputs {
        data: bench.random(work.data, data::unit)?,
        indices: bench.random(work.indices, move |bits| data::below(bits, len) as i64)?,
        updates: bench.random(work.updates, data::unit)?,
    };
    let reduce = match work.reduction {
        Reduction::None => Reduce::None,
        Reduction::Add => Reduce::Add,
        Reduction::Max => Reduce::Max,
    };
    let scatter =
        Scatter::along(work.axis as isize).reduce(reduce).deterministic(work.is_deterministic);
    let indices = inputs.indices.tensor.view().broadcast_to(work.updates)?;
    bench.measure(
        &mut bench.poisoned(work.data)?,
        |out| scatter.run(&bench.stream, &inputs.data.tensor, indices, &inputs.updates.tensor, out),
        |out| check(bench, work, &inputs, out),
    )
}

/// Compares a few whole lines along the axis with a serial loop.
fn check(bench: &Bench, work: &work::Scatter, inputs: &Inputs, output: &Tensor<f32>) -> Outcome {
    let (len, count) = (work.data[work.axis], work.updates[work.axis]);
    let lines = output.len() / len;
    let repeats = inputs.updates.tensor.len() / inputs.indices.tensor.len();
    for line in bench.samples(lines, 1, 2) {
        let place =
            |along, len| if work.axis == 0 { along * lines + line } else { line * len + along };
        let view = if output.rank() == 1 {
            output.view()
        } else {
            output.view().select(1 - work.axis as isize, line)?
        };
        let got = bench.stream.download(view)?;
        let mut want: Vec<f64> =
            (0..len).map(|along| inputs.data.at(place(along, len)).into()).collect();
        for along in 0..count {
            let at = place(along, count);
            let (target, update) =
                (inputs.indices.at(at / repeats) as usize, inputs.updates.at(at).into());
            want[target] = match work.reduction {
                // Any duplicate may win.
                Reduction::None
                    if got[target] != inputs.data.at(place(target, len))
                        && want[target] == f64::from(got[target]) =>
                {
                    want[target]
                }
                Reduction::None => update,
                Reduction::Add => want[target] + update,
                Reduction::Max => want[target].max(update),
            };
        }
        let tolerance = if work.reduction == Reduction::Add { 1e-5 } else { 0.0 };
        let is_right = |along: &usize| {
            (f64::from(got[*along]) - want[*along]).abs() <= tolerance * want[*along]
        };
        if let Some(along) = (0..len).find(|along| !is_right(along)) {
            return Err(format!(
                "element {along} of line {line} is {}, not {}",
                got[along], want[along]
            )
            .into());
        }
    }
    Ok(())
}
