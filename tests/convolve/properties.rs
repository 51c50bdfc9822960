//! Every kernel against the reference, on regions of larger, poisoned images.

use super::reference::{Spec, Taps};
use crate::{border::reference::random_small_image, support};
use fastrand::Rng;
use selvedge::{
    Border, ConvolutionOutput, ImageLayout, Method, Stream,
    internals::{BandForm, ConvolutionVariant, FilterVariant, PackVariant, forcing},
};
use std::ops::RangeInclusive;

fn random_spec(rng: &mut Rng, size: [usize; 2], channels: usize) -> Spec {
    let values: RangeInclusive<i16> = rng
        .choice([-10..=49, -128..=127, -1..=1, -300..=3000, i16::MIN..=i16::MAX, 32600..=i16::MAX])
        .unwrap();
    let draw = |count: usize, rng: &mut Rng| {
        (0..count).map(|_| rng.i16(values.clone())).collect::<Vec<_>>()
    };
    let taps = if size[0].max(size[1]) > 255 || rng.bool() {
        Taps::Factors { row: draw(size[1], rng), column: draw(size[0], rng) }
    } else {
        Taps::Matrix(draw(size[0] * size[1], rng))
    };
    let constant = [(); 4].map(|()| rng.u8(..));
    let borders = [
        Border::Undefined,
        Border::constant(&constant[..channels]),
        Border::Replicate,
        Border::Reflect,
        Border::Reflect101,
        Border::Wrap,
    ];
    let bits = rng.u32(1..40);
    let scales = [0, 0, 0, 1, rng.u64(2..300), 1 << bits, rng.u64(1..1 << bits)];
    let anchor =
        if rng.bool() { size.map(|len| len / 2) } else { size.map(|len| rng.usize(..len)) };
    Spec {
        taps,
        size,
        anchor,
        flipped: rng.u8(..4) == 0,
        scale: rng.choice(scales).unwrap(),
        border: rng.choice(borders).unwrap(),
        rounding: rng.choice(super::ROUNDINGS).unwrap(),
        constant,
    }
}

/// Where a batch of interleaved images lies in a larger buffer.
struct Placement {
    /// Batch, rows, and elements of a row.
    parent: [usize; 3],
    corner: [usize; 2],
    upside_down: bool,
}

impl Placement {
    fn random(rng: &mut Rng, [batch, height, width, channels]: [usize; 4]) -> Self {
        let unit = if rng.bool() { 16 } else { 1 };
        let corner = [rng.usize(..3), (rng.usize(..20)).next_multiple_of(unit)];
        let pitch = (corner[1] + width * channels + rng.usize(..20)).next_multiple_of(unit);
        // Several small images are often one dense run, which has paths of its own.
        if batch > 2 && rng.bool() {
            let parent = [batch, height, width * channels];
            return Self { parent, corner: [0; 2], upside_down: false };
        }
        Self {
            parent: [batch, corner[0] + height + rng.usize(..2), pitch],
            corner,
            upside_down: rng.u8(..8) == 0,
        }
    }

    /// The place in the buffer of each element, in row-major order.
    fn places(&self, [batch, height, width, channels]: [usize; 4]) -> Vec<usize> {
        let rows = (0..batch * height).map(|i| {
            let y = if self.upside_down { height - 1 - i % height } else { i % height };
            (i / height * self.parent[1] + self.corner[0] + y) * self.parent[2] + self.corner[1]
        });
        rows.flat_map(|start| start..start + width * channels).collect()
    }
}

macro_rules! region {
    ($borrow:expr, $placement:expr, $shape:expr) => {{
        let ([top, left], [_, height, width, channels]) = ($placement.corner, $shape);
        let rows = $borrow
            .narrow(1, top..top + height)
            .unwrap()
            .narrow(2, left..left + width * channels)
            .unwrap();
        if $placement.upside_down { rows.flip(1).unwrap() } else { rows }.reshape($shape).unwrap()
    }};
}

fn saturate_u8(value: i64) -> u8 {
    value.clamp(0, 255) as u8
}

fn saturate_i16(value: i64) -> i16 {
    value.clamp(-32768, 32767) as i16
}

fn check(stream: &Stream, rng: &mut Rng, size: [usize; 2], shape: [usize; 4]) {
    let spec = random_spec(rng, size, shape[3]);
    if rng.bool() {
        check_as(stream, rng, &spec, shape, saturate_u8, PackVariant::Tiled);
    } else {
        check_as(stream, rng, &spec, shape, saturate_i16, PackVariant::Tiled);
    }
}

