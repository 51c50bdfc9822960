//! Equal taps, through the kernels that sum boxes.

use super::{
    properties::assert_each_gives,
    reference::{Pixel, Spec, Taps},
};
use crate::{
    border::reference::{Embedded, random_border, source_of},
    support,
};
use fastrand::Rng;
use selvedge::{
    Border, Filter, FilterOutput, ImageLayout, Method, Stream, f16,
    internals::{FilterVariant, PackVariant, forcing},
};

fn check_typed<T: Pixel, U: Pixel + FilterOutput<T>>(
    stream: &Stream,
    rng: &mut Rng,
    size: [usize; 2],
    shape: [usize; 4],
) {
    let is_mean = rng.bool();
    let [column, row] = size.map(|len| {
        let weight = if is_mean { 1.0 } else { [-0.75, 0.4, 1.3][rng.usize(..3)] };
        vec![weight / len as f32; len]
    });
    let constant: Vec<f64> = (0..shape[3]).map(|_| T::random(rng, usize::MAX).into()).collect();
    let spec = Spec {
        taps: if size[0].max(size[1]) <= 255 && rng.u8(..4) == 0 {
            Taps::Matrix(vec![column[0] * row[0]; size[0] * size[1]])
        } else {
            Taps::Factors { row, column }
        },
        size,
        anchor: size.map(|len| rng.usize(..len)),
        flipped: rng.bool(),
        gain: if is_mean { 1.0 } else { 2.5 },
        delta: [0.0, 0.0, 17.25][rng.usize(..3)],
        border: random_border(rng, &constant),
        constant,
    };
    let input = Embedded::new(rng, shape, |rng| T::random(rng, 8 * size[0] * size[1] + 50));
    let ways = vec![("box", spec.filter(), Some(FilterVariant::Box))];
    assert_each_gives::<T, U>(stream, rng, ways, &spec, input, shape);
}

type Check = fn(&Stream, &mut Rng, [usize; 2], [usize; 4]);

const TYPE_PAIRS: [Check; 11] = for_type_pairs!(check_typed);

/// The sides lie on and around the lengths of the kernels' runs, and of their levels of totals.
#[test]
fn every_type_pair_and_channel_count() {
    let mut cases = 0..;
    support::for_seeds(4 * TYPE_PAIRS.len() as u64, |stream, rng| {
        let case = cases.next().unwrap();
        let channels = 1 + case / TYPE_PAIRS.len();
        let (size, [height, width]) = if rng.bool() {
            ([[1, 31, 32, 33, 64, 70][rng.usize(..6)], rng.usize(1..4)], [rng.usize(30..80), 40])
        } else {
            ([rng.usize(1..4), [14, 15, 16, 30, 44, 256][rng.usize(..6)]], [rng.usize(1..7), 600])
        };
        let shape = [rng.usize(1..3), height, (width + rng.usize(..30)) / channels, channels];
        TYPE_PAIRS[case % TYPE_PAIRS.len()](stream, rng, size, shape);
    });
}

/// Rows that take several warps or blocks, and windows that end anywhere in a vector.
#[test]
fn long_rows_of_bytes() {
    let checks: [Check; 3] =
        [check_typed::<u8, u8>, check_typed::<u8, i16>, check_typed::<u8, f32>];
    let mut cases = 0..;
    support::for_seeds(24, |stream, rng| {
        let case = cases.next().unwrap();
        let (channels, size) = (1 + case % 4, [rng.usize(1..4), rng.usize(1..300)]);
        let shape = [1, rng.usize(2..7), rng.usize(1000..5000) / channels, channels];
        checks[case % 3](stream, rng, size, shape);
    });
}

#[test]
fn images_smaller_than_the_box() {
    let mut checks = TYPE_PAIRS.iter().cycle();
    support::for_seeds(22, |stream, rng| {
        let size = [rng.usize(1..80), rng.usize(1..80)];
        let shape = [rng.usize(1..3), rng.usize(1..6), rng.usize(1..9), rng.usize(1..=4)];
        checks.next().unwrap()(stream, rng, size, shape);
    });
}

/// The sum of each window along one axis of a row-major array, whose elements along it lie `step` apart.
fn window_sums(
    values: &[i64],
    [len, step, taps]: [usize; 3],
    border: &Border,
    constant: i64,
) -> Vec<i64> {
    let extended = 0..(len + taps - 1) as i64;
    let sources: Vec<_> = extended.map(|at| source_of(border, at - taps as i64 / 2, len)).collect();
    let sum = |at: usize| {
        let along = at / step % len;
        let value = |source: &Option<usize>| {
            source.map_or(constant, |source| values[at - along * step + source * step])
        };
        sources[along..along + taps].iter().map(value).sum()
    };
    (0..values.len()).map(sum).collect()
}

