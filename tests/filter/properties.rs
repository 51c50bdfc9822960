//! Every kernel against the reference. Float images hold a few NaNs and infinities, which must reach
//! exactly the pixels whose windows hold them.

use super::reference::{Exact, Pixel, Spec, Taps};
use crate::{
    border::reference::{Embedded, random_border},
    support,
    tensor::layouts::Window,
};
use fastrand::Rng;
use selvedge::{
    Filter, FilterOutput, Method, Stream, f16,
    internals::{FilterVariant, PackVariant, forcing},
};

const TYPE_PAIRS: usize = 11;

pub fn random_spec<T: Pixel>(rng: &mut Rng, size: [usize; 2], channels: usize) -> Spec {
    // Never zero, since a NaN under a zero tap is unspecified. Their sum is near 1.
    let draw = |count: usize, rng: &mut Rng| -> Vec<f32> {
        let tap =
            |_| (0.5 + 3.0 * rng.f32()) / count as f32 * if rng.u8(..4) == 0 { -1.0 } else { 1.0 };
        (0..count).map(tap).collect()
    };
    let taps = if size[0].max(size[1]) > 255 || rng.u8(..4) > 0 {
        Taps::Factors { row: draw(size[1], rng), column: draw(size[0], rng) }
    } else {
        Taps::Matrix(draw(size[0] * size[1], rng))
    };
    let constant: Vec<f64> = (0..channels).map(|_| T::random(rng, usize::MAX).into()).collect();
    Spec {
        taps,
        size,
        anchor: if rng.bool() { size.map(|len| len / 2) } else { size.map(|len| rng.usize(..len)) },
        flipped: rng.u8(..4) == 0,
        gain: [1.0, 1.0, 1.0, 0.3, 2.5][rng.usize(..5)],
        delta: [0.0, 0.0, 17.25, -40.5][rng.usize(..4)],
        border: random_border(rng, &constant),
        constant,
    }
}

