//! Results that are known without a reference.

use crate::support;
use selvedge::{
    Border, Convolution, ImageLayout, Method,
    internals::{PackVariant, forcing},
};

/// The result on every kernel that can take the taps, which must agree.
fn filtered(convolution: Convolution, pixels: &[u8], shape: [usize; 2]) -> Vec<i16> {
    let stream = support::stream();
    let image = stream.upload(pixels, shape).unwrap();
    let run = |convolution: Convolution| {
        stream.download(&convolution.apply::<i16>(&stream, &image).unwrap()).unwrap()
    };
    let result = run(convolution.clone());
    let separable = convolution.is_separable().then_some(Method::Separable);
    for method in separable.into_iter().chain([Method::Direct]) {
        for variant in super::VARIANTS {
            assert_eq!(
                forcing(variant, || run(convolution.clone().method(method))),
                result,
                "{method:?}, {variant:?}"
            );
        }
    }
    result
}

#[test]
fn each_border_under_a_row_of_nine_ones() {
    let cases = [
        (Border::constant(0), [6, 6, 6]),
        (Border::Replicate, [16, 18, 20]),
        (Border::Reflect, [20, 18, 16]),
        (Border::Reflect101, [17, 18, 19]),
        (Border::Wrap, [18, 18, 18]),
        (Border::Undefined, [0, 0, 0]),
    ];
    for (border, expected) in cases {
        let ones = Convolution::new([[1; 9]]).unwrap().scale(1).border(border);
        assert_eq!(filtered(ones, &[1, 2, 3], [1, 3]), expected);
    }
}

#[test]
fn a_row_of_1501_taps() {
    let ones = Convolution::new([[1; 1501]]).unwrap().scale(1).border(Border::Replicate);
    assert_eq!(filtered(ones, &[1; 40], [1, 40]), [1501; 40]);
}

#[test]
fn division_is_toward_zero_for_every_scale() {
    let pixels: Vec<u8> = (0..=255).collect();
    let wide = [65535, 65536, 65537, (1 << 30) - 1, 1 << 30, 1 << 31, u32::MAX.into(), u64::MAX];
    for scale in (1..=9).chain([255, 257]).chain(wide) {
        for tap in [-32768, -7, 32767] {
            let quotient = |pixel: u8| i128::from(tap) * 81 * i128::from(pixel) / i128::from(scale);
            let expected: Vec<i16> =
                pixels.iter().map(|&pixel| quotient(pixel).clamp(-32768, 32767) as i16).collect();
            // A column over one replicated row weighs each pixel 81 times.
            let column =
                Convolution::new([[tap]; 81]).unwrap().scale(scale).border(Border::Replicate);
            assert_eq!(filtered(column, &pixels, [1, 256]), expected, "{tap} / {scale}");
        }
    }
}

#[test]
fn u8_quotients_are_exact_on_both_sides_of_every_multiple() {
    let stream = support::stream();
    let taps = Convolution::new([[32000, 256, 1, -32000]])
        .unwrap()
        .anchor([0, 0])
        .border(Border::Undefined);
    let scales = (1..40).chain([255, 641, 4097, 28999, 31999, 32767, 32768, 32769, 65535, 65536]);
    for scale in scales {
        let sums = (0..=256).flat_map(|times| [times * scale - 1, times * scale]);
        let sums: Vec<i64> =
            sums.chain([-8_000_000, -1, 8_000_000]).filter(|&sum| sum < 256 * 32000).collect();
        let pixels = sums.iter().flat_map(|&sum| {
            let (whole, rest) = (sum.div_euclid(32000), sum.rem_euclid(32000));
            [whole.max(0), rest / 256, rest % 256, (-whole).max(0)].map(|pixel| pixel as u8)
        });
        let image = stream.upload(&pixels.collect::<Vec<_>>(), [sums.len(), 4]).unwrap();
        let expected: Vec<u8> = sums.iter().map(|sum| (sum / scale).clamp(0, 255) as u8).collect();
        for variant in super::VARIANTS {
            let taps = taps.clone().scale(scale as u64);
            let result = forcing(variant, || taps.apply::<u8>(&stream, &image)).unwrap();
            assert_eq!(
                stream.download(result.view().select(1, 0).unwrap()).unwrap(),
                expected,
                "scale {scale}"
            );
        }
    }
}

#[test]
fn the_largest_sums_do_not_overflow() {
    let lowest = Convolution::from_slice(&vec![i16::MIN; 255 * 255], [255, 255]).unwrap();
    assert_eq!(lowest.effective_scale(), 32768 * 255 * 255);
    assert_eq!(filtered(lowest.border(Border::Replicate), &[255], [1, 1]), [-255]);
}

#[test]
fn the_largest_sums_of_factors_do_not_overflow() {
    let stream = support::stream();
    let (low, high) = (i16::MIN, i16::MAX);
    for (down, across, sign) in [(low, low, 1), (high, low, -1), (low, high, -1), (high, high, 1)] {
        let longest = Convolution::separable([down; 4095], [across; 4095]).unwrap();
        for pixel in [0, 255] {
            let flat = stream.upload(&[pixel], [1, 1]).unwrap();
            let result = longest.clone().border(Border::constant(pixel)).apply(&stream, &flat);
            let result: Vec<i16> = stream.download(&result.unwrap()).unwrap();
            assert_eq!(result, [sign * i16::from(pixel)]);
        }
    }
}

