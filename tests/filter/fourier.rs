//! The Fourier method, against sums in `f64` and the bound that the manual states.

use super::reference::{Pixel, Spec, Taps};
use crate::{
    border::reference::{Embedded, random_border, source_of},
    support,
};
use fastrand::Rng;
use selvedge::{
    Border, Convolution, Emulator, Filter, FilterOutput, ImageLayout, Method, Stream, Tensor, f16,
    internals::{FourierVariant, forcing},
};

/// Of the largest pixel nearby, times the sum of the taps' magnitudes.
const BOUND: f64 = 1.0 / (1 << 18) as f64;
const SCRATCH_BYTES: usize = 256 << 20;

/// Both ends and a few more are not zero, so that the reference is quick at any size. They have either
/// sign, and some are far smaller than others.
fn sparse_taps(rng: &mut Rng, count: usize, more: usize) -> Vec<f32> {
    let mut taps = vec![0.0; count];
    for at in Vec::from_iter((0..more).map(|_| rng.usize(..count))) {
        taps[at] = (rng.f32() - 0.5) * [1.0, 0.1, 1e-9][rng.usize(..3)];
    }
    (taps[0], taps[count - 1]) = (0.2 + rng.f32() / 4.0, 0.2 + rng.f32() / 4.0);
    taps
}

fn random_spec<T: Pixel>(
    rng: &mut Rng,
    size: [usize; 2],
    is_matrix: bool,
    channels: usize,
) -> Spec {
    let constant: Vec<f64> = (0..channels).map(|_| T::random(rng, usize::MAX).into()).collect();
    Spec {
        taps: match is_matrix {
            true => Taps::Matrix(sparse_taps(rng, size[0] * size[1], 6)),
            false => Taps::Factors {
                row: sparse_taps(rng, size[1], 1),
                column: sparse_taps(rng, size[0], 1),
            },
        },
        size,
        anchor: size.map(|len| rng.usize(..len)),
        flipped: rng.bool(),
        gain: [1.0, 0.3, -2.5][rng.usize(..3)],
        delta: [0.0, 17.25, -40.5][rng.usize(..3)],
        border: random_border(rng, &constant),
        constant,
    }
}

/// The place and the value of each tap that is not zero.
fn terms(spec: &Spec) -> Vec<([usize; 2], f64)> {
    let nonzero = |taps: &[f32]| {
        Vec::from_iter(
            taps.iter().map(|&tap| f64::from(tap)).enumerate().filter(|&(_, tap)| tap != 0.0),
        )
    };
    match &spec.taps {
        Taps::Matrix(taps) => nonzero(taps)
            .iter()
            .map(|&(at, tap)| ([at / spec.size[1], at % spec.size[1]], tap))
            .collect(),
        Taps::Factors { row, column } => {
            let row = nonzero(row);
            let scaled = |&(y, a): &(usize, f64)| row.iter().map(move |&(x, b)| ([y, x], a * b));
            nonzero(column).iter().flat_map(scaled).collect()
        }
    }
}

/// For a batch of interleaved images; `None` where the border leaves them undefined.
fn sums(spec: &Spec, images: &[f64], shape: [usize; 4]) -> Vec<Option<f64>> {
    let [_, height, width, channels] = shape;
    let mut sums = vec![Some(0.0); images.len()];
    for (place, tap) in terms(spec) {
        let [rows, columns] = [(0, height), (1, width)].map(|(axis, len)| {
            let offset =
                (place[axis] as i64 - spec.anchor[axis] as i64) * if spec.flipped { -1 } else { 1 };
            Vec::from_iter((0..len as i64).map(|at| source_of(&spec.border, at + offset, len)))
        });
        let is_undefined = spec.border == Border::Undefined;
        for (at, sum) in sums.iter_mut().enumerate() {
            let (row, channel) = (at / channels / width, at % channels);
            let pixel = match (rows[row % height], columns[at / channels % width]) {
                (Some(y), Some(x)) => {
                    Some(images[((row / height * height + y) * width + x) * channels + channel])
                }
                _ if is_undefined => None,
                _ => Some(spec.constant[channel]),
            };
            *sum = sum.zip(pixel).map(|(sum, pixel)| sum + tap * pixel);
        }
    }
    sums
}

#[derive(Clone, Copy, Debug)]
struct Case {
    size: [usize; 2],
    is_matrix: bool,
    shape: [usize; 4],
    variant: Option<FourierVariant>,
}

