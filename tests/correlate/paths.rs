//! The paths that few random cases take. Each test draws cases until their plans show the path.

use super::{
    case::{Case, Operation, Operation::*, Outline},
    numbers::TYPES,
    placement::Placement,
    run::{check_case, kernels},
};
use crate::support;
use fastrand::Rng;
use selvedge::{
    ElementType::{F16, F32, I16, U8, U16},
    internals::CorrelationVariant::{self, Tiles},
};

/// Checks `count` cases. `change` is given the number of one, and `takes_path` that and its kernels.
fn for_path(
    (operation, way, count): (Operation, Option<CorrelationVariant>, u64),
    change: impl Fn(usize, &mut Rng, &mut Outline),
    takes_path: impl Fn(usize, &[String]) -> bool,
) {
    let mut numbers = 0..;
    support::for_seeds(count, |stream, rng| {
        let number = numbers.next().unwrap();
        let mut cases = (0..400).map(|_| {
            let mut outline = Outline::small(rng, operation);
            change(number, rng, &mut outline);
            let mut case = Case::random(rng, outline);
            let output = &mut case.arrangement.placements[1];
            *output = Placement::tidy(rng, output.element, &output.shape, output.shape.len());
            case
        });
        let case = cases.find(|case| takes_path(number, &kernels(stream, case, way)));
        check_case(stream, rng, &case.unwrap_or_else(|| panic!("no case {number} takes the path")));
    });
}

#[test]
fn small_whole_taps_on_bytes_take_dot_products() {
    let change = |number: usize, rng: &mut Rng, outline: &mut Outline| {
        let (channels, stride) = (rng.usize(1..=4), rng.usize(1..=3));
        outline.types = [U8, TYPES[number / 3 % 6]];
        (outline.is_separable, outline.is_channels_last) = (true, true);
        outline.planes = vec![rng.usize(1..4), channels];
        let most = if number.is_multiple_of(5) { 90 } else { 8 };
        outline.lens = [1, rng.usize(1..40), 4 * stride * rng.usize(1..most)];
        outline.size = [1, rng.usize(1..12), rng.usize(1..=32 / channels)];
        outline.stride = [1, rng.usize(1..=3), stride];
    };
    let takes_path = |number: usize, kernels: &[String]| {
        kernels == [format!("correlate_dots_{}", [4, 6, 8][number % 3])]
    };
    for_path((Filter, Some(Tiles), 72), change, takes_path);
}

/// Such rows of planes skip staging.
#[test]
fn rows_of_whole_cells() {
    let change = |number: usize, rng: &mut Rng, outline: &mut Outline| {
        outline.types = [TYPES[rng.usize(..6)], TYPES[number % 6]];
        outline.planes = vec![rng.usize(1..3), rng.usize(1..6)];
        let cells = rng.usize(1..if number.is_multiple_of(4) { 24 } else { 5 });
        outline.lens[2] = 8 * cells * outline.stride[2];
    };
    let takes_path =
        |_, kernels: &[String]| matches!(kernels, [one] if one.starts_with("correlate"));
    for operation in [Filter, Depthwise, Volume] {
        for_path((operation, Some(Tiles), 24), change, takes_path);
    }
}

#[test]
fn long_sums_are_carried_by_the_kernel_for_a_matrix() {
    let change = |number: usize, rng: &mut Rng, outline: &mut Outline| {
        let (short, long) = (rng.usize(16..40), rng.usize(121..400));
        outline.size = [[1, short, 55 - short], [1, 3, long], [1, long, 2]][number % 3];
        outline.is_separable = !number.is_multiple_of(3);
        outline.types[1] = [F32, U16, I16, F32][number % 4];
    };
    let takes_path =
        |_, kernels: &[String]| kernels.iter().any(|kernel| kernel.starts_with("correlate_matrix"));
    for operation in [Filter, Depthwise] {
        for_path((operation, Some(Tiles), 12), change, takes_path);
    }
}

#[test]
fn a_few_long_signals_are_folded_into_images() {
    let change = |number: usize, rng: &mut Rng, outline: &mut Outline| {
        outline.planes = [vec![], vec![2], vec![]][number % 3].clone();
        outline.stride[2] = [1, 1, 2, 3][number % 4];
        outline.lens[2] = (65_536 + rng.usize(..3000)) * outline.stride[2];
    };
    // The middle, and one end or both.
    let takes_path = |_, kernels: &[String]| {
        kernels.len() > 1 && kernels.iter().all(|kernel| kernel.starts_with("correlate"))
    };
    for_path((Signal, None, 6), change, takes_path);
}

mod stress {
    use super::*;

    #[test]
    fn many_tiny_planes_are_interleaved_first() {
        let change = |number: usize, _: &mut Rng, outline: &mut Outline| {
            (outline.types, outline.is_separable) = ([[F16, F32], [U8, F16]][number], false);
            (outline.planes, outline.lens) = (vec![1200, 64], [1, 5, 3]);
            (outline.size, outline.stride) = ([1, 3, 3], [1, 1 + number, 1]);
        };
        let takes_path = |_, kernels: &[String]| {
            kernels.len() == 3 && kernels[1].starts_with("correlate_channels")
        };
        for_path((Depthwise, None, 2), change, takes_path);
    }
}
