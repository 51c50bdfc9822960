//! The manual's recipes, against what `outside.py` wrote from SciPy, OpenCV and scikit-image.

use crate::support;
use selvedge::{
    Border, Element, Filter, FusedFilter,
    ImageLayout::{Interleaved, Planar},
    Stream, Tensor, TensorView,
    internals::{FusedVariant, forcing},
};
use selvedge_recipes::{alpha_blur, difference_of_gaussians, sobel_magnitude, ssim, unsharp};

const CAT: &[u8] = include_bytes!("../../tools/images/chelsea.png");
const CAMERA: &[u8] = include_bytes!("../../tools/images/camera.png");

/// Its samples, and its height, width and channels.
fn decode(png: &[u8]) -> (Vec<u8>, [usize; 3]) {
    let image = image::load_from_memory(png).unwrap();
    let shape = [image.height(), image.width(), image.color().channel_count().into()];
    (image.into_bytes(), shape.map(|len| len as usize))
}

/// Holds both kinds of kernel to a picture that `outside.py` wrote, of the part that it cropped.
#[track_caller]
fn assert_gives<U: Element + Into<f64>>(
    [photograph, expected]: [&[u8]; 2],
    tolerance: f64,
    run: impl Fn(&Stream, TensorView<'_, u8>) -> selvedge::Result<Tensor<U>>,
) {
    let (stream, (samples, shape)) = (support::stream(), decode(photograph));
    let photograph = stream.upload(&samples, shape).unwrap();
    let crop = photograph.view().narrow(0, 100..180).unwrap().narrow(1, 200..323).unwrap();
    let expected = image::load_from_memory(expected).unwrap();
    let expected = expected.as_flat_samples_u16().unwrap().samples;
    for variant in [None, Some(FusedVariant::Tiles)] {
        let got = stream.download(&forcing(variant, || run(&stream, crop)).unwrap()).unwrap();
        assert_eq!(got.len(), expected.len());
        for (at, (got, &steps)) in got.into_iter().zip(expected).enumerate() {
            let (got, expected) = (got.into(), f64::from(steps) / 128.0 - 256.0);
            assert!(
                (got - expected).abs() <= tolerance + 1.0 / 250.0,
                "{got} for {expected} at {at}, {variant:?}"
            );
        }
    }
}

#[test]
fn the_unsharp_mask_is_numpys_on_scipys_gaussian() {
    let blur = Filter::gaussian([7, 7], [1.0, 1.0]).unwrap().border(Border::Reflect);
    let sharpen = FusedFilter::new(&unsharp, [blur]).unwrap().layout(Interleaved).with((1.5, 4.25));
    assert_gives([CAT, include_bytes!("unsharp.png")], 0.5, |stream, crop| {
        sharpen.apply(stream, crop)
    });
}

#[test]
fn the_sobel_magnitude_is_opencvs() {
    let derivatives = [[0, 1], [1, 0]].map(|order| Filter::sobel(order, 3).unwrap());
    let slope = FusedFilter::new(&sobel_magnitude, derivatives).unwrap().layout(Interleaved);
    assert_gives([CAMERA, include_bytes!("sobel.png")], 0.5, |stream, crop| {
        slope.apply(stream, crop)
    });
}

#[test]
fn the_difference_of_gaussians_is_opencvs() {
    let blurs =
        [(7, 1.0), (13, 2.0)].map(|(side, sigma)| Filter::gaussian([side; 2], [sigma; 2]).unwrap());
    let difference = FusedFilter::new(&difference_of_gaussians, blurs).unwrap().layout(Interleaved);
    assert_gives([CAMERA, include_bytes!("difference.png")], 0.0, |stream, crop| {
        difference.apply(stream, crop)
    });
}

#[test]
fn transparent_red_does_not_bleed_into_white() {
    let stream = support::stream();
    let pixels = stream.upload(&[255u8, 255, 255, 255, 255, 0, 0, 0], [1, 2, 4]).unwrap();
    let blur =
        Filter::new([[0.25, 0.5, 0.25]]).unwrap().border(Border::Replicate).layout(Interleaved);
    let blurred = FusedFilter::new(&alpha_blur, [blur]).unwrap().apply(&stream, &pixels).unwrap();
    assert_eq!(stream.download(&blurred).unwrap(), [255, 255, 255, 191, 255, 255, 255, 64]);
}

#[test]
fn the_mean_ssim_is_scikit_images_and_repeats() {
    #[derive(serde::Deserialize)]
    struct Case {
        photograph: String,
        spread: u32,
        ssim: f64,
    }

    let stream = support::stream();
    let window =
        Filter::gaussian([11, 11], [1.5, 1.5]).unwrap().border(Border::Undefined).layout(Planar);
    let similarity = FusedFilter::new(&ssim, [window]).unwrap();
    let cases: Vec<Case> = serde_json::from_str(include_str!("ssim.json")).unwrap();
    assert_eq!(cases.len(), 4);
    for (nth, Case { photograph, spread, ssim: expected }) in cases.into_iter().enumerate() {
        let (clean, shape) = decode(if photograph == "camera" { CAMERA } else { CAT });
        let noisy = (0u32..).zip(&clean).map(|(at, &sample)| {
            let hash = at.wrapping_mul(0x9E37_79B1);
            let hash = (hash ^ hash >> 15).wrapping_mul(0x85EB_CA6B) >> 16;
            (u32::from(sample) + hash % (2 * spread + 1)).saturating_sub(spread).min(255) as u8
        });
        // Half the cases are of images from 0 to 1.
        let range = [255.0, 1.0][nth % 2];
        let images = [&clean, &noisy.collect()].map(|samples| {
            stream
                .upload(
                    &Vec::from_iter(
                        samples.iter().map(|&sample| f32::from(sample) * range / 255.0),
                    ),
                    shape,
                )
                .unwrap()
        });
        let [x, y] = images.each_ref().map(|image| image.view().permute([2, 0, 1]).unwrap());
        let mean = similarity.with((range, 121.0 / 120.0)).mean();
        let run = || stream.download(&mean.apply(&stream, (x, y)).unwrap()).unwrap();
        let channels = run();
        let got = channels.iter().sum::<f64>() / channels.len() as f64;
        assert!(
            (got - expected).abs() < 1e-5,
            "{got} for {expected}, on {photograph} with noise of {spread}"
        );
        assert!(nth > 0 || run() == channels);
    }
}
