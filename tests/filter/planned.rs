//! Cases at the edges of the planner's choices.

use super::{
    properties::{assert_each_gives, random_spec},
    reference::{Pixel, Spec, Taps},
};
use crate::{border::reference::Embedded, support};
use selvedge::{
    Border, Filter, FilterOutput, ImageLayout, Method, Stream,
    internals::{BandForm, FilterVariant, PackVariant, forcing, reporting},
};
use std::iter::repeat_with;

/// Under a wrapped border, each window of an image that repeats a tile holds every pixel of it.
fn assert_rounds_means<T: Pixel + FilterOutput<T>>(size: [usize; 2], mean: f64) {
    let (stream, mut rng) = (support::stream(), fastrand::Rng::with_seed(0));
    let ([height, width], area) = (size, size[0] * size[1]);
    let blur = Filter::box_blur(size).unwrap().border(Border::Wrap);
    // Sums on either side of a tie, for an odd and an even mean.
    for (mean, excess) in [(mean, area / 2 + 1), (mean + 1.0, area / 2 - 1)] {
        let mut tile = Vec::from_iter((0..area).map(|i| T::round(mean + f64::from(i < excess))));
        rng.shuffle(&mut tile);
        let expected = T::round(mean + excess as f64 / area as f64);
        for across in [width, 256] {
            let pixel = |at: usize| tile[at / across * width + at % width];
            let pixels = Vec::from_iter((0..height * across).map(pixel));
            let image = stream.upload(&pixels, [height, across]).unwrap();
            let means = stream.download(&blur.apply::<T, _>(&stream, &image).unwrap()).unwrap();
            let wrong = means.iter().find(|&&mean| mean != expected);
            assert_eq!(wrong, None, "for {expected:?}, under {size:?} on {across} columns");
        }
    }
}

#[test]
fn means_over_a_power_of_two_are_exact_where_f32_cannot_hold_the_sum() {
    for size in [[16, 16], [16, 32], [32, 32], [64, 16], [64, 64]] {
        assert_rounds_means::<u16>(size, 65000.0);
        assert_rounds_means::<i16>(size, -32000.0);
    }
}

#[test]
fn a_huge_gain_applies_to_the_sum_and_not_to_its_terms() {
    let (stream, shape) = (support::stream(), [24, 512]);
    let filter = Filter::separable([1.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0], [1.0; 7]).unwrap();
    let filter = filter.gain(2f32.powi(120)).delta(7.0);
    let image = stream.upload(&[200u8; 24 * 512], shape).unwrap();
    let bytes = stream.download(&filter.apply::<u8, _>(&stream, &image).unwrap()).unwrap();
    assert_eq!(bytes.iter().find(|&&byte| byte != 7), None);
    let floats = stream.download(&filter.apply::<f32, _>(&stream, &image).unwrap()).unwrap();
    assert_eq!(floats.iter().find(|&&float| float != 7.0), None);
}

/// The last strips are halved and quartered only in a batch that fills the emulator several times over.
#[test]
fn batches_whose_strips_taper() {
    let mut forms = BandForm::ALL.into_iter();
    support::for_seeds(5, |stream, rng| {
        let (form, shape) = (forms.next().unwrap(), [19, rng.usize(250..280), 5, 3]);
        let has_factors = |spec: &Spec| matches!(spec.taps, Taps::Factors { .. });
        let size = if form == BandForm::RollingMatrix { [3, 2] } else { [5, 4] };
        let spec = repeat_with(|| random_spec::<u8>(rng, size, 3)).find(has_factors).unwrap();
        let (input, forced) =
            (Embedded::new(rng, shape, |rng| rng.u8(..)), Some(FilterVariant::Bands(form)));
        let ways = vec![("bands", spec.filter(), forced)];
        let check = || assert_each_gives::<u8, u8>(stream, rng, ways, &spec, input, shape);
        assert_eq!(reporting(check).1, forced);
    });
}

#[test]
fn signals_in_two_batch_axes_fill_their_tiles_and_stay_apart() {
    let (stream, shape) = (support::stream(), [3, 32, 1, 128]);
    let mut levels = Vec::from_iter((0..3 * 32).map(|signal| signal as f32));
    levels[40] = f32::NAN;
    let pixels = Vec::from_iter(levels.iter().flat_map(|&level| [level; 128]));
    let input = stream.upload(&pixels, shape).unwrap();
    let mut parent = stream.zeros::<f32>([3, 33, 1, 128]).unwrap();
    let filter = Filter::new([[0.5, 0.25, 0.25]]).unwrap().layout(ImageLayout::Planar);

    let mut run = |filter: &Filter, stream: &Stream| {
        let output = parent.span().narrow(1, 1..).unwrap();
        forcing(PackVariant::Tiled, || filter.run(stream, &input, output))
    };
    let plan = stream.device().plan(|stream| run(&filter, stream)).unwrap();
    assert_eq!(plan.launches()[0].grid().iter().product::<u32>(), 3);

    for method in [Method::Auto, Method::Fourier] {
        let output = parent.span().narrow(1, 1..).unwrap();
        filter.clone().method(method).run(&stream, &input, output).unwrap();
        let got = stream.download(parent.view().narrow(1, 1..).unwrap()).unwrap();
        for (got, level) in got.into_iter().zip(&pixels) {
            let is_right = if level.is_nan() { got.is_nan() } else { (got - level).abs() < 1e-3 };
            assert!(is_right, "{method:?} gives {got} for {level}");
        }
    }
}

#[test]
fn small_derivatives_of_a_flat_float_image_are_zero() {
    let (stream, mut rng) = (support::stream(), fastrand::Rng::with_seed(0));
    let pixels = Vec::from_iter(repeat_with(|| [rng.f32(); 64]).take(40).flatten());
    let images = stream.upload(&pixels, [40, 8, 8]).unwrap();
    let (difference, blur) = ([-1.0, 0.0, 1.0], [3.0, 10.0, 3.0]);
    for [column, row] in [[difference, blur], [blur, difference]] {
        let filter = Filter::separable(column, row).unwrap().layout(ImageLayout::Planar);
        for packing in [PackVariant::Tiled, PackVariant::Packed, PackVariant::Ungathered] {
            let slopes = forcing(packing, || filter.apply::<f32, _>(&stream, &images)).unwrap();
            let slopes = stream.download(&slopes).unwrap();
            assert_eq!(slopes.iter().find(|&&slope| slope != 0.0), None, "{packing:?}");
        }
    }
}
