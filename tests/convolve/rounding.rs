//! Each rounding on both sides of its thresholds, in every kind of kernel.

use super::{ROUNDINGS, VARIANTS, reference::quotient};
use crate::support;
use selvedge::{
    Border, Convolution, ConvolutionOutput, Method, Rounding, Stream,
    internals::{ConvolutionVariant, PackVariant, forcing},
};

/// A filter of one row, and an image whose rows give it the `sums` that it can reach.
struct Sums {
    filter: Convolution,
    sums: Vec<i64>,
    pixels: Vec<u8>,
}

impl Sums {
    /// The taps are 1, 256, and so many `large` ones of each sign.
    fn new(large: usize, sums: impl IntoIterator<Item = i64>) -> Self {
        const LARGE: i64 = 32000;
        let signs = [LARGE as i16, -LARGE as i16].map(|tap| vec![tap; large]);
        let taps = [&[1, 256][..], &signs[0], &signs[1]].concat();
        let is_in_reach = |sum: &i64| sum.div_euclid(LARGE).abs() <= 255 * large as i64;
        let sums: Vec<_> = sums.into_iter().filter(is_in_reach).collect();
        let spread = |count| (0..large as i64).map(move |i| count - 255 * i);
        let pixels = sums.iter().flat_map(|sum| {
            let (whole, rest) = (sum.div_euclid(LARGE), sum.rem_euclid(LARGE));
            [rest % 256, rest / 256].into_iter().chain(spread(whole)).chain(spread(-whole))
        });
        let pixels = pixels.map(|pixel: i64| pixel.clamp(0, 255) as u8).collect();
        let filter = Convolution::from_slice(&taps, [1, taps.len()]).unwrap();
        Self { filter: filter.anchor([0, 0]).border(Border::Undefined), sums, pixels }
    }

    fn check<U: ConvolutionOutput + Into<i64>>(
        &self,
        stream: &Stream,
        scale: u64,
        range: [i64; 2],
    ) {
        let image = stream.upload(&self.pixels, [self.sums.len(), self.filter.size()[1]]).unwrap();
        let tiled = VARIANTS.map(|variant| (Some(variant), PackVariant::Tiled));
        let kinds = tiled.into_iter().chain([(None, PackVariant::Packed)]);
        let ways =
            kinds.flat_map(|kind| [Method::Direct, Method::Separable].map(|way| (way, kind)));
        for (method, (variant, packing)) in ways {
            for rounding in ROUNDINGS {
                let filter = self.filter.clone().rounding(rounding).scale(scale).method(method);
                let apply = || filter.apply::<U>(stream, &image);
                let result = forcing(packing, || forcing(variant, apply)).unwrap();
                let got = stream.download(result.view().select(1, 0).unwrap()).unwrap();
                for (got, &sum) in got.into_iter().zip(&self.sums) {
                    let expected = quotient(sum, scale, rounding).clamp(range[0], range[1]);
                    let case = (rounding, method, variant);
                    assert_eq!(got.into(), expected, "{sum} / {scale}, {case:?}");
                }
            }
        }
    }
}

/// The sums around each multiple and each tie that follows it.
fn thresholds(scale: u64, quotients: impl IntoIterator<Item = i64>) -> impl Iterator<Item = i64> {
    let scale = scale.min(1 << 40) as i64;
    let offsets = [-1, 0, scale / 2 - 1, scale / 2, scale / 2 + 1];
    quotients.into_iter().flat_map(move |quotient| offsets.map(|offset| quotient * scale + offset))
}

#[test]
fn the_table_of_roundings() {
    let stream = support::stream();
    let image = stream.upload(&[13u8, 3, 9, 3, 6, 3, 0, 3, 0, 6, 0, 10], [6, 2]).unwrap();
    let difference = Convolution::new([[-1, 1]]).unwrap().scale(4);
    let rounded = |filter: Convolution| {
        let result = filter.apply::<i16>(&stream, &image).unwrap();
        stream.download(result.view().select(1, 1).unwrap()).unwrap()
    };
    assert_eq!(rounded(difference.clone()), [-2, -1, 0, 0, 1, 2]);
    assert_eq!(rounded(difference.clone().rounding(Rounding::HalfUp)), [-2, -1, -1, 1, 2, 3]);
    assert_eq!(rounded(difference.rounding(Rounding::HalfEven)), [-2, -2, -1, 1, 2, 2]);
}

