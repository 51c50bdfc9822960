//! The gradients against the filters themselves, in `f64`.

use crate::{
    correlate::{
        case::{Arrangement, Case, Operation, Operation::*, Outline},
        numbers::load,
        placement::Placement,
        run::Report,
    },
    support,
};
use fastrand::Rng;
use selvedge::{DynSpan, ElementType::F64, Result, Stream};

/// What `call` writes, in the order of the `ranks`.
fn result_of(
    stream: &Stream,
    placement: &Placement,
    ranks: &[usize],
    call: impl FnOnce(DynSpan) -> Result<()>,
) -> Vec<f64> {
    let mut buffer = placement.upload(stream, &placement.filled(0xff));
    call(placement.span(&mut buffer)).unwrap();
    let bytes = stream.download_dyn(&buffer).unwrap();
    placement.places(ranks).into_iter().map(|at| load(F64, &bytes, at)).collect()
}

/// `<filter(pixels), gradient>`, over the valid region.
fn loss(stream: &Stream, case: &Case, pixels: &[f64], gradient: &[f64]) -> f64 {
    let Arrangement { placements: [from, to], ranks, .. } = &case.arrangement;
    let mut buffer = from.upload_values(stream, &ranks[0], pixels);
    let input = from.span(&mut buffer);
    let output = result_of(stream, to, &ranks[1], |output| case.run(stream, input.view(), output));
    output.iter().zip(gradient).filter(|(_, weight)| !weight.is_nan()).map(|(a, b)| a * b).sum()
}

/// The gradient of the input, and then that of each factor on the device.
fn gradients(stream: &Stream, case: &Case, values: &[Vec<f64>; 2]) -> Vec<Vec<f64>> {
    let Arrangement { placements, ranks, .. } = &case.arrangement;
    let [mut input, mut gradient] =
        [0, 1].map(|side| placements[side].upload_values(stream, &ranks[side], &values[side]));
    let spans = [placements[0].span(&mut input), placements[1].span(&mut gradient)];
    let views = spans.each_ref().map(|span| span.view());
    let mut all = vec![result_of(stream, &placements[0], &ranks[0], |to| {
        case.backward(stream, views[1], to)
    })];
    for (nth, factor) in case.factors.iter().enumerate() {
        all.extend(factor.placement.as_ref().map(|placement| {
            let ranks = Vec::from_iter(0..placement.shape.len());
            result_of(stream, placement, &ranks, |to| case.backward_factor(stream, views, nth, to))
        }));
    }
    all
}

fn random_case(rng: &mut Rng, operation: Operation) -> Case {
    let outline = Outline { types: [F64; 2], ..Outline::small(rng, operation) };
    let mut case = Case::random(rng, outline);
    case.factors
        .iter_mut()
        .flat_map(|factor| &mut factor.placement)
        .for_each(|at| at.element = F64);
    case
}

#[track_caller]
fn assert_close(got: f64, expected: f64) {
    // The sums have a few thousand terms, each of about 1000.
    assert!((got - expected).abs() < 1e-6, "{got} is not {expected}");
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn each_gradient_is_the_transpose_of_its_filter() {
    for operation in [Filter, Depthwise, Volume, Signal] {
        support::for_seeds(50, |stream, rng| {
            let case = &random_case(rng, operation);
            let _report = Report(case);
            let values @ [pixels, gradient] = &case.draw(rng);
            let all = gradients(stream, case, values);
            // Deltas and constants make the filter affine in its input. It is linear in each factor.
            let whole = loss(stream, case, pixels, gradient);
            assert_close(
                dot(pixels, &all[0]),
                whole - loss(stream, case, &vec![0.0; pixels.len()], gradient),
            );
            for (factor, gradient) in case.factors.iter().zip(&all[1..]) {
                assert_close(dot(&factor.values, gradient), whole);
            }
        });
    }
}

#[test]
fn gradients_equal_central_differences() {
    const STEP: f64 = 1.0 / 64.0;
    support::for_seeds(30, |stream, rng| {
        let mut case = random_case(rng, Depthwise);
        let values @ [pixels, gradient] = &case.draw(rng);
        let all = gradients(stream, &case, values);
        for (nth, expected) in all.iter().enumerate() {
            // The first element is in a corner, where the border counts most.
            for at in [0, rng.usize(..expected.len())] {
                let mut pixels = pixels.clone();
                let [above, below, _] = [STEP, -2.0 * STEP, STEP].map(|step| {
                    match nth.checked_sub(1) {
                        Some(factor) => case.factors[factor].values[at] += step,
                        None => pixels[at] += step,
                    }
                    loss(stream, &case, &pixels, gradient)
                });
                let _report = Report(&case);
                assert_close(expected[at], (above - below) / (2.0 * STEP));
            }
        }
    });
}
