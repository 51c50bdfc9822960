//! Large derivatives, whose taps cancel.

use super::{
    properties::assert_each_gives,
    reference::{Pixel, Spec, Taps},
};
use crate::{
    border::reference::{Embedded, random_border},
    support,
};
use fastrand::Rng;
use selvedge::{Border, Filter, FilterOutput, ImageLayout, Method, Stream, f16};

fn filtered<T: Pixel, U: FilterOutput<T>>(
    stream: &Stream,
    filter: &Filter,
    pixels: &[T],
    shape: &[usize],
) -> Vec<U> {
    let image = stream.upload(pixels, shape).unwrap();
    let mut output = stream.zeros(shape).unwrap();
    stream.fill(bytemuck::pod_read_unaligned(&[0x5a; 4][..size_of::<U>()]), &mut output).unwrap();
    filter.run(stream, &image, &mut output).unwrap();
    stream.download(&output).unwrap()
}

#[test]
fn a_flat_image_gives_zero_at_every_size() {
    let stream = support::stream();
    for size in (3..=31).step_by(2) {
        let sobels =
            [[1, 0], [0, 1], [2, 0], [1, size - 1]].map(|order| Filter::sobel(order, size));
        for filter in sobels.into_iter().chain([Filter::laplacian(size)]).map(Result::unwrap) {
            for method in [Method::Auto, Method::Direct] {
                let (filter, context) =
                    (filter.clone().method(method), format!("{size}, {method:?}"));
                let grey: Vec<u8> =
                    filtered(&stream, &filter.clone().delta(128.0), &[201u8; 6], &[2, 3]);
                assert_eq!(grey, [128; 6], "{context}");
                let floats: Vec<f32> = filtered(&stream, &filter, &[50001u16; 6], &[2, 3]);
                assert_eq!(floats, [0.0; 6], "{context}");
                let image = stream.upload(&[30001u16; 6], [2, 3]).unwrap();
                let wide = filter.apply_as::<f64, _>(&stream, &image).unwrap();
                assert_eq!(stream.download(&wide).unwrap(), [0.0; 6], "{context}");
            }
        }
    }
}

#[test]
fn a_laplacian_is_still_a_matrix() {
    let laplacian = Filter::laplacian(15).unwrap();
    assert_eq!((laplacian.size(), laplacian.factors()), ([15, 15], None));
    let stream = support::stream();
    let image = stream.zeros::<u8>([2, 2]).unwrap();
    let error = laplacian.method(Method::Separable).apply::<u8, _>(&stream, &image).unwrap_err();
    assert!(error.to_string().contains("not separable"), "{error}");
}

/// Sobel's taps along one axis, by the binomial theorem.
fn line(order: usize, len: usize) -> Vec<f64> {
    let choose = |n: usize, k: usize| match k <= n {
        true => (0..k).fold(1.0, |ways, i| ways * (n - i) as f64 / (i + 1) as f64),
        false => 0.0,
    };
    let sign = |k: usize| if (order + k).is_multiple_of(2) { 1.0 } else { -1.0 };
    let tap =
        |at| (0..=at).map(|k| sign(k) * choose(order, k) * choose(len - 1 - order, at - k)).sum();
    (0..len).map(tap).collect()
}

/// A Laplacian or a Sobel with random options, and its definition.
fn random_derivative(
    rng: &mut Rng,
    size: usize,
    border: Border,
    constant: Vec<f64>,
) -> (Filter, Spec) {
    let order = [rng.usize(..5), rng.usize(1..5)];
    let (filter, terms) = match rng.bool() {
        true => (Filter::laplacian(size), vec![[2, 0], [0, 2]]),
        false => (Filter::sobel(order, size), vec![order]),
    };
    let terms: Vec<_> = terms.iter().map(|order| order.map(|order| line(order, size))).collect();
    let tap =
        |at: usize| terms.iter().map(|[y, x]| y[at / size] * x[at % size]).sum::<f64>() as f32;
    let spec = Spec {
        taps: Taps::Matrix((0..size * size).map(tap).collect()),
        size: [size; 2],
        anchor: [(); 2].map(|()| if rng.bool() { size / 2 } else { rng.usize(..size) }),
        flipped: rng.bool(),
        // So that the results fit the pixels' type.
        gain: 0.25f32.powi(size as i32 - 3),
        delta: 100.0,
        border,
        constant,
    };
    let method = if rng.u8(..4) == 0 { Method::Direct } else { Method::Auto };
    let filter = filter.unwrap().anchor(spec.anchor).flipped(spec.flipped).method(method);
    let filter = filter.gain(spec.gain).delta(spec.delta).border(spec.border.clone());
    (filter.layout(ImageLayout::Interleaved), spec)
}

