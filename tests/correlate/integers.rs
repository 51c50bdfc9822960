//! `Convolution` in its general form, against sums and quotients in `i128`.

use super::{
    case::{Arrangement, Expected, Outline},
    numbers::{load, round},
    reference::{Block, Window},
    run::{Report, Verdict, assert_region, with_options},
    ways,
};
use crate::support;
use fastrand::Rng;
use selvedge::{
    Convolution,
    ElementType::{I16, U8},
    ImageLayout::{Interleaved, Planar},
    Method, Rounding, Stream,
    internals::forcing,
};

const ROUNDINGS: [Rounding; 3] = [Rounding::TowardZero, Rounding::HalfUp, Rounding::HalfEven];

fn quotient(sum: i128, scale: i128, rounding: Rounding) -> i128 {
    let (floor, twice_rest) = (sum.div_euclid(scale), 2 * sum.rem_euclid(scale));
    match rounding {
        Rounding::TowardZero => sum / scale,
        Rounding::HalfEven if twice_rest == scale => floor + (floor & 1),
        _ => floor + i128::from(twice_rest >= scale),
    }
}

/// Taps with sums of any size up to the largest, and a number that divides them all.
fn random_taps(rng: &mut Rng, count: usize) -> (Vec<i16>, u64) {
    let most = i16::MAX >> rng.choice([0, 3, 7, 9, 11, 12, 13, 14]).unwrap();
    let unit = if rng.u8(..4) == 0 { rng.i16(1..=i16::MAX / most) } else { 1 };
    let least = rng.choice([0, -most / 3, -most]).unwrap();
    ((0..count).map(|_| unit * rng.i16(least..=most)).collect(), unit as u64)
}

/// Draws the rest of a case, with types of its own, and checks it.
pub fn check(stream: &Stream, rng: &mut Rng, outline: Outline) {
    let outline = Outline { types: [U8, rng.choice([U8, I16]).unwrap()], ..outline };
    let Outline { lens, size: [_, height, width], is_separable, .. } = outline;
    let mut window = Window::random(rng, &outline);
    let arrangement = Arrangement::random(rng, &outline, &window);
    let is_interleaved = arrangement.layouts[0] == Some(Interleaved);
    let channels = if is_interleaved { outline.planes[outline.planes.len() - 1] } else { 1 };
    let constants = window.draw_border(rng, channels, |rng| rng.u8(..).into());

    let shapes =
        if is_separable { vec![[1, height, 1], [1, 1, width]] } else { vec![[1, height, width]] };
    let (taps, units): (Vec<_>, Vec<_>) =
        shapes.iter().map(|lens| random_taps(rng, lens[1] * lens[2])).unzip();
    let total = |term: fn(i128) -> i128| {
        let sum = |taps: &Vec<i16>| taps.iter().map(|&tap| term(tap.into())).sum::<i128>();
        taps.iter().map(sum).product::<i128>().unsigned_abs().max(1) as u64
    };
    // Most keep the results in range. A small even multiple of the taps' unit makes many ties.
    let (weight, unit) = (total(i128::abs), units.iter().product::<u64>());
    let tied = 2 * unit * rng.u64(1..=(weight / unit / 100).max(3));
    let scales = [0, 0, 1, tied, tied, weight.next_power_of_two(), rng.u64(1..=weight), u64::MAX];
    let (scale, rounding) = (rng.choice(scales).unwrap(), rng.choice(ROUNDINGS).unwrap());
    let forced = [Method::Direct, Method::Separable];
    let method =
        *forced[..1 + usize::from(is_separable)].get(rng.usize(..8)).unwrap_or(&Method::Auto);
    let case = (&outline, &arrangement, &window, &taps, scale, rounding, method);
    let _report = Report(&case);

    let placement = &arrangement.placements[0];
    let pixels = Vec::from_iter((0..placement.shape.iter().product()).map(|_: usize| rng.u8(..)));
    let factors = Vec::from_iter(taps.iter().zip(shapes).map(|(taps, lens)| Block {
        values: taps.iter().map(|&tap| i128::from(tap)).collect(),
        lens,
    }));
    let divisor = if scale == 0 { total(|tap| tap) } else { scale };
    let (written, mut expected) = (window.all_written(lens), Vec::new());
    for (plane, pixels) in pixels.chunks(lens.iter().product()).enumerate() {
        let pixels = Vec::from_iter(pixels.iter().map(|&pixel| i128::from(pixel)));
        let sums = window.sums(&pixels, lens, constants[plane % constants.len()] as i128, &factors);
        for (sum, &is_written) in sums.into_iter().zip(&written) {
            let value = quotient(sum, divisor.into(), rounding) as f64;
            expected.push(is_written.then_some(Expected { value, error: 0.0 }));
        }
    }

    let convolution = match &taps[..] {
        [vertical, horizontal] => Convolution::separable(vertical, horizontal),
        _ => Convolution::from_slice(&taps[0], [height, width]),
    };
    let convolution = convolution.unwrap().scale(scale).rounding(rounding).method(method);
    let convolution = with_options!(convolution, window, arrangement);
    let region = convolution.valid_region(&placement.shape).unwrap();
    assert_region(&window, lens, &[region.rows(), region.columns()]);
    let pixels = Vec::from_iter(pixels.into_iter().map(f64::from));
    let mut buffer = placement.upload_values(stream, &arrangement.ranks[0], &pixels);
    let (input, verdict) = (placement.span(&mut buffer), Verdict::new(&arrangement, expected));
    for way in ways() {
        let _report = Report(&way);
        verdict.check(stream, |to| forcing(way, || convolution.run_dyn(stream, input.view(), to)));
    }
}

