//! Each kernel against the reference, bit for bit, with any taps, border and layouts.

use super::{
    case::{Case, Subject, array, number},
    reference::{Closures, Taps},
};
use crate::support::for_seeds;
use fastrand::Rng;
use selvedge::{
    Filter, FusedFilter, bf16, f16,
    internals::{FusedVariant, forcing},
};
use selvedge_kernel::math::cast;
use selvedge_test_kernels::fused::{bytes, colours, everything, masked, singles, words};

/// The seeds go through each rolling kernel's window, whole and then in part, and then through other taps.
fn random_sets(rng: &mut Rng, turn: usize, subject: &Subject) -> Vec<Taps> {
    let windows = [3, 5, 7, 9, 11, 13, 15, 19, 25, 31]
        .map(|side| (side, false))
        .into_iter()
        .chain([(3, true), (5, true)]);
    let window = windows.clone().chain(windows).nth(turn % 30);
    let set = |nth: usize| match window {
        Some((side, is_matrix)) if turn % 30 < 12 => {
            Taps::random(rng, [side; 2], is_matrix, subject.planes)
        }
        Some((side, is_matrix)) => {
            let mut size = [if nth == 0 { side } else { rng.usize(1..=side) }, rng.usize(2..=side)];
            rng.shuffle(&mut size);
            Taps::random(rng, size, is_matrix && nth == 0, subject.planes)
        }
        None => {
            let mut size = [rng.usize(1..40), rng.usize(1..8)];
            rng.shuffle(&mut size);
            let is_matrix = rng.bool();
            Taps::random(rng, size, is_matrix, subject.planes).anchored_anywhere(rng)
        }
    };
    (0..subject.sets).map(set).collect()
}

fn holds<I, O>(
    subject: &Subject,
    make: impl Fn(Vec<Filter>) -> selvedge::Result<FusedFilter<I, O>>,
) {
    let mut turn = 0;
    for_seeds(60, |stream, rng| {
        let sets = random_sets(rng, turn, subject);
        let case = Case::random(rng, subject, sets);
        let filter = make(case.sets.iter().map(Taps::filter).collect()).unwrap();
        let variant = match (turn / 30, rng.u8(..3)) {
            (0, _) => None,
            (_, 0) => {
                Some(FusedVariant::Tile([8 * rng.u32(1..4), 8 * rng.u32(1..6), 32 * rng.u32(1..4)]))
            }
            _ => Some(FusedVariant::Bands(rng.u32(1..6))),
        };
        forcing(variant, || case.check(stream, rng, subject, filter));
        turn += 1;
    });
}

fn small(rng: &mut Rng) -> f64 {
    rng.u8(..16).into()
}

#[test]
fn bytes_round_and_saturate() {
    let closures = Closures {
        prologue: <[f64]>::to_vec,
        epilogue: |_, sums| vec![cast::<u8, _>(sums[0][0]).into()],
    };
    let (inputs, outputs) = const { (&[number::<u8>()], &[number::<u8>()]) };
    let subject = Subject { inputs, planes: 1, sets: 1, outputs, closures, draw: small };
    holds(&subject, |filters| FusedFilter::new(&bytes, filters));
}

#[test]
fn bytes_of_two_images_keep_their_order_at_the_edges() {
    let closures = Closures {
        prologue: |pixel| vec![(pixel[0] as u8 ^ pixel[1] as u8).into()],
        epilogue: |pixel, sums| vec![cast::<i16, _>(sums[0][0] - pixel[1]).into()],
    };
    let (inputs, outputs) = const { (&[number::<u8>(), number::<i8>()], &[number::<i16>()]) };
    let subject = Subject { inputs, planes: 1, sets: 1, outputs, closures, draw: small };
    holds(&subject, |filters| FusedFilter::new(&masked, filters));
}

#[test]
fn a_nan_reaches_only_the_windows_that_hold_it() {
    let closures = Closures { prologue: <[f64]>::to_vec, epilogue: |_, sums| sums[0].clone() };
    let (inputs, outputs) = const { (&[number::<f32>()], &[number::<f32>()]) };
    let draw = |rng: &mut Rng| if rng.u32(..1000) == 0 { f64::NAN } else { small(rng) };
    let subject = Subject { inputs, planes: 1, sets: 1, outputs, closures, draw };
    holds(&subject, |filters| FusedFilter::new(&singles, filters));
}

#[test]
fn channels_keep_their_places_in_either_layout() {
    let closures = Closures {
        prologue: <[f64]>::to_vec,
        epilogue: |pixel, sums| {
            (0..3).map(|at| cast::<u8, _>(sums[0][at] + pixel[2 - at]).into()).collect()
        },
    };
    let (inputs, outputs) = const { (&[array::<u8>(3)], &[array::<u8>(3)]) };
    let subject = Subject { inputs, planes: 3, sets: 1, outputs, closures, draw: small };
    holds(&subject, |filters| FusedFilter::new(&colours, filters));
}

#[test]
fn words_take_the_default_epilogue() {
    let closures = Closures {
        prologue: <[f64]>::to_vec,
        epilogue: |_, sums| sums[0].iter().map(|&sum| f16::from_f64(sum).into()).collect(),
    };
    let (inputs, outputs) = const { (&[array::<u16>(2)], &[array::<f16>(2)]) };
    let subject = Subject { inputs, planes: 2, sets: 1, outputs, closures, draw: small };
    holds(&subject, |filters| FusedFilter::new(&words, filters));
}

#[test]
fn the_most_images_of_every_width_meet_two_sets_of_taps() {
    let closures = Closures {
        prologue: |pixel| vec![pixel[0] * pixel[2] - 3.0, pixel[1] + pixel[3] - pixel[4]],
        epilogue: |pixel, sums| {
            let [first, second] = [&sums[0], &sums[1]];
            vec![
                first[0] * 0.5,
                second[1],
                (first[1] - second[0]).trunc(),
                pixel[1],
                pixel[2],
                -3.0,
                pixel[3] + second[0],
            ]
        },
    };
    let inputs = const { &[array::<u8>(2), number::<i16>(), array::<f64>(1), number::<bf16>()] };
    let outputs = const { &[array::<f32>(2), number::<i32>(), array::<i8>(3), number::<f64>()] };
    let subject = Subject { inputs, planes: 2, sets: 2, outputs, closures, draw: small };
    holds(&subject, |filters| Ok(FusedFilter::new(&everything, filters)?.with((0.5, -3))));
}