fn check_as<U: ConvolutionOutput>(
    stream: &Stream,
    rng: &mut Rng,
    spec: &Spec,
    shape: [usize; 4],
    saturate: fn(i64) -> U,
    packing: PackVariant,
) {
    let (from, to) = (Placement::random(rng, shape), Placement::random(rng, shape));
    let buffer: Vec<u8> = (0..from.parent.iter().product()).map(|_| rng.u8(..)).collect();
    let pixels: Vec<u8> = from.places(shape).into_iter().map(|at| buffer[at]).collect();
    let poison: Vec<U> =
        (0..to.parent.iter().product()).map(|_| saturate(rng.i64(1..255))).collect();
    let images = pixels.chunks(pixels.len() / shape[0]);
    let results = images.flat_map(|image| spec.apply(image, [shape[1], shape[2], shape[3]]));
    let mut expected = poison.clone();
    for (at, result) in to.places(shape).into_iter().zip(results) {
        expected[at] = result.map_or(poison[at], saturate);
    }

    let input = stream.upload(&buffer, from.parent).unwrap();
    let convolution = spec.convolution().layout(ImageLayout::Interleaved);
    let direct = spec.size.contains(&1) || spec.size.iter().all(|&len| len <= 255);
    let methods =
        [direct.then_some(Method::Direct), convolution.is_separable().then_some(Method::Separable)];
    let tiled = |method| super::VARIANTS.map(|kind| (method, Some(kind)));
    let ways: Vec<_> = match packing {
        PackVariant::Tiled => methods.into_iter().flatten().flat_map(tiled).collect(),
        _ => methods.into_iter().flatten().map(|method| (method, None)).collect(),
    };
    let bands = convolution.is_separable() && packing == PackVariant::Tiled;
    let bands = bands.then_some((Method::Separable, Some(ConvolutionVariant::Bands)));
    for (method, variant) in ways.into_iter().chain(bands) {
        let mut output = stream.upload(&poison, to.parent).unwrap();
        let convolution = convolution.clone().method(method);
        let (image, span) = (region!(input.view(), from, shape), region!(output.span(), to, shape));
        forcing(packing, || forcing(variant, || convolution.run(stream, image, span))).unwrap();
        let got = stream.download(&output).unwrap();
        if let Some(at) = (0..got.len()).find(|&at| got[at] != expected[at]) {
            let (got, expected, parent) = (got[at], expected[at], to.parent);
            panic!(
                "{method:?}, {variant:?}, {shape:?}: {got:?} for {expected:?} at {at} of {parent:?}, {spec:?}"
            );
        }
    }
    assert!(stream.download(&input).unwrap() == buffer, "the input was written");
}

#[test]
fn every_rectangle_of_sides_3_to_9_across_several_blocks() {
    let mut sizes = (0..16).map(|i| [3 + i / 4 * 2, 3 + i % 4 * 2]);
    support::for_seeds(16, |stream, rng| {
        let shape = [1, rng.usize(130..150), rng.usize(513..560), 1];
        check(stream, rng, sizes.next().unwrap(), shape);
    });
}

#[test]
fn channels_batches_and_sizes_up_to_31() {
    support::for_seeds(60, |stream, rng| {
        let channels = rng.usize(1..=4);
        let largest = rng.choice([4, 9, 16, 31]).unwrap();
        let size = [rng.usize(1..=largest), rng.usize(1..=largest)];
        let shape = [rng.usize(1..3), rng.usize(1..45), rng.usize(1..330 / channels), channels];
        check(stream, rng, size, shape);
    });
}

#[test]
fn images_smaller_than_the_taps() {
    support::for_seeds(120, |stream, rng| {
        let size = [rng.usize(1..14), rng.usize(1..14)];
        let shape = [rng.usize(1..3), rng.usize(1..5), rng.usize(1..20), rng.usize(1..=4)];
        check(stream, rng, size, shape);
    });
}

#[test]
fn taps_of_several_panels() {
    let mut sizes =
        [[255, 255], [1, 4095], [4095, 1], [70, 230], [300, 260], [130, 3], [2, 250], [65, 55]]
            .into_iter();
    support::for_seeds(8, |stream, rng| {
        let shape = [1, rng.usize(1..6), rng.usize(1..12), rng.usize(1..=4)];
        check(stream, rng, sizes.next().unwrap(), shape);
    });
}

#[test]
fn several_panels_across_several_blocks() {
    let mut sizes = [[140, 2], [1, 300]].into_iter();
    support::for_seeds(2, |stream, rng| check(stream, rng, sizes.next().unwrap(), [1, 40, 70, 3]));
}

