//! OpenCV's Gaussian of `u8` images.

use super::reference::{Spec, Taps};
use crate::support;
use selvedge::{Border, Convolution, ElementType, Error, ImageLayout, Rounding, Stream};

/// In 256ths. Passing each tap's error on is the same as rounding their running sum.
fn whole_taps(len: usize, sigma: f64) -> Vec<i16> {
    let bell = |i: usize| (-(i.abs_diff(len / 2).pow(2) as f64) / (2.0 * sigma * sigma)).exp();
    let sum_before = |end: usize| (0..end).map(bell).sum::<f64>();
    let rounded = |end: usize| (256.0 * sum_before(end) / sum_before(len)).round() as i16;
    (0..len).map(|i| rounded(i + 1) - rounded(i)).collect()
}

#[test]
fn ties_go_up_into_either_type() {
    let stream = support::stream();
    let image = stream.upload(&[0u8, 0, 2, 0, 0, 10, 0, 0], [1, 8]).unwrap();
    let blur = Convolution::opencv_gaussian([3, 3], [0.0; 2]).unwrap();
    let bytes = blur.apply::<u8>(&stream, &image).unwrap();
    assert_eq!(stream.download(&bytes).unwrap(), [0, 1, 1, 1, 3, 5, 3, 0]);
    let words = blur.apply::<i16>(&stream, &image).unwrap();
    assert_eq!(stream.download(&words).unwrap(), [0, 1, 1, 1, 3, 5, 3, 0]);
}

#[test]
fn sizes_and_sigmas_against_the_definition() {
    support::for_seeds(24, |stream, rng| {
        let most = rng.choice([2, 4, 8, 16]).unwrap();
        let size = [(); 2].map(|()| 2 * rng.usize(..most) + 1);
        let sigma = size.map(|len| 0.2 + rng.f64() * len as f64 / 3.0);
        let [column, row] = [0, 1].map(|axis| whole_taps(size[axis], sigma[axis]));
        let spec = Spec {
            taps: Taps::Factors { row, column },
            size,
            anchor: size.map(|len| len / 2),
            flipped: false,
            scale: 1 << 16,
            rounding: Rounding::HalfUp,
            border: Border::Reflect101,
            constant: [0; 4],
        };
        let channels = rng.usize(1..=4);
        let shape = [rng.usize(1..40), rng.usize(1..520 / channels), channels];
        // Bright pixels give the longest sums.
        let least = rng.choice([0, 250]).unwrap();
        let pixels: Vec<u8> = (0..shape.iter().product()).map(|_| rng.u8(least..)).collect();
        let image = stream.upload(&pixels, shape).unwrap();
        let mut output = stream.upload(&vec![1u8; pixels.len()], shape).unwrap();

        let blur = Convolution::opencv_gaussian(size, sigma).unwrap();
        blur.layout(ImageLayout::Interleaved).run(stream, &image, &mut output).unwrap();
        let got = stream.download(&output).unwrap().into_iter().map(|pixel| Some(pixel.into()));
        assert!(got.eq(spec.apply(&pixels, shape)), "{size:?} {sigma:?} {shape:?}");
    });
}

#[test]
fn a_size_of_0_reaches_three_sigmas_and_taps_are_in_lowest_terms() {
    let blur = |size, sigma| Convolution::opencv_gaussian(size, sigma).unwrap();
    assert_eq!(blur([0, 0], [1.0, 2.5]).size(), [7, 17]);
    assert_eq!(blur([0, 3], [0.0, 2.0]).size(), [13, 3]);
    assert_eq!(blur([1, 5], [0.0; 2]).effective_scale(), 16);
    assert_eq!(blur([4095, 7], [900.0, 1.5]).effective_scale(), 1 << 16);
}

#[test]
fn taps_of_one_digit_stay_on_the_integer_kernels_and_longer_ones_take_bands() {
    let stream = support::stream();
    let kernel = |size, sigma, channels| {
        let image = stream.zeros::<u8>([256, 1024, channels]).unwrap();
        let blur = Convolution::opencv_gaussian([size; 2], [sigma; 2]).unwrap();
        let blur = blur.layout(ImageLayout::Interleaved);
        let apply = |stream: &Stream| blur.apply::<u8>(stream, &image).map(drop);
        stream.device().plan(apply).unwrap().launches()[0].name().to_owned()
    };
    assert_eq!(kernel(5, 0.0, 1), "convolve_unrolled_u8_h5");
    assert_eq!(kernel(31, 5.0, 3), "band_separable_u8_c3_h33");
}

#[test]
fn bad_arguments_are_named() {
    let refusal = |size, sigma| Convolution::opencv_gaussian(size, sigma).unwrap_err().to_string();
    for (message, argument) in [
        (refusal([4, 3], [1.0; 2]), "size"),
        (refusal([4097, 3], [1.0; 2]), "size"),
        (refusal([3, 3], [f64::NAN, 1.0]), "sigma"),
        (refusal([0, 3], [0.0; 2]), "sigma"),
        (refusal([0, 0], [1e300; 2]), "sigma"),
    ] {
        assert!(message.contains("Convolution") && message.contains(argument), "{message}");
    }

    let (stream, blur) =
        (support::stream(), Convolution::opencv_gaussian([3; 2], [0.0; 2]).unwrap());
    let (floats, bytes) =
        (stream.zeros::<f32>([4, 4]).unwrap(), stream.zeros::<u8>([4, 4]).unwrap());
    for (error, argument) in [
        (blur.apply_dyn(&stream, &floats, ElementType::U8).unwrap_err(), "input"),
        (blur.apply_dyn(&stream, &bytes, ElementType::F32).unwrap_err(), "output"),
    ] {
        assert!(
            matches!(error, Error::Type { .. }) && error.to_string().contains(argument),
            "{error}"
        );
    }
}