/// Windows do not overlap here, so each can hold the digits of a chosen sum. The largest sums lie on
/// both sides of 2^24, past which `f32` skips numbers.
#[test]
fn sums_at_and_beside_every_kind_of_tie() {
    support::for_seeds(90, |stream, rng| {
        let mut taps = vec![(rng.i16(16_000..32_000) >> rng.u8(..8)).max(128); rng.usize(1..6)];
        taps.extend([128, 1]);
        let largest = 255 * i128::from(taps[0]) * (taps.len() as i128 - 2);
        // The second kind is about the largest whose quotients into `u8` are taken in `f32`.
        let scales = [rng.i128(largest / 2..=largest) >> rng.u8(1..16), rng.i128(6000..9000)];
        let scale = scales[usize::from(rng.u8(..3) == 0)].max(1);
        let half = |at| rng.i128(1..=(2 * largest / scale).min([520, 1 << 17][at % 2])) * scale / 2;
        let halves = Vec::from_iter((0..100_usize).map(half));
        let sums = Vec::from_iter(halves.iter().flat_map(|&sum| [(sum - 1).max(0), sum, sum + 1]));
        let mut pixels = Vec::new();
        for mut rest in sums.iter().copied() {
            for &tap in &taps {
                let digit = (rest / i128::from(tap)).min(255);
                pixels.push(digit as u8);
                rest -= digit * i128::from(tap);
            }
            assert_eq!(rest, 0);
        }

        let image = stream.upload(&pixels, [10, pixels.len() / 10]).unwrap();
        let sign = rng.choice([1, -1]).unwrap();
        taps.iter_mut().for_each(|tap| *tap *= sign);
        let convolution = Convolution::from_slice(&taps, [1, taps.len()]).unwrap().anchor([0, 0]);
        let convolution = convolution.stride([1, taps.len()]).scale(scale as u64);
        for (rounding, way) in
            ROUNDINGS.into_iter().flat_map(|one| ways().map(move |way| (one, way)))
        {
            let convolution = convolution.clone().rounding(rounding);
            for element in [U8, I16] {
                let got = forcing(way, || convolution.apply_dyn(stream, &image, element)).unwrap();
                let got = stream.download_dyn(&got).unwrap();
                for (at, sum) in sums.iter().map(|sum| sum * i128::from(sign)).enumerate() {
                    let expected = round(element, quotient(sum, scale, rounding) as f64);
                    let case = (sum, scale, rounding, way, element, &taps);
                    assert_eq!(load(element, &got, at), expected, "{case:?}");
                }
            }
        }
    });
}

/// The results are OpenCV's.
#[test]
fn pyr_down_of_odd_and_tiny_images() {
    let stream = &support::stream();
    let pixels = Vec::from_iter((0..35).map(|at: u32| (at * at * 7 % 256) as u8));
    let cases: [([usize; 2], &[u8]); 4] = [
        ([5, 7], &[77, 87, 146, 197, 79, 103, 157, 194, 103, 121, 114, 165]),
        ([4, 6], &[194, 177, 87, 175, 135, 132]),
        ([2, 3], &[151, 147]),
        ([1, 1], &[156]),
    ];
    for ((shape @ [height, width], expected), way) in
        cases.into_iter().flat_map(|case| ways().map(move |way| (case, way)))
    {
        let image = stream.upload(&pixels[35 - height * width..], shape).unwrap();
        let half = forcing(way, || Convolution::pyr_down().apply::<u8>(stream, &image)).unwrap();
        assert_eq!(half.shape(), shape.map(|len| len.div_ceil(2)));
        assert_eq!(stream.download(&half).unwrap(), expected, "{shape:?}, {way:?}");
    }
}

#[test]
fn pyr_down_rounds_a_tie_up() {
    let stream = &support::stream();
    // A lone 8 weighs 1/16 at the far end of a row's window, and 6/16 at its centre.
    let row = stream.upload(&[0u8, 0, 0, 0, 8, 0, 0, 0, 0], [1, 1, 9]).unwrap();
    let half = Convolution::pyr_down().layout(Planar).apply::<u8>(stream, &row).unwrap();
    assert_eq!(stream.download(&half).unwrap(), [0, 1, 3, 1, 0]);
}