fn assert_exact_means<T: Pixel + FilterOutput<T>>(
    stream: &Stream,
    rng: &mut Rng,
    size: [usize; 2],
    shape @ [height, width, channels]: [usize; 3],
    pixel: impl Fn(&mut Rng) -> T,
) {
    let pixels: Vec<T> = (0..height * width * channels).map(|_| pixel(rng)).collect();
    let constant: f64 = pixel(rng).into();
    let borders = [Border::Replicate, Border::Reflect, Border::Reflect101, Border::Wrap];
    let border = borders.get(rng.usize(..5)).cloned().unwrap_or(Border::constant(constant));
    let blur =
        Filter::box_blur(size).unwrap().border(border.clone()).layout(ImageLayout::Interleaved);
    let image = stream.upload(&pixels, shape).unwrap();

    let (sums, constant) =
        (Vec::from_iter(pixels.iter().map(|&pixel| pixel.into() as i64)), constant as i64);
    let sums = window_sums(&sums, [width, channels, size[1]], &border, constant);
    let sums =
        window_sums(&sums, [height, width * channels, size[0]], &border, constant * size[1] as i64);
    // A quotient of such small integers is a tie in `f64` only if it is one.
    let means =
        Vec::from_iter(sums.iter().map(|&sum| T::round(sum as f64 / (size[0] * size[1]) as f64)));
    for (forced, packing) in
        [(Some(FilterVariant::Box), None), (None, None), (None, Some(PackVariant::Packed))]
    {
        let got =
            forcing(forced, || forcing(packing, || blur.apply::<T, T>(stream, &image))).unwrap();
        let context =
            format!("{forced:?}, {packing:?}, {size:?} on {shape:?} of {}, {border:?}", T::TYPE);
        assert!(stream.download(&got).unwrap() == means, "{context}");
    }
}

/// Pixels of two neighbouring values put the means on and beside a tie, which `f32` cannot tell apart.
fn assert_exact_means_in_turn(cases: &[([usize; 2], [usize; 3])]) {
    let mut turns = 0..;
    support::for_seeds(3 * cases.len() as u64, |stream, rng| {
        let turn = turns.next().unwrap();
        let (size, shape) = cases[turn / 3];
        match (turn + turn / 3) % 3 {
            0 => assert_exact_means(stream, rng, size, shape, |rng| rng.u8(254..)),
            1 => assert_exact_means(stream, rng, size, shape, |rng| rng.u16(65534..)),
            _ => assert_exact_means(stream, rng, size, shape, |rng| rng.i16(..-32766)),
        }
    });
}

#[test]
fn means_of_integers_are_exact() {
    assert_exact_means_in_turn(&[
        ([5, 5], [20, 50, 1]),
        ([2, 3], [20, 50, 3]),
        ([6, 10], [20, 50, 1]),
        ([15, 17], [20, 50, 2]),
        ([30, 22], [20, 50, 3]),
        ([45, 47], [37, 30, 3]),
        ([201, 300], [40, 33, 2]),
        ([3, 101], [5, 2400, 1]),
        ([2, 33], [6, 400, 3]),
        ([4095, 4095], [2, 3, 1]),
    ]);
}

#[test]
fn a_huge_pixel_leaves_no_residue_and_does_not_overflow() {
    let (stream, side) = (support::stream(), 150);
    let mut pixels = vec![0.0; side * side];
    pixels[..2].fill(f32::MAX);
    let image = stream.upload(&pixels, [side; 2]).unwrap();
    let blur = Filter::box_blur([128, 128]).unwrap().border(Border::constant(0));
    let got = stream.download(&blur.apply::<f32, _>(&stream, &image).unwrap()).unwrap();
    for (at, got) in got.into_iter().enumerate() {
        let held = if at / side > 64 { 0 } else { 66usize.saturating_sub(at % side).min(2) };
        assert_eq!(got, f32::MAX / 16384.0 * held as f32, "at {at}");
    }
}

#[test]
fn large_equal_taps_count_as_a_box_however_they_are_given() {
    let stream = support::stream();
    let image = stream.zeros::<u16>([300, 400]).unwrap();
    let mut output = stream.zeros::<u16>([300, 400]).unwrap();
    let mut is_box = |filter: Filter| {
        let plan = stream.device().plan(|stream| filter.run(stream, &image, &mut output)).unwrap();
        plan.launches().iter().map(|launch| launch.name()).eq(["box_columns_u16", "box_rows_u16"])
    };
    assert!(is_box(Filter::box_blur([201, 201]).unwrap()));
    assert!(is_box(Filter::separable([1.0; 4095], [-0.3; 3]).unwrap()));
    assert!(is_box(Filter::new([[0.1; 101]; 101]).unwrap()));
    assert!(!is_box(Filter::box_blur([5, 5]).unwrap()));
    assert!(!is_box(Filter::box_blur([201, 201]).unwrap().method(Method::Separable)));
    assert!(!is_box(Filter::separable([1.0; 201], [1.0, 1.0, 1.5]).unwrap()));
    assert!(!is_box(Filter::separable([1e-30; 201], [1e-30; 201]).unwrap()));
}

mod stress {
    use super::*;

    /// Too wide for a block to take every channel, so tall as to take several strips, and so large
    /// that strips have their full height.
    #[test]
    fn the_largest_boxes_and_many_blocks() {
        let cases =
            [([2, 4095], [1, 2, 20, 3]), ([3, 2100], [1, 1, 30, 4]), ([4095, 2], [1, 35, 2, 1])];
        let mut turns = 0..;
        support::for_seeds(9, |stream, rng| {
            let turn = turns.next().unwrap();
            let (size, shape) = cases[turn / 3];
            TYPE_PAIRS[turn % 3](stream, rng, size, shape);
        });
        assert_exact_means_in_turn(&[([70, 20], [4100, 3, 1]), ([2, 40], [3, 3000, 3])]);
    }
}