fn check<T: Pixel, U: Pixel + FilterOutput<T>>(stream: &Stream, rng: &mut Rng, size: usize) {
    let channels = rng.usize(1..=4);
    // Some are wide enough for the margin to need a block of its own.
    let shapes = [
        [2, 3, rng.usize(120..135) / channels],
        [1, rng.usize(28..40), 3],
        [1, size + 2, size + 1],
    ];
    let [batch, height, width] = shapes[rng.usize(..if size < 17 { 3 } else { 2 })];
    let shape = [batch, height, width, channels];
    let input = Embedded::new(rng, shape, |rng| T::random(rng, usize::MAX));
    let constant: Vec<f64> = (0..channels).map(|_| T::random(rng, usize::MAX).into()).collect();
    let border = random_border(rng, &constant);
    let (filter, spec) = random_derivative(rng, size, border, constant);
    assert_each_gives::<T, U>(stream, rng, vec![("derivative", filter, None)], &spec, input, shape);
}

#[test]
fn every_option_gives_the_whole_matrixs_result() {
    type Check = fn(&Stream, &mut Rng, usize);
    let checks: [Check; 6] = [
        check::<u8, u8>,
        check::<u8, f32>,
        check::<u16, u16>,
        check::<i16, i16>,
        check::<f16, f16>,
        check::<f32, f32>,
    ];
    let mut checks = checks.into_iter().cycle();
    support::for_seeds(48, |stream, rng| {
        let size = [7, 11, 13, 15, 19, 31][rng.usize(..6)];
        checks.next().unwrap()(stream, rng, size);
    });
}

#[test]
fn in_f64_the_parts_give_the_whole_matrixs_result() {
    const SHAPE: [usize; 4] = [2, 7, 6, 2];
    support::for_seeds(12, |stream, rng| {
        let pixels = Vec::from_iter((0..SHAPE.iter().product()).map(|_| rng.u16(..4)));
        let (size, constant) = ([25, 31][rng.usize(..2)], vec![1.0, 3.0]);
        let border = random_border(rng, &constant);
        let (filter, spec) = random_derivative(rng, size, border, constant);
        let (image, stride) = (stream.upload(&pixels, SHAPE).unwrap(), [rng.usize(1..4), 2]);
        let got = filter.stride(stride).apply_as::<f64, _>(stream, &image).unwrap();
        let all = ndarray::indices(SHAPE).into_iter().zip(spec.apply(&pixels, SHAPE));
        let kept = all.filter(|((_, y, x, _), _)| y % stride[0] == 0 && x % stride[1] == 0);
        for (got, (_, expected)) in stream.download(&got).unwrap().into_iter().zip(kept) {
            assert!(
                expected.map_or(got == 0.0, |sum| sum.allows(got as f32)),
                "{got} for {expected:?}"
            );
        }
    });
}

/// The taps sum to zero, so the error should follow the detail in an image and not its brightness.
#[test]
fn faint_detail_on_a_bright_image_is_not_lost() {
    const SHAPE: [usize; 4] = [1, 9, 10, 1];
    support::for_seeds(12, |stream, rng| {
        let detail: Vec<u16> = (0..90).map(|_| rng.u16(..4)).collect();
        let pixels: Vec<u16> = detail.iter().map(|detail| 50001 + detail).collect();
        let size = [11, 13, 15][rng.usize(..3)];
        let (filter, spec) = random_derivative(rng, size, Border::Reflect101, vec![0.0]);
        let got: Vec<f32> = filtered(stream, &filter, &pixels, &SHAPE);
        for (got, expected) in got.into_iter().zip(spec.apply(&detail, SHAPE)) {
            assert!(expected.unwrap().allows(got), "{got} for {expected:?}");
        }
    });
}
