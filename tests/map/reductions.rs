use super::{Operand, perhaps_in_parts};
use crate::{
    support::{for_seeds, stream},
    tensor::layouts::random_shape,
};
use fastrand::Rng;
use ndarray::{ArrayD, Axis, Zip};
use selvedge::{Emulator, Generation, RunMap, Stream, bf16, f16};
use selvedge_test_kernels::closures::{blend, mix, moments, normalise, square, widen};

type Combine<T> = fn(T, T) -> T;

/// Some axes, from the last to the first.
fn random_axes(rng: &mut Rng, rank: usize) -> Vec<isize> {
    (0..rank as isize).rev().filter(|_| rng.bool()).collect()
}

fn fold<T: Copy>(mut values: ArrayD<T>, axes: &[isize], combine: fn(T, T) -> T) -> ArrayD<T> {
    for &axis in axes {
        values = values
            .map_axis(Axis(axis as usize), |lane| lane.iter().copied().reduce(combine).unwrap());
    }
    values
}

#[test]
fn bytes_reduce_over_any_axes_of_any_layouts() {
    for_seeds(240, |stream, rng| {
        let shape = random_shape(rng, 30_000);
        let mut a = Operand::new(stream, rng, &shape, |rng| rng.u8(..));
        let mut b = Operand::broadcasting(stream, rng, &shape, |rng| rng.u8(..));
        let (reduction, combine): (_, fn(u8, u8) -> u8) = match rng.u8(..4) {
            0 => (blend.min(), Ord::min),
            1 => (blend.max(), Ord::max),
            _ => (blend.sum(), u8::wrapping_add),
        };
        let terms = Zip::from(&a.values(&shape))
            .and(&b.values(&shape))
            .map_collect(|&a, &b| (0.75 * f64::from(a) + 0.25 * f64::from(b)) as u8);
        let axes = random_axes(rng, shape.len());
        let expected = fold(terms, &axes, combine);
        let mut out = Operand::new(stream, rng, expected.shape(), |rng| rng.u8(..));
        let len = expected.len().max(shape.iter().product::<usize>() / expected.len());
        perhaps_in_parts(rng, len, || {
            reduction.over(&axes).run(stream, (a.span(), b.span()), out.span())
        })
        .unwrap();
        out.assert_became(stream, &expected);
    });
}

#[test]
fn two_signed_outputs_reduce_together() {
    for_seeds(90, |stream, rng| {
        let shape = random_shape(rng, 30_000);
        let mut a = Operand::broadcasting(stream, rng, &shape, |rng| rng.i8(..));
        let mut b =
            Operand::broadcasting(stream, rng, &shape, |rng| bf16::from_f32(900.0 * rng.f32()));
        let mut c = Operand::broadcasting(stream, rng, &shape, |rng| rng.u32(..));
        let mut d = Operand::new(stream, rng, &shape, |rng| 5e4 * (rng.f64() - 0.5));
        let (reduction, long, short): (_, Combine<i64>, Combine<i16>) = match rng.u8(..3) {
            0 => (mix.min(), Ord::min, Ord::min),
            1 => (mix.max(), Ord::max, Ord::max),
            _ => (mix.sum(), i64::wrapping_add, i16::wrapping_add),
        };
        let axes = random_axes(rng, shape.len());
        let products =
            fold(a.values(&shape).mapv(i64::from) * c.values(&shape).mapv(i64::from), &axes, long);
        let sums = fold(
            (b.values(&shape).mapv(f64::from) + d.values(&shape)).mapv(|sum| sum as i16),
            &axes,
            short,
        );
        let mut first = Operand::new(stream, rng, products.shape(), |rng| rng.i64(..));
        let mut second = Operand::new(stream, rng, sums.shape(), |rng| rng.i16(..));
        let len = sums.len().max(shape.iter().product::<usize>() / sums.len());
        perhaps_in_parts(rng, len, || {
            let inputs = (a.span(), b.span(), c.span(), d.span());
            reduction.over(&axes).run(stream, inputs, (first.span(), second.span())).unwrap()
        });
        first.assert_became(stream, &products);
        second.assert_became(stream, &sums);
    });
}

#[test]
fn each_channel_of_an_image_is_summed_in_vectors() {
    for_seeds(8, |stream, rng| {
        let shape = [rng.usize(1..3), 16 * rng.usize(4..9), rng.usize(64..99), rng.usize(2..6)];
        let pixels = ArrayD::from_shape_simple_fn(&shape[..], || rng.u8(..));
        let image = stream.upload(pixels.as_slice().unwrap(), shape).unwrap();
        let totals = widen.sum().over([1, -2]).keep_axes(true);
        let result = totals.apply(stream, &image).unwrap();
        assert_eq!(result.shape(), [shape[0], 1, 1, shape[3]]);
        let expected = fold(pixels.mapv(u32::from), &[2, 1], |a, b| a + b);
        assert_eq!(stream.download(&result).unwrap(), expected.as_slice().unwrap());
        let plan = stream.device().plan(|stream| totals.apply(stream, &image)).unwrap();
        assert_eq!(plan.launches()[0].name(), "widen_reduce_vectors");
    });
}

