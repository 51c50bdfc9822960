//! Float filters.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    data, work,
};
use selvedge::{Border, Element, ElementType, Filter, FilterOutput, Tensor};

pub fn measure(bench: &Bench, work: &work::Filter) -> Outcome<Timing> {
    match work.element {
        ElementType::U8 => measure_typed(bench, work, |bits| bits as u8, 0.501),
        // The sums, and so their rounding, grow with the number of taps.
        _ => measure_typed(bench, work, data::unit, 1e-5 + 1e-6 * work.kernel.pow(2) as f64),
    }
}

fn measure_typed<T: Element + FilterOutput<T> + Into<f64>>(
    bench: &Bench,
    work: &work::Filter,
    make: fn(u64) -> T,
    tolerance: f64,
) -> Outcome<Timing> {
    let (side, len) = (work.side, work.kernel);
    let (filter, taps) = filter_and_taps(work)?;
    let filter = filter.border(Border::Replicate);
    let input = bench.random([side; 2], make)?;
    let near = |at: usize, tap: usize| (at + tap).saturating_sub(len / 2).min(side - 1);
    let check = |output: &Tensor<T>| {
        for y in bench.samples(side, len, 16) {
            let row = bench.stream.download(output.view().select(0, y)?)?;
            for x in bench.samples(side, len, 64) {
                let pixel = |i: usize| input.at(near(y, i / len) * side + near(x, i % len)).into();
                let wanted: f64 = (0..taps.len()).map(|i| f64::from(taps[i]) * pixel(i)).sum();
                if !(-tolerance..tolerance).contains(&(row[x].into() - wanted)) {
                    return Err(format!("{:?} for {wanted} at row {y}, column {x}", row[x]).into());
                }
            }
        }
        Ok(())
    };
    bench.measure(
        &mut bench.poisoned([side; 2])?,
        |output| filter.run(&bench.stream, &input.tensor, output),
        check,
    )
}

/// The filter, and its matrix in row-major order.
fn filter_and_taps(work: &work::Filter) -> Outcome<(Filter, Vec<f32>)> {
    let size = [work.kernel; 2];
    if !work.is_gaussian {
        let mut rng = fastrand::Rng::with_seed(1);
        let taps: Vec<_> = (0..work.kernel.pow(2)).map(|_| rng.f32() - 0.25).collect();
        return Ok((Filter::from_slice(&taps, size)?, taps));
    }
    let filter = Filter::gaussian(size, [0.0; 2])?;
    let (column, row) = filter.factors().ok_or("a Gaussian is separable")?;
    let taps = column.iter().flat_map(|y| row.iter().map(move |x| x * y)).collect();
    Ok((filter, taps))
}