#[test]
fn long_factors_across_several_blocks() {
    let mut sizes = [[33, 5], [34, 3], [161, 2], [162, 3], [400, 2], [6, 80]].into_iter();
    support::for_seeds(6, |stream, rng| {
        let (size, channels) = (sizes.next().unwrap(), rng.usize(3..=4));
        let most = rng.choice([1, 49, 3000, i16::MAX]).unwrap();
        let [column, row] = size.map(|len| (0..len).map(|_| rng.i16(-most / 2..=most)).collect());
        let taps = Taps::Factors { row, column };
        let spec = Spec { taps, scale: 0, ..random_spec(rng, size, channels) };
        let shape = [2, rng.usize(33..45), rng.usize(130..150) / channels, channels];
        check_as(stream, rng, &spec, shape, saturate_i16, PackVariant::Tiled);
    });
}

#[test]
fn each_unrolled_kernel() {
    let kinds = [
        ("", 1, 49, "u8"),
        ("_2digits", 1, 3000, "u8"),
        ("_2patches", 3, 49, "u8"),
        ("", 1, 49, "i16"),
    ];
    let mut kernels = kinds.into_iter().flat_map(|kind| [3, 5, 7, 9].map(|rows| (kind, rows)));
    support::for_seeds(16, |stream, rng| {
        let ((suffix, channels, most, output), rows) = kernels.next().unwrap();
        let size = [
            rows - rng.usize(..2),
            if channels == 1 { rng.usize(1..=9) } else { rng.usize(5..=9) | 1 },
        ];
        let taps = (0..size[0] * size[1])
            .map(|i| if i == 0 { most } else { rng.i16(-most / 4..most / 2) });
        let (taps, anchor) = (Taps::Matrix(taps.collect()), size.map(|len| len / 2));
        let scale = if output == "u8" { (most as u64 * size[0] as u64).min(32767) } else { 1 };
        let spec = Spec { taps, anchor, flipped: false, scale, ..random_spec(rng, size, channels) };
        let shape = [1, rng.usize(130..140), rng.usize(540..600) / channels, channels];

        let convolution = spec.convolution().layout(ImageLayout::Interleaved);
        let image = stream.zeros::<u8>(shape).unwrap();
        let plan = stream.device().plan(|stream| match output {
            "u8" => convolution.apply::<u8>(stream, &image).map(drop),
            _ => convolution.apply::<i16>(stream, &image).map(drop),
        });
        assert_eq!(
            plan.unwrap().launches()[0].name(),
            format!("convolve_unrolled_{output}_h{rows}{suffix}")
        );
        match output {
            "u8" => check_as(stream, rng, &spec, shape, saturate_u8, PackVariant::Tiled),
            _ => check_as(stream, rng, &spec, shape, saturate_i16, PackVariant::Tiled),
        }
    });
}

#[test]
fn each_band_kernel() {
    let kernels = [
        ("h17", 1, 1..=17),
        ("h17", 2, 1..=17),
        ("h33_whole", 1, 18..=33),
        ("h65", 1, 34..=65),
        ("h129", 1, 66..=129),
        ("c3_h17_whole", 3, 1..=17),
        ("c3_h33", 3, 18..=33),
        ("c3_h65", 3, 34..=65),
        ("c4_h17", 4, 1..=17),
        ("c4_h33", 4, 18..=33),
        ("c4_h65", 4, 34..=65),
    ];
    let mut cases = kernels.iter().flat_map(|kernel| super::ROUNDINGS.map(|way| (kernel, way)));
    support::for_seeds(33, |stream, rng| {
        let ((name, channels, heights), rounding) = cases.next().unwrap();
        let size = [rng.usize(heights.clone()), rng.usize(1..=(600 / heights.end()).min(20))];
        // Taps of either sign, whose sizes add up to at most 256.
        let [column, row] = size.map(|len| {
            let most = (256 / len) as i16;
            (0..len).map(|_| rng.i16(-most / 3..=most)).collect::<Vec<_>>()
        });
        let [down, across] = [&column, &row].map(|taps| i64::from(taps.iter().sum::<i16>()));
        let scale = (down * across).unsigned_abs().next_power_of_two();
        let taps = Taps::Factors { row, column };
        let spec = Spec { taps, scale, rounding, ..random_spec(rng, size, *channels) };
        let shape = [1, rng.usize(9..20), rng.usize(400..430) / channels, *channels];

        let form = if *channels > 2 { BandForm::Parted } else { BandForm::Separable };
        let convolution = spec.convolution().layout(ImageLayout::Interleaved).border(Border::Wrap);
        let image = stream.zeros::<u8>(shape).unwrap();
        let apply = |stream: &Stream| convolution.apply::<u8>(stream, &image).map(drop);
        forcing(FilterVariant::Bands(form), || {
            let plan = forcing(ConvolutionVariant::Bands, || stream.device().plan(apply));
            assert_eq!(plan.unwrap().launches()[0].name(), format!("band_separable_u8_{name}"));
            check_as(stream, rng, &spec, shape, saturate_u8, PackVariant::Tiled);
        });
    });
}

