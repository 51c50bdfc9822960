//! Fused filters against the same steps run apart, with float taps.

use crate::{border::reference::random_border, support::for_seeds};
use fastrand::Rng;
use selvedge::{Border, Filter, FusedFilter, ImageLayout::Interleaved, RunMap, Stream, Tensor};
use selvedge_recipes::{alpha_blur, difference_of_gaussians, sobel_magnitude, unsharp};
use selvedge_test_kernels::{
    closures::magnitude,
    fused::{product, sharpen},
};

fn random_images(stream: &Stream, rng: &mut Rng, channels: usize) -> Tensor<u8> {
    let shape = [rng.usize(1..3), rng.usize(1..40), rng.usize(1..100), channels];
    stream.upload(&Vec::from_iter((0..shape.iter().product()).map(|_| rng.u8(..))), shape).unwrap()
}

/// Most are square, as users' are.
fn random_blur(rng: &mut Rng, border: &Border) -> Filter {
    let mut side = || 2 * rng.usize(..12) + 1;
    let size = [side(), side()];
    let size = if rng.u8(..4) == 0 { size } else { [size[0]; 2] };
    Filter::gaussian(size, [0.0; 2]).unwrap().border(border.clone()).layout(Interleaved)
}

#[track_caller]
fn assert_near<T: selvedge::Element + Into<f32>>(
    stream: &Stream,
    got: &Tensor<T>,
    expected: impl Fn(usize, f32) -> bool,
) {
    for (at, got) in stream.download(got).unwrap().into_iter().enumerate() {
        assert!(expected(at, got.into()), "{} at {at}", got.into());
    }
}

/// Whether a byte is a rounding of a sum, which may have been added in another order.
fn rounds(got: f32, sum: f32) -> bool {
    (got - sum.clamp(0.0, 255.0)).abs() <= 0.502
}

#[test]
fn an_unsharp_mask_is_a_blur_and_a_map() {
    for_seeds(24, |stream, rng| {
        let (images, border) = (random_images(stream, rng, 3), random_border(rng, &[9u8, 200, 31]));
        let (blur, amount, threshold) =
            (random_blur(rng, &border), 2.0 * rng.f32(), 40.0 * rng.f32());
        let fused = FusedFilter::new(&unsharp, [&blur]).unwrap().with((amount, threshold));
        let blurred: Tensor<f32> = blur.apply(stream, &images).unwrap();
        let [low, high] = [-1e-3, 1e-3].map(|slack| {
            stream
                .download(
                    &sharpen
                        .with((amount, threshold + slack))
                        .apply(stream, (&images, &blurred))
                        .unwrap(),
                )
                .unwrap()
        });
        let region = blur.valid_region(images.shape()).unwrap();
        assert_eq!(fused.valid_region(images.shape()).unwrap(), region);
        let [_, height, width, _] = images.shape().try_into().unwrap();
        assert_near(stream, &fused.apply(stream, &images).unwrap(), |at, got| {
            match region.rows().contains(&(at / 3 / width % height))
                && region.columns().contains(&(at / 3 % width))
            {
                true => rounds(got, low[at]) || rounds(got, high[at]),
                false => got == 0.0,
            }
        });
    });
}

#[test]
fn a_magnitude_is_two_derivatives_and_a_map() {
    for_seeds(16, |stream, rng| {
        let (images, border) = (random_images(stream, rng, 1), random_border(rng, &[70u8]));
        let size = [3, 5][rng.usize(..2)];
        let filters = [[0, 1], [1, 0]].map(|order| {
            Filter::sobel(order, size).unwrap().border(border.clone()).layout(Interleaved)
        });
        let [across, down] =
            filters.each_ref().map(|filter| filter.apply::<i16, _>(stream, &images).unwrap());
        let apart = stream.download(&magnitude.apply(stream, (&across, &down)).unwrap()).unwrap();
        let gain = 0.5f32.powi(2 * size as i32 - 4);
        let fused =
            FusedFilter::new(&sobel_magnitude, filters.map(|filter| filter.gain(gain))).unwrap();
        assert_near(stream, &fused.apply(stream, &images).unwrap(), |at, got| {
            rounds(got, gain * apart[at])
        });
    });
}

#[test]
fn a_difference_is_two_blurs_of_any_sizes() {
    for_seeds(24, |stream, rng| {
        let (images, border) = (
            random_images(stream, rng, 1),
            [Border::Wrap, Border::constant(5)][rng.usize(..2)].clone(),
        );
        let blurs = [0; 2].map(|_| random_blur(rng, &border));
        let [narrow, wide] = blurs
            .each_ref()
            .map(|blur| stream.download(&blur.apply::<f32, _>(stream, &images).unwrap()).unwrap());
        let fused = FusedFilter::new(&difference_of_gaussians, blurs)
            .unwrap()
            .apply(stream, &images)
            .unwrap();
        assert_near(stream, &fused, |at, got| (got - (narrow[at] - wide[at])).abs() < 1e-3);
    });
}

#[test]
fn a_prologue_is_a_map_before_the_blur() {
    for_seeds(16, |stream, rng| {
        let (images, border) = (
            random_images(stream, rng, 4),
            [Border::Reflect, Border::Replicate][rng.usize(..2)].clone(),
        );
        let (blur, alpha) = (random_blur(rng, &border), images.view().narrow(3, 3..).unwrap());
        let weighted = product.apply(stream, (&images, alpha)).unwrap();
        let colours = stream.download(&blur.apply::<f32, _>(stream, &weighted).unwrap()).unwrap();
        let alphas = stream.download(&blur.apply::<f32, _>(stream, alpha).unwrap()).unwrap();
        let fused = FusedFilter::new(&alpha_blur, [blur]).unwrap().apply(stream, &images).unwrap();
        assert_near(stream, &fused, |at, got| match (at % 4, alphas[at / 4]) {
            (3, alpha) | (_, alpha @ 0.0) => rounds(got, alpha),
            (_, alpha) => rounds(got, colours[at] / alpha),
        });
    });
}