/// A name, a filter, and what is forced on it.
type Way = (&'static str, Filter, Option<FilterVariant>);

fn variants(spec: &Spec) -> Vec<Way> {
    let (filter, plain) = (spec.filter(), Some(FilterVariant::MultiplyAdds));
    let mut variants = Vec::new();
    if spec.size.contains(&1) || spec.size.iter().all(|&len| len <= 255) {
        variants.push(("direct", filter.clone().method(Method::Direct), plain));
    }
    if filter.factors().is_some() {
        variants.push(("separable", filter.clone().method(Method::Separable), plain));
        variants.push(("two passes", filter.clone(), Some(FilterVariant::TwoPasses)));
    }
    variants.push(("the planner's choice", filter, None));
    variants
}

/// Checks the defined results, and returns them in place of what was expected.
#[track_caller]
fn accept<U: Pixel>(got: Vec<U>, expected: &[Option<Exact>], context: &str) -> Vec<Option<U>> {
    let judge = |(at, (got, expected)): (usize, (U, &Option<Exact>))| {
        assert!(expected.as_ref()?.allows(got), "{got:?} for {expected:?} at {at}: {context}");
        Some(got)
    };
    got.into_iter().zip(expected).enumerate().map(judge).collect()
}

#[track_caller]
fn assert_same_bits<U: Pixel>(got: &[U], expected: &ndarray::ArrayD<U>, context: &str) {
    let [got, expected] = [got, expected.as_slice().unwrap()].map(bytemuck::cast_slice::<U, u8>);
    assert!(got == expected, "an element outside the valid region changed: {context}");
}

fn check_typed<T: Pixel, U: Pixel + FilterOutput<T>>(
    stream: &Stream,
    rng: &mut Rng,
    size: [usize; 2],
    shape: [usize; 4],
) {
    let spec = random_spec::<T>(rng, size, shape[3]);
    let input = Embedded::new(rng, shape, |rng| T::random(rng, 8 * size[0] * size[1] + 50));
    assert_each_gives::<T, U>(stream, rng, variants(&spec), &spec, input, shape);
}

/// Each named filter must give what `spec` does, and change nothing else around its output.
pub fn assert_each_gives<T: Pixel, U: Pixel + FilterOutput<T>>(
    stream: &Stream,
    rng: &mut Rng,
    filters: Vec<Way>,
    spec: &Spec,
    mut input: Embedded<T>,
    shape: [usize; 4],
) {
    let (expected, size) = (spec.apply(&input.elements(), shape), spec.size);
    let mut from = input.upload(stream);
    for (name, filter, variant) in filters {
        let context =
            format!("{name}, {} to {}, {size:?} on {shape:?}, {:?}", T::TYPE, U::TYPE, spec.border);
        let mut output = Embedded::new(rng, shape, |rng| U::random(rng, usize::MAX));
        let mut to = output.upload(stream);
        forcing(variant, || filter.run(stream, input.span(&mut from), output.span(&mut to)))
            .unwrap();
        let got = stream.download(output.span(&mut to)).unwrap();
        output.replace(accept(got, &expected, &context));
        assert_same_bits(&stream.download(&to).unwrap(), &output.buffer, &context);
    }
}

fn check(stream: &Stream, rng: &mut Rng, type_pair: usize, size: [usize; 2], shape: [usize; 4]) {
    type Check = fn(&Stream, &mut Rng, [usize; 2], [usize; 4]);
    let checks: [Check; TYPE_PAIRS] = for_type_pairs!(check_typed);
    forcing(PackVariant::Tiled, || checks[type_pair % TYPE_PAIRS](stream, rng, size, shape));
}

#[test]
fn every_type_pair_and_channel_count_across_several_blocks() {
    let mut cases = 0..;
    support::for_seeds(4 * TYPE_PAIRS as u64, |stream, rng| {
        let case = cases.next().unwrap();
        let channels = 1 + case / TYPE_PAIRS;
        let size = [rng.usize(1..8), rng.usize(1..8)];
        let shape = [rng.usize(1..3), rng.usize(33..70), rng.usize(135..200) / channels, channels];
        check(stream, rng, case, size, shape);
    });
}

#[test]
fn every_length_up_to_34_along_each_axis() {
    let mut cases = 0..;
    support::for_seeds(2 * 34, |stream, rng| {
        let case = cases.next().unwrap();
        let mut size = [rng.usize(1..4); 2];
        size[case % 2] = 1 + case / 2;
        let channels = rng.usize(1..=4);
        let shape = [1, rng.usize(20..45), rng.usize(20..160) / channels, channels];
        check(stream, rng, case, size, shape);
    });
}

/// Blocks that are clear of every edge have ways of their own to load and store.
#[test]
fn unrolled_heights_with_blocks_clear_of_every_edge() {
    let grey = [3, 5, 7, 9].into_iter().flat_map(|height| [(0, height), (1, height)]);
    let mut cases = grey.chain((2..TYPE_PAIRS).map(|type_pair| (type_pair, 3))).cycle();
    support::for_seeds(34, |stream, rng| {
        let ((type_pair, height), channels) = (cases.next().unwrap(), rng.usize(1..=4));
        let size = [height, rng.usize(1..=5)];
        check(stream, rng, type_pair, size, [1, 75, 310 / channels, channels]);
    });
}

#[test]
fn images_smaller_than_the_taps() {
    support::for_seeds(80, |stream, rng| {
        let size = [rng.usize(1..20), rng.usize(1..20)];
        let shape = [rng.usize(1..3), rng.usize(1..5), rng.usize(1..12), rng.usize(1..=4)];
        let type_pair = rng.usize(..TYPE_PAIRS);
        check(stream, rng, type_pair, size, shape);
    });
}

#[test]
fn taps_of_several_tiles() {
    let sizes = [[81, 40], [82, 3], [33, 35], [2, 300], [140, 2], [81, 130]];
    let mut sizes = sizes.into_iter().cycle().enumerate();
    support::for_seeds(12, |stream, rng| {
        let (case, size) = sizes.next().unwrap();
        let (height, width) = if size[0] * size[1] < 1000 { (36, 45) } else { (3, 7) };
        check(stream, rng, case / 3, size, [1, height, width, 4 - case % 4]);
    });
}

#[test]
fn views_with_any_strides() {
    support::for_seeds(30, |stream, rng| {
        let shape = [rng.usize(1..4), rng.usize(1..9), rng.usize(1..12), rng.usize(1..=4)];
        let size = [rng.usize(1..5), rng.usize(1..5)];
        let spec = random_spec::<u8>(rng, size, shape[3]);
        let [source, target] = [(); 2].map(|()| Window::random(&shape, rng));
        let (mut from, mut input) = source.parents(stream, || rng.u8(..));
        let images: Vec<u8> = source.of_array(&mut input).iter().copied().collect();
        for (name, filter, variant) in variants(&spec) {
            let (mut to, mut output) = target.parents(stream, || rng.i16(..));
            forcing(variant, || {
                filter.run(stream, source.of_tensor(&mut from), target.of_tensor(&mut to))
            })
            .unwrap();
            let got = stream.download(target.of_tensor(&mut to)).unwrap();
            let results = accept(got, &spec.apply(&images, shape), name);
            target
                .of_array(&mut output)
                .iter_mut()
                .zip(results)
                .for_each(|(old, new)| *old = new.unwrap_or(*old));
            assert_same_bits(&stream.download(&to).unwrap(), &output, name);
        }
    });
}

mod stress {
    use super::*;

    #[test]
    fn long_taps_with_blocks_clear_of_every_edge() {
        let cases =
            [([1, 150], [1, 33, 450, 1]), ([1, 40], [1, 33, 150, 3]), ([40, 1], [1, 140, 300, 1])];
        let mut cases = cases.into_iter().cycle().enumerate();
        support::for_seeds(6, |stream, rng| {
            let (case, (size, shape)) = cases.next().unwrap();
            check(stream, rng, case % 2, size, shape);
        });
    }

    /// Rows of one `f32` channel load in vectors if they are aligned alike, wherever the taps start.
    #[test]
    fn aligned_rows_at_every_anchor() {
        let mut sizes = [[2, 1], [1, 2], [3, 6], [2, 31], [1, 127], [1, 290]].into_iter().cycle();
        support::for_seeds(24, |stream, rng| {
            let size = sizes.next().unwrap();
            let shape = [1, 34, (260_usize + size[1]).next_multiple_of(4), 1];
            let spec = Spec {
                anchor: [0, rng.usize(..size[1])],
                flipped: false,
                ..random_spec::<f32>(rng, size, 1)
            };
            let pixels = Vec::from_iter((0..shape[1] * shape[2]).map(|_| f32::random(rng, 2000)));
            let image = stream.upload(&pixels, shape).unwrap();
            let got = forcing(PackVariant::Tiled, || spec.filter().apply::<f32, _>(stream, &image));
            accept(
                stream.download(&got.unwrap()).unwrap(),
                &spec.apply(&pixels, shape),
                &format!("{size:?}"),
            );
        });
    }

    /// Each launch but the first adds the sums of the one before, in the output or in scratch.
    #[test]
    fn lines_of_several_launches() {
        let cases =
            [([900, 2], [2, 135, 3, 2]), ([1, 1800], [2, 3, 50, 3]), ([865, 1], [1, 9, 40, 1])];
        let mut cases = cases.into_iter().cycle().enumerate();
        support::for_seeds(6, |stream, rng| {
            let (case, (size, shape)) = cases.next().unwrap();
            check(stream, rng, case % 2, size, shape);
        });
    }

    #[test]
    fn the_tallest_unrolled_matrices() {
        let mut heights = [11, 13, 15].into_iter();
        support::for_seeds(3, |stream, rng| {
            let size = [heights.next().unwrap(), rng.usize(12..=15)];
            check(stream, rng, 1, size, [1, 35, 45, 3]);
        });
    }

    #[test]
    fn the_largest_taps() {
        let mut sizes = [[255, 255], [1, 4095], [4095, 1], [300, 260]].into_iter().enumerate();
        support::for_seeds(4, |stream, rng| {
            let (case, size) = sizes.next().unwrap();
            check(stream, rng, case, size, [1, 2, 3, 1 + case]);
        });
    }
}

/// Where the strides allow it, such a batch is run as one tall image.
#[test]
fn one_row_of_taps_on_batches_of_low_images() {
    support::for_seeds(3 * TYPE_PAIRS as u64, |stream, rng| {
        let shape = [rng.usize(2..14), rng.usize(1..4), rng.usize(1..150), rng.usize(1..=3)];
        let (type_pair, width) = (rng.usize(..TYPE_PAIRS), rng.choice([1, 4, 9, 100]).unwrap());
        check(stream, rng, type_pair, [1, width], shape);
    });
}