fn check_packed(
    packing: PackVariant,
    stream: &Stream,
    rng: &mut Rng,
    size: [usize; 2],
    shape: [usize; 4],
) {
    // A matrix whose sums need 64 bits is never packed.
    let is_packed = |spec: &Spec| {
        let convolution = spec.convolution().border(Border::Wrap);
        let image = stream.zeros::<u8>([1, 1]).unwrap();
        let plan = stream.device().plan(|stream| convolution.apply::<u8>(stream, &image).map(drop));
        plan.unwrap().launches()[0].name() == "convolve_packed"
    };
    let mut specs = std::iter::repeat_with(|| random_spec(rng, size, shape[3])).take(50);
    let spec = forcing(packing, || specs.find(is_packed)).unwrap();
    if rng.bool() {
        check_as(stream, rng, &spec, shape, saturate_u8, packing);
    } else {
        check_as(stream, rng, &spec, shape, saturate_i16, packing);
    }
}

/// Where the strides allow it, such a batch is run as one tall image.
#[test]
fn one_row_of_taps_on_batches_of_low_images() {
    support::for_seeds(20, |stream, rng| {
        let shape = [rng.usize(2..14), rng.usize(1..4), rng.usize(1..150), rng.usize(1..=3)];
        let width = rng.choice([1, 4, 9, 100]).unwrap();
        check(stream, rng, [1, width], shape);
    });
}

#[test]
fn batches_of_small_images_that_share_blocks() {
    support::for_seeds(80, |stream, rng| {
        let [height, width, channels] = random_small_image(rng);
        let most = rng.choice([3, 5, 13]).unwrap();
        let images = (rng.usize(..60_000 / most) / (height * width * channels)).clamp(2, 200);
        let size = [rng.usize(1..=most), rng.usize(1..=most)];
        check_packed(PackVariant::Packed, stream, rng, size, [images, height, width, channels]);
    });
}

#[test]
fn pieces_of_images_at_every_edge() {
    support::for_seeds(60, |stream, rng| {
        let shape = [rng.usize(1..3), rng.usize(1..28), rng.usize(1..22), rng.usize(1..=4)];
        let size = [rng.usize(1..=11), rng.usize(1..=11)];
        check_packed(PackVariant::Pieces, stream, rng, size, shape);
    });
}

#[test]
fn long_factors_on_images_that_share_blocks() {
    let mut sizes = [[25, 25], [41, 37], [1, 236], [236, 1], [4, 120], [61, 2]].into_iter().cycle();
    support::for_seeds(18, |stream, rng| {
        let (size, channels) = (sizes.next().unwrap(), rng.usize(1..=3));
        // The last two give the largest sums of either sign.
        let values = [-10..=49, -300..=3000, 32600..=i16::MAX, i16::MIN..=-32600];
        let values = rng.choice(values).unwrap();
        let [column, row] = size.map(|len| (0..len).map(|_| rng.i16(values.clone())).collect());
        let (taps, border) = (Taps::Factors { row, column }, Border::Reflect101);
        let spec = Spec { taps, border, scale: 0, ..random_spec(rng, size, channels) };
        let shape = [rng.usize(2..6), rng.usize(7..20), rng.usize(7..16), channels];

        let convolution = spec.convolution().layout(ImageLayout::Interleaved);
        let image = stream.zeros::<u8>(shape).unwrap();
        let apply = |stream: &Stream| convolution.apply::<i16>(stream, &image).map(drop);
        let plan = forcing(PackVariant::Packed, || stream.device().plan(apply));
        assert_eq!(plan.unwrap().launches()[0].name(), "convolve_packed");
        check_as(stream, rng, &spec, shape, saturate_i16, PackVariant::Packed);
    });
}

mod stress {
    use super::*;

    #[test]
    fn a_large_batch_of_narrow_images_takes_taller_tiles() {
        support::for_seeds(1, |stream, rng| {
            let taps = Taps::Matrix((0..9).map(|_| rng.i16(1..50)).collect());
            let spec = Spec { taps, scale: 0, ..random_spec(rng, [3, 3], 1) };
            let shape = [4 * stream.device().info().multiprocessors() as usize, 130, 260, 1];
            let convolution = spec.convolution().layout(ImageLayout::Interleaved);
            let image = stream.zeros::<u8>(shape).unwrap();
            let plan =
                stream.device().plan(|stream| convolution.apply::<u8>(stream, &image).map(drop));
            assert_eq!(plan.unwrap().launches()[0].grid()[1], 2);
            check_as(stream, rng, &spec, shape, saturate_u8, PackVariant::Tiled);
        });
    }
}