/// The filter must give what `spec` does, and change nothing else around its output.
fn assert_gives<T: Pixel, U: Pixel + FilterOutput<T>>(
    stream: &Stream,
    rng: &mut Rng,
    spec: &Spec,
    mut input: Embedded<T>,
    case: Case,
) {
    let mut output = Embedded::new(rng, case.shape, |rng| U::random(rng, usize::MAX));
    let (mut from, mut to) = (input.upload(stream), output.upload(stream));
    let filter = spec.filter().method(Method::Fourier);
    forcing(case.variant, || filter.run(stream, input.span(&mut from), output.span(&mut to)))
        .unwrap();

    let images = Vec::from_iter(input.elements().into_iter().map(Into::into));
    let constant = spec.constant.iter().filter(|_| source_of(&spec.border, -1, 1).is_none());
    let largest = images.iter().chain(constant).fold(0.0, |most: f64, pixel| most.max(pixel.abs()));
    let weight: f64 = terms(spec).iter().map(|(_, tap)| tap.abs()).sum();
    let [gain, delta] = [spec.gain, spec.delta].map(f64::from);
    let error = BOUND * largest * weight * gain.abs();
    let got = stream.download(output.span(&mut to)).unwrap();
    let judge = |(at, (got, sum)): (usize, (U, Option<f64>))| {
        let wanted = sum? * gain + delta;
        let allowed = U::round(wanted - error)..=U::round(wanted + error);
        assert!(
            allowed.contains(&got),
            "{got:?} for {wanted} at {at}: {case:?}, {:?}",
            spec.border
        );
        Some(got)
    };
    output.replace(got.into_iter().zip(sums(spec, &images, case.shape)).enumerate().map(judge));
    assert!(
        stream.download(&to).unwrap() == output.buffer.as_slice().unwrap(),
        "{case:?} wrote too much"
    );
}

fn check_typed<T: Pixel, U: Pixel + FilterOutput<T>>(stream: &Stream, rng: &mut Rng, case: Case) {
    let spec = random_spec::<T>(rng, case.size, case.is_matrix, case.shape[3]);
    let input = Embedded::new(rng, case.shape, |rng| T::random(rng, usize::MAX));
    assert_gives::<T, U>(stream, rng, &spec, input, case);
}

const CHECKS: [fn(&Stream, &mut Rng, Case); 11] = for_type_pairs!(check_typed);

/// Small tiles and little scratch, so that a small batch takes several of each.
#[test]
fn every_type_pair_and_channel_count_across_tiles_and_chunks() {
    let mut numbers = 0..;
    support::for_seeds(44, |stream, rng| {
        let number = numbers.next().unwrap();
        let (channels, mut size) = (1 + number / 11, [rng.usize(20..50), rng.usize(20..50)]);
        if rng.u8(..4) == 0 {
            size[rng.usize(..2)] = 1;
        }
        let tile = [[64, 128], [128, 64]][rng.usize(..2)];
        let variant = FourierVariant {
            size: tile,
            columns_first: rng.bool(),
            scratch_bytes: rng.usize(..6) << 16,
        };
        let shape =
            [1 + usize::from(channels < 3), rng.usize(40..100), rng.usize(40..100), channels];
        let case = Case { size, is_matrix: rng.bool(), shape, variant: Some(variant) };
        CHECKS[number % 11](stream, rng, case);
    });
}

#[test]
fn every_length_of_transform_along_each_axis() {
    let mut cases =
        (5..=13).flat_map(|bits| [(1, 1), (0, 1), (1, 3), (0, 3)].map(|case| (1 << bits, case)));
    support::for_seeds(36, |stream, rng| {
        let (len, (axis, across)) = cases.next().unwrap();
        let (mut size, mut tile, mut shape) = ([across; 2], [8192 / len; 2], [1, 3, 3, 1]);
        (size[axis], tile[axis], shape[1 + axis]) =
            (rng.usize(len / 8..len / 2), len, len + len / 3);
        if across > 1 {
            tile[1 - axis] = tile[1 - axis].max(32);
        }
        let variant = FourierVariant {
            size: tile.map(|len| len as u32),
            columns_first: rng.bool(),
            scratch_bytes: SCRATCH_BYTES,
        };
        let is_matrix = size[axis] <= 255 && len <= 1024;
        check_typed::<f32, f32>(
            stream,
            rng,
            Case { size, is_matrix, shape, variant: Some(variant) },
        );
    });
}

#[test]
fn images_smaller_than_the_taps() {
    support::for_seeds(33, |stream, rng| {
        let size = [rng.usize(1..40), rng.usize(1..40)];
        let shape = [rng.usize(1..3), rng.usize(1..5), rng.usize(1..12), rng.usize(1..=2)];
        let case = Case { size, is_matrix: rng.bool(), shape, variant: None };
        CHECKS[rng.usize(..11)](stream, rng, case);
    });
}