#[test]
fn u8_quotients_at_small_and_at_the_largest_float_scales() {
    let stream = support::stream();
    for scale in [1, 2, 3, 6, 16, 174, 28999, 31998, 32766, 32767, 32768, 32770, 65536] {
        let quotients = (-1..3).chain(126..130).chain(251..257);
        let sums = thresholds(scale, quotients).chain([-20_000_000, 20_000_000]);
        Sums::new(3, sums).check::<u8>(&stream, scale, [0, 255]);
    }
}

#[test]
fn i16_quotients_of_either_sign() {
    let stream = support::stream();
    for scale in [1, 2, 3, 6, 256, 65537, 1_000_002] {
        let quotients = (-32770..-32766).chain(-3..3).chain(32765..32769);
        let sums = thresholds(scale, quotients).chain([-20_000_000, 20_000_000]);
        Sums::new(3, sums).check::<i16>(&stream, scale, [-32768, 32767]);
    }
}

/// 131 large taps keep the sums just below 2³⁰.
#[test]
fn scales_around_the_limit_of_32_bit_sums() {
    let (stream, most) = (support::stream(), 131 * 255 * 32000);
    for scale in [40002, 1 << 30, (1 << 30) + 2, 2 * most as u64, (1 << 31) - 1, 1 << 31, u64::MAX]
    {
        let sums = thresholds(scale, [-26000, -2, -1, 0, 1, 26001]).chain([-most, most]);
        Sums::new(131, sums).check::<i16>(&stream, scale, [-32768, 32767]);
    }
}

/// A column of 1 and 255 over a row of the same reaches sums of 24 bits, one apart.
#[test]
fn the_band_kernels_round_the_largest_sums_exactly() {
    let stream = support::stream();
    let sums: Vec<i64> = thresholds(1 << 16, 1..255).collect();
    let pixels = sums.iter().flat_map(|&sum| {
        let (low, rest) = (sum % 255, sum / 255);
        let high = (rest / 255).min(255);
        let middle = rest - 255 * high;
        [low, middle / 2, middle - middle / 2, high].map(|pixel| u8::try_from(pixel).unwrap())
    });
    let image = stream.upload(&pixels.collect::<Vec<_>>(), [2 * sums.len(), 2]).unwrap();
    for rounding in ROUNDINGS {
        let filter = Convolution::separable([1, 255], [1, 255]).unwrap().rounding(rounding);
        let apply = |stream: &Stream| filter.apply::<u8>(stream, &image);
        let result = forcing(ConvolutionVariant::Bands, || {
            let plan = stream.device().plan(|stream| apply(stream).map(drop)).unwrap();
            assert_eq!(plan.launches()[0].name(), "band_separable_u8_h17");
            apply(&stream).unwrap()
        });
        for (block, &sum) in stream.download(&result).unwrap().chunks(4).zip(&sums) {
            assert_eq!(i64::from(block[3]), quotient(sum, 1 << 16, rounding), "{sum} {rounding:?}");
        }
    }
}

#[test]
fn the_band_kernels_take_nothing_that_they_would_round() {
    let stream = support::stream();
    let image = stream.zeros::<u8>([64, 512]).unwrap();
    let takes_bands = |column: [i16; 2], row: &[i16], scale| {
        let filter = Convolution::separable(column, row).unwrap().scale(scale);
        let apply = |stream: &Stream| filter.apply::<u8>(stream, &image).map(drop);
        let plan = forcing(ConvolutionVariant::Bands, || stream.device().plan(apply));
        plan.unwrap().launches()[0].name().starts_with("band_")
    };
    assert!(takes_bands([1, 255], &[1, 255], 1 << 16));
    assert!(!takes_bands([1, 255], &[1, 255], 65535), "the quotient is rounded");
    assert!(!takes_bands([1, 255], &[2, -255], 1 << 16), "the sums pass 24 bits");
    assert!(!takes_bands([1, 2049], &[1, 1], 1 << 12), "a tap has a low half");
    assert!(!takes_bands([1, 1], &[2047; 9], 1 << 15), "a row sum passes two halves");
}
