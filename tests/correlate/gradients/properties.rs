//! Each gradient against the reference, in every way to compute it.

use super::{INPUT_WAYS, reference::gradients};
use crate::{
    correlate::{
        case::{Arrangement, Case, Operation, Operation::*, Outline},
        numbers::{FLOATS, TYPES},
        run::{Report, Verdict},
    },
    support,
};
use fastrand::Rng;
use selvedge::{
    ElementType::*,
    Stream,
    internals::{GradientVariant, forcing},
};

fn check_input(stream: &Stream, rng: &mut Rng, case: &Case) {
    let ([pixels, gradient], Arrangement { placements, ranks, .. }) =
        (case.draw(rng), &case.arrangement);
    let types = case.outline.types;
    let sums = if types.contains(&F64) { F64 } else { F32 };
    let expected = gradients(case, &pixels, &gradient).input.into_iter();
    let result = Arrangement::of_result(&placements[0], ranks[0].clone());
    let verdict = Verdict::new(&result, expected.map(|sum| sum.expected(sums, types[0])).collect());
    let mut buffer = placements[1].upload_values(stream, &ranks[1], &gradient);
    let gradient = placements[1].span(&mut buffer);
    for way in INPUT_WAYS {
        let _report = Report(&way);
        verdict.check(stream, |result| {
            forcing(way, || case.backward(stream, gradient.view(), result))
        });
    }
}

fn check_taps(stream: &Stream, rng: &mut Rng, case: &Case) {
    let (values, Arrangement { placements, ranks, .. }) = (case.draw(rng), &case.arrangement);
    let mut buffers =
        [0, 1].map(|side| placements[side].upload_values(stream, &ranks[side], &values[side]));
    let [input, gradient] = buffers.each_mut();
    let spans = [placements[0].span(input), placements[1].span(gradient)];
    for (nth, expected) in gradients(case, &values[0], &values[1]).factors.into_iter().enumerate() {
        let placement = case.factors[nth].placement.as_ref().unwrap();
        let is_wide = case.outline.types.contains(&F64) || placement.element == F64;
        let sums = if is_wide { F64 } else { F32 };
        let result = Arrangement::of_result(placement, (0..placement.shape.len()).collect());
        let verdict =
            Verdict::new(&result, expected.iter().map(|sum| sum.expected(sums, sums)).collect());
        let first = rng.usize(..8);
        let panels = (first..first + 4).map(|nth| Some(GradientVariant::Panels(nth)));
        let pieces = (values[1].len() < 2000).then_some(Some(GradientVariant::Pieces));
        for way in panels.chain(pieces).chain([None]) {
            let _report = Report(&(nth, way));
            let views = spans.each_ref().map(|span| span.view());
            verdict.check(stream, |result| {
                forcing(way, || case.backward_factor(stream, views, nth, result))
            });
        }
    }
}

/// `change` is given a small outline of float types, which are mostly the same.
fn for_cases(
    check: fn(&Stream, &mut Rng, &Case),
    operation: Operation,
    count: u64,
    change: impl Fn(&mut Rng, &mut Outline),
) {
    support::for_seeds(count, |stream, rng| {
        let mut outline = Outline::small(rng, operation);
        let [first, second] = [(); 2].map(|()| rng.choice(FLOATS).unwrap());
        outline.types = [first, if rng.u8(..4) == 0 { second } else { first }];
        change(rng, &mut outline);
        let case = &Case::without_transforms(rng, outline);
        let _report = Report(case);
        check(stream, rng, case);
    });
}

/// Taps that reach several times round the image.
fn long_taps(rng: &mut Rng, outline: &mut Outline) {
    outline.lens = [1, rng.usize(1..6), rng.usize(1..6)];
    outline.size = [1, rng.usize(1..30), rng.usize(1..30)];
    outline.planes.truncate(2);
}

fn many_channels(rng: &mut Rng, outline: &mut Outline) {
    outline.planes = vec![rng.usize(1..4), rng.choice([8, 12, 33, 64, 140]).unwrap()];
    outline.lens = [1, rng.usize(1..7), rng.usize(1..7)];
    outline.size = [1, rng.usize(1..5), rng.usize(1..5)];
}

fn wide_strides(rng: &mut Rng, outline: &mut Outline) {
    outline.stride = [1, rng.usize(1..25), rng.usize(1..25)];
    outline.size = [1, rng.usize(1..14), rng.usize(1..14)];
}

#[test]
fn the_input_of_filters() {
    for_cases(check_input, Filter, 100, |rng, outline| {
        outline.stride = if rng.bool() { [1; 3] } else { outline.stride };
    });
}

#[test]
fn the_input_of_depthwise_filters() {
    for_cases(check_input, Depthwise, 60, |_, _| ());
}

#[test]
fn the_input_of_signals() {
    for_cases(check_input, Signal, 60, |_, _| ());
}

#[test]
fn the_input_of_volumes() {
    for_cases(check_input, Volume, 40, |rng, outline| {
        outline.size = [(); 3].map(|()| rng.usize(1..6));
        outline.planes.truncate(2);
    });
}

#[test]
fn the_input_at_the_extremes() {
    for change in [long_taps, many_channels, wide_strides] {
        for_cases(check_input, Filter, 20, change);
        for_cases(check_input, Depthwise, 12, change);
    }
}

#[test]
fn taps() {
    for_cases(check_taps, Depthwise, 100, |_, _| ());
}

#[test]
fn taps_from_an_input_of_any_type() {
    for_cases(check_taps, Depthwise, 40, |rng, outline| {
        outline.types[0] = rng.choice(TYPES).unwrap()
    });
}

#[test]
fn taps_at_the_extremes() {
    for change in [long_taps, many_channels, wide_strides] {
        for_cases(check_taps, Depthwise, 16, change);
    }
}

#[test]
fn taps_of_interleaved_halves() {
    for_cases(check_taps, Depthwise, 60, |rng, outline| {
        outline.types = [rng.choice([F16, BF16]).unwrap(); 2];
        outline.planes = vec![rng.usize(1..4), 4 * rng.usize(1..4)];
        (outline.lens, outline.is_separable) = ([1, rng.usize(1..9), rng.usize(1..9)], false);
    });
}

#[test]
fn taps_over_several_strips_runs_and_chunks() {
    for_cases(check_taps, Depthwise, 24, |rng, outline| {
        let (images, lens) =
            rng.choice([(1, [70, 40]), (45, [3, 20]), (2, [1, 700]), (300, [2, 2])]).unwrap();
        outline.planes = vec![images, rng.usize(1..3)];
        (outline.lens, outline.size) =
            ([1, lens[0], lens[1]], [1, rng.usize(1..4), rng.usize(1..4)]);
    });
}