/// Their energy is in few frequencies, so roundings do not average out.
#[test]
fn the_bound_holds_on_flat_striped_and_spiked_images() {
    let patterns: [fn(usize, usize) -> f32; 4] = [
        |_, _| 60001.0,
        |y, x| if (y + x) % 2 == 0 { 1.9e20 } else { -1.9e20 },
        |y, x| (0.37 * x as f32 + 1.1 * y as f32).sin() * 1e-20,
        |y, x| if (y, x) == (70, 41) { 1e9 } else { 0.1 },
    ];
    let mut cases = patterns.into_iter().flat_map(|pattern| [(pattern, true), (pattern, false)]);
    support::for_seeds(8, |stream, rng| {
        let (pattern, is_matrix) = cases.next().unwrap();
        let case = Case { size: [61, 90], is_matrix, shape: [1, 150, 160, 1], variant: None };
        let spec = Spec {
            border: Border::Reflect101,
            delta: 0.0,
            ..random_spec::<f32>(rng, case.size, is_matrix, 1)
        };
        let mut input = Embedded::new(rng, case.shape, |_| f32::NAN);
        input.replace((0..150 * 160).map(|at| Some(pattern(at / 160, at % 160))));
        assert_gives::<f32, f32>(stream, rng, &spec, input, case);
    });
}

#[test]
fn a_flat_image_stays_flat() {
    let stream = support::stream();
    let image = stream.upload(&[65001u16; 20 * 30], [20, 30]).unwrap();
    let matrix = Filter::from_slice(&vec![1.0 / 65025.0; 65025], [255, 255]);
    for filter in [matrix, Filter::box_blur([1001, 1001]), Filter::gaussian([4095, 1], [700.0; 2])]
    {
        let blurred: Tensor<u16> =
            filter.unwrap().method(Method::Fourier).apply(&stream, &image).unwrap();
        assert_eq!(stream.download(&blurred).unwrap(), [65001; 20 * 30]);
    }
}

#[test]
fn a_nan_or_an_infinity_spoils_its_window_and_nothing_far_away() {
    let (stream, shape @ [_, height, width, _]) = (support::stream(), [2, 4, 1500, 2]);
    let filters = [
        Filter::new([[0.5; 5]; 3]),
        Filter::separable([0.5; 3], [1.0; 5]),
        Filter::new([[1.5; 5]]),
    ];
    for (filter, bad) in filters.into_iter().zip([f32::NAN, f32::INFINITY, f32::NAN]) {
        let mut pixels = vec![2.0; shape.iter().product()];
        pixels[(width + 100) * 2] = bad;
        let filter = filter.unwrap().layout(ImageLayout::Interleaved).method(Method::Fourier);
        let output: Tensor<f32> =
            filter.apply(&stream, &stream.upload(&pixels, shape).unwrap()).unwrap();
        for (at, got) in stream.download(&output).unwrap().into_iter().enumerate() {
            let (row, x, channel) = (at / 2 / width, at / 2 % width, at % 2);
            if row >= height || channel == 1 || x > 100 + 1024 {
                assert!((got - 15.0).abs() < 1e-4, "{got} at {at}");
            } else if row.abs_diff(1) <= filter.size()[0] / 2 && x.abs_diff(100) <= 2 {
                assert!(!got.is_finite(), "{got} at {at}");
            }
        }
    }
}

#[test]
fn a_graph_gives_the_bits_of_a_plain_run() {
    let (stream, mut rng) = (support::stream(), Rng::with_seed(1));
    let taps = Vec::from_iter((0..33 * 20).map(|_| rng.f32() - 0.5));
    let filter = Filter::from_slice(&taps, [33, 20]).unwrap().method(Method::Fourier);
    let [mut input, mut output] = [(); 2].map(|()| stream.zeros::<f32>([50, 70]).unwrap());
    let (graph, ()) =
        stream.device().capture(|stream| filter.run(stream, &input, &mut output)).unwrap();
    for _ in 0..2 {
        stream.upload_into(&Vec::from_iter((0..50 * 70).map(|_| rng.f32())), &mut input).unwrap();
        graph.replay(&stream, &mut output).unwrap();
        let [plain, direct] = [Method::Fourier, Method::Direct].map(|method| {
            stream
                .download(&filter.clone().method(method).apply::<f32, _>(&stream, &input).unwrap())
                .unwrap()
        });
        assert_eq!(stream.download(&output).unwrap(), plain);
        assert!(plain.iter().zip(direct).all(|(a, b)| (a - b).abs() < 1e-3));
    }
}