#[test]
fn long_factors_take_a_pass_each_and_a_long_row_takes_one() {
    let stream = selvedge::Device::emulated().stream().unwrap();
    let image = stream.zeros([50, 64]).unwrap();
    let passes = ["convolve_columns", "convolve_rows_u8"];
    for (height, expected) in [(255, &passes[..]), (1, &passes[1..])] {
        let blur = Convolution::separable(vec![100; height], [100; 1001]).unwrap();
        let plan = stream.device().plan(|stream| blur.apply::<u8>(stream, &image).map(drop));
        let plan = plan.unwrap();
        assert_eq!(Vec::from_iter(plan.launches().iter().map(|launch| launch.name())), expected);
    }
}

#[test]
fn separability_is_exact() {
    let separable =
        |taps: &[i16], size| Convolution::from_slice(taps, size).unwrap().is_separable();
    assert!(
        separable(&[0, 0, 0, 4, 6, -10, -6, -9, 15], [3, 3]),
        "a zero row, and no entry divides its row"
    );
    assert!(separable(&[0; 9], [3, 3]));
    assert!(separable(&[i16::MIN, i16::MIN, 1, 1], [2, 2]));
    assert!(!separable(&[2, 3, 2, 2], [2, 2]));
    assert!(!separable(&[1, 2, 1, 2, 4, 2, 1, 2, 2], [3, 3]));
    assert!(!separable(&[0, 1, 1, 0], [2, 2]));
}

#[test]
fn a_flip_turns_correlation_into_convolution() {
    let taps = Convolution::new([[1, 2], [3, 4]]).unwrap().scale(1).border(Border::constant(0));
    let impulse = [0, 0, 0, 0, 1, 0, 0, 0, 0];
    assert_eq!(filtered(taps.clone(), &impulse, [3, 3]), [0, 0, 0, 0, 4, 3, 0, 2, 1]);
    assert_eq!(filtered(taps.flipped(true), &impulse, [3, 3]), [1, 2, 0, 3, 4, 0, 0, 0, 0]);
}

#[test]
fn the_edge_of_a_view_is_the_edge() {
    let stream = support::stream();
    let image = stream.upload(&[1u8; 12], [3, 4]).unwrap();
    let ones = Convolution::new([[1, 1, 1]]).unwrap().scale(1).border(Border::constant(0));
    let sums = ones.apply::<u8>(&stream, image.view().narrow(1, 1..4).unwrap()).unwrap();
    assert_eq!(stream.download(&sums).unwrap(), [2, 3, 2].repeat(3));
}

#[test]
fn an_undefined_border_reports_its_valid_region() {
    let taps = Convolution::new([[1; 5]; 3]).unwrap().border(Border::Undefined);
    let region = taps.valid_region([10, 20]).unwrap();
    assert_eq!((region.rows(), region.columns()), (1..9, 2..18));
    assert!(taps.valid_region([10, 4]).unwrap().is_empty());
}

#[test]
fn views_without_dense_rows_give_the_same_pixels() {
    let stream = support::stream();
    let pixels: Vec<u8> = (0..2 * 3 * 2 * 5 * 7).map(|i| (i * 37 % 251) as u8).collect();
    let images = stream.upload(&pixels, [2, 3, 2, 5, 7]).unwrap();
    let taps = Convolution::new([[1, 2, 3], [4, 5, -6]]).unwrap().layout(ImageLayout::Planar);
    // Batch axes that merge into two, that do not, and transposed images.
    for order in [[2, 0, 1, 3, 4], [2, 1, 0, 3, 4], [0, 1, 2, 4, 3]] {
        for border in [Border::Wrap, Border::Undefined] {
            let taps = taps.clone().border(border);
            let view = images.view().permute(order).unwrap();
            let expected =
                taps.apply::<i16>(&stream, &stream.to_contiguous(view).unwrap()).unwrap();
            let mut output = stream.zeros::<i16>(images.shape()).unwrap();
            taps.run(&stream, view, output.span().permute(order).unwrap()).unwrap();
            let got = stream.download(output.view().permute(order).unwrap()).unwrap();
            assert_eq!(got, stream.download(&expected).unwrap(), "{order:?}");
        }
    }
}

#[test]
fn an_empty_image_gives_an_empty_result() {
    assert_eq!(
        filtered(Convolution::new([[1; 3]; 3]).unwrap().border(Border::Replicate), &[], [0, 5]),
        [0i16; 0]
    );
}

mod stress {
    use super::*;

    #[test]
    fn more_rows_than_a_grid_has() {
        let rows = 524_281;
        let stream = support::stream();
        let image = stream.upload(&[1u8, 2, 4].repeat(rows), [rows, 3]).unwrap();
        let slope = Convolution::new([[-1, 0, 1]]).unwrap().scale(1).border(Border::Replicate);
        for packing in [PackVariant::Tiled, PackVariant::Packed] {
            let result = forcing(packing, || slope.apply::<i16>(&stream, &image)).unwrap();
            assert!(stream.download(&result).unwrap() == [1, 3, 2].repeat(rows), "{packing:?}");
        }
    }
}

#[test]
fn the_widest_tiles_run_in_99_kibibytes_of_shared_memory() {
    let stream = selvedge::Emulator::new().smallest_card().device().stream().unwrap();
    // Each row is brighter by 1, so each column's difference is -1, except under the top edge.
    for (width, channels) in [(868, 1), (899, 1), (290, 3), (300, 3)] {
        let pixels: Vec<u8> = (0..40).flat_map(|row| vec![row; 2 * channels]).collect();
        let image = stream.upload(&pixels, [40, 2, channels]).unwrap();
        let convolution = Convolution::separable([1, -1], vec![1; width]).unwrap();
        let convolution = convolution.border(Border::Replicate).layout(ImageLayout::Interleaved);
        let sums = stream.download(&convolution.apply::<i16>(&stream, &image).unwrap()).unwrap();
        let expected = [vec![0; 2 * channels], vec![-(width as i16); 39 * 2 * channels]].concat();
        assert_eq!(sums, expected);
    }
}