#[test]
fn float_sums_are_accurate_and_have_the_same_bits_everywhere() {
    let mut rng = Rng::with_seed(5);
    let values = Vec::from_iter((0..600 * 500).map(|_| rng.f32()));
    let sums = |stream: &Stream, axes: &[isize]| {
        let matrix = stream.upload(&values, [600, 500]).unwrap();
        let (singles, doubles) = moments.sum().over(axes).apply(stream, &matrix).unwrap();
        (stream.download(&singles).unwrap(), stream.download(&doubles).unwrap())
    };
    let exact = ArrayD::from_shape_vec(&[600, 500][..], values.clone()).unwrap().mapv(f64::from);
    for axes in [&[1, 0][..], &[0], &[1]] {
        let first = sums(&stream(), axes);
        let (plain, squares) =
            (fold(exact.clone(), axes, |a, b| a + b), fold(&exact * &exact, axes, |a, b| a + b));
        assert!(
            first
                .0
                .iter()
                .zip(&plain)
                .all(|(&got, want)| (f64::from(got) / want - 1.0).abs() < 3e-7)
        );
        assert!(first.1.iter().zip(&squares).all(|(got, want)| (got / want - 1.0).abs() < 1e-14));
        for (seed, generation) in [(1, Generation::Ampere86), (2, Generation::Hopper)] {
            let other = Emulator::new().seed(seed).generation(generation).device();
            assert_eq!(sums(&other.stream().unwrap(), axes), first, "{axes:?}");
        }
    }
}

#[test]
fn short_floats_are_summed_in_f32() {
    let stream = stream();
    let (ones, zero) =
        (stream.upload(&[1u8; 50_000], [50_000]).unwrap(), stream.zeros([]).unwrap());
    let total = normalise.with((1.0, 0)).sum().apply(&stream, (&ones, &zero)).unwrap();
    assert_eq!(stream.download(&total).unwrap(), [f16::from_f32(50_000.0)]);
}

#[test]
fn extremes_keep_a_nan_and_order_the_zeros() {
    let stream = stream();
    let rows = [
        [0.0, -0.0, 0.0],
        [-0.0, -0.0, -0.0],
        [1.0, f32::NAN, -2.0],
        [-3.0, 2.0, f32::NEG_INFINITY],
    ];
    let matrix = stream.upload(rows.as_flattened(), [4, 3]).unwrap();
    for (reduction, singles, doubles) in [
        (moments.min(), "[-0.0, -0.0, NaN, -inf]", "[0.0, 0.0, NaN, 4.0]"),
        (moments.max(), "[0.0, -0.0, NaN, 2.0]", "[0.0, 0.0, NaN, inf]"),
        (moments.sum(), "[0.0, -0.0, NaN, -inf]", "[0.0, 0.0, NaN, inf]"),
    ] {
        let (first, second) = reduction.over([1]).apply(&stream, &matrix).unwrap();
        assert_eq!(format!("{:?}", stream.download(&first).unwrap()), singles);
        assert_eq!(format!("{:?}", stream.download(&second).unwrap()), doubles);
    }
}

#[test]
fn an_empty_sum_is_zero_and_an_empty_extreme_is_refused() {
    let stream = stream();
    let (empty, mut out) =
        (stream.zeros::<f32>([2, 0]).unwrap(), stream.upload(&[7.0; 2], [2]).unwrap());
    let message = square.max().over([1]).run(&stream, &empty, &mut out).unwrap_err().to_string();
    assert!(message.contains("not empty along a reduced axis"), "{message}");
    assert_eq!(stream.download(&out).unwrap(), [7.0; 2]);
    square.sum().over([1]).run(&stream, &empty, &mut out).unwrap();
    assert_eq!(stream.download(&out).unwrap(), [0.0; 2]);
    assert_eq!(square.max().over([0]).apply(&stream, &empty).unwrap().shape(), [0]);
}

#[test]
fn huge_reductions_are_planned_within_the_limits_of_a_launch() {
    let device = Emulator::new().run_nothing().device();
    for shape in [[1, 5 << 30], [5 << 30, 1], [3, 1 << 31], [1 << 31, 3], [70_000, 70_000]] {
        let matrix = device.stream().unwrap().zeros::<u8>(shape).unwrap();
        for axes in [&[0, 1][..], &[0], &[1]] {
            let plan = device.plan(|stream| widen.sum().over(axes).apply(stream, &matrix)).unwrap();
            assert!((1..=12).contains(&plan.launches().len()), "{shape:?} {axes:?}: {plan:?}");
        }
    }
}