#[test]
fn clones_that_differ_in_their_flip_share_no_spectrum() {
    let stream = support::stream();
    let image = stream.upload(&[0u8, 0, 1, 0, 0], [1, 5]).unwrap();
    let filter = Filter::new([[1.0, 2.0, 3.0]]).unwrap().method(Method::Fourier);
    for (flipped, wanted) in [(false, [0, 3, 2, 1, 0]), (true, [0, 1, 2, 3, 0])] {
        let output: Tensor<u8> = filter.clone().flipped(flipped).apply(&stream, &image).unwrap();
        assert_eq!(stream.download(&output).unwrap(), wanted);
    }
}

fn matrix(side: usize) -> Filter {
    Filter::from_slice(&Vec::from_iter((0..side * side).map(|at| 0.1 + at as f32)), [side; 2])
        .unwrap()
}

fn gaussian(size: [usize; 2]) -> Filter {
    Filter::gaussian(size, [0.0; 2]).unwrap()
}

#[test]
fn the_planner_takes_it_only_where_it_is_allowed_and_wins() {
    let stream = Emulator::new().run_nothing().device().stream().unwrap();
    let takes = |filter: Filter, shape: [usize; 3]| {
        let (filter, image) =
            (filter.layout(ImageLayout::Planar), stream.zeros::<f32>(shape).unwrap());
        let plan = stream.device().plan(|stream| filter.apply::<f32, _>(stream, &image)).unwrap();
        plan.launches().iter().any(|launch| launch.name() == "fourier_pass")
    };
    for large in [matrix(31), gaussian([401, 401]), gaussian([1, 1001]), gaussian([1001, 1])] {
        assert!(!takes(large.clone(), [1, 2000, 2000]));
        assert!(takes(large.clone().allow_fourier(true), [1, 2000, 2000]));
        assert!(!takes(large.allow_fourier(true).allow_fourier(false), [1, 2000, 2000]));
    }
    let forced = matrix(31).method(Method::Direct);
    for cheap in [matrix(7), gaussian([21, 21]), Filter::laplacian(31).unwrap(), forced] {
        assert!(!takes(cheap.allow_fourier(true), [1, 2000, 2000]));
    }
    assert!(!takes(matrix(21).allow_fourier(true), [10000, 14, 14]));
}

#[test]
fn scratch_is_bounded_and_plans_fit_every_card() {
    let filters =
        [matrix(2), matrix(65), gaussian([4095; 2]), gaussian([2049, 3]), gaussian([1, 3])];
    for (card, filter) in Emulator::every_card().zip(filters.iter().cycle()) {
        let filter = filter.clone().method(Method::Fourier).layout(ImageLayout::Interleaved);
        let stream = card.run_nothing().device().stream().unwrap();
        for shape in
            [[1, 20000, 30000, 3], [70000, 9, 9, 4], [1, 1, 1 << 26, 1], [1, 1 << 26, 1, 2]]
        {
            let [input, mut output] = [(); 2].map(|()| stream.zeros::<u8>(shape).unwrap());
            let before = stream.device().bytes_in_use().unwrap();
            // A graph keeps its scratch.
            let _graph =
                stream.device().capture(|stream| filter.run(stream, &input, &mut output)).unwrap();
            let taken = stream.device().bytes_in_use().unwrap() - before;
            assert!(
                taken as usize <= SCRATCH_BYTES + (9 << 20),
                "{taken} for {:?} on {shape:?}",
                filter.size()
            );
        }
    }
}

#[test]
fn a_convolution_refuses_it() {
    let stream = support::stream();
    let convolution = Convolution::new([[1, 2], [3, 4]]).unwrap().method(Method::Fourier);
    let error =
        convolution.apply::<u8>(&stream, &stream.zeros([4, 4]).unwrap()).unwrap_err().to_string();
    assert!(
        ["Convolution", "`method`", "Fourier", "not exact"].iter().all(|word| error.contains(word)),
        "{error}"
    );
}

mod stress {
    use super::*;

    #[test]
    fn the_largest_taps() {
        let mut sizes =
            [[255, 255], [1, 4095], [4095, 1], [4095, 300], [3, 4095]].into_iter().enumerate();
        support::for_seeds(5, |stream, rng| {
            let (number, size) = sizes.next().unwrap();
            CHECKS[number](
                stream,
                rng,
                Case { size, is_matrix: number == 0, shape: [1, 5, 7, 1], variant: None },
            );
        });
    }
}
