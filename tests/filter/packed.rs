//! Small images that share a block, and pieces of long ones, against the reference.

use super::{
    properties::{assert_each_gives, random_spec},
    reference::{Pixel, Spec},
};
use crate::{
    border::reference::{Embedded, random_small_image},
    support,
};
use fastrand::Rng;
use selvedge::{
    Border, Filter, FilterOutput, ImageLayout, Method, Stream, Tensor, f16,
    internals::{PackVariant, forcing},
};

fn check_typed<T: Pixel, U: Pixel + FilterOutput<T>>(
    stream: &Stream,
    rng: &mut Rng,
    variant: PackVariant,
    size: [usize; 2],
    shape: [usize; 4],
) {
    let spec = random_spec::<T>(rng, size, shape[3]);
    let input = Embedded::new(rng, shape, |rng| T::random(rng, 8 * size[0] * size[1] + 50));
    let (filter, kernel) = match variant {
        PackVariant::Ungathered => (spec.filter().method(Method::Direct), "filter_ungathered"),
        _ => (spec.filter(), "filter_packed"),
    };
    let mut ways = vec![("packed", filter.clone(), None)];
    if filter.factors().is_some() && variant != PackVariant::Ungathered {
        ways.push(("packed factors", filter.clone().method(Method::Separable), None));
    }
    let (image, is_written) = (stream.zeros::<T>(shape).unwrap(), has_valid_pixels(&spec, shape));
    let plan = stream.device().plan(|stream| filter.apply::<U, T>(stream, &image).map(drop));
    let launches = plan.unwrap().launches().to_vec();
    let is_launched = launches.iter().any(|launch| launch.name().starts_with(kernel));
    assert_eq!(is_launched, is_written, "{kernel} on {shape:?} under {size:?}");
    assert_each_gives::<T, U>(stream, rng, ways, &spec, input, shape);
}

fn has_valid_pixels(spec: &Spec, shape: [usize; 4]) -> bool {
    spec.border != Border::Undefined || spec.size[0] <= shape[1] && spec.size[1] <= shape[2]
}

/// Goes through the pairs of types, with the size of the taps and the shape that `draw` gives.
fn check(
    variant: PackVariant,
    seeds: u64,
    mut draw: impl FnMut(&mut Rng) -> ([usize; 2], [usize; 4]),
) {
    type Check = fn(&Stream, &mut Rng, PackVariant, [usize; 2], [usize; 4]);
    let checks: [Check; 11] = for_type_pairs!(check_typed);
    let mut checks = checks.into_iter().cycle();
    support::for_seeds(seeds, |stream, rng| {
        let (size, shape) = draw(rng);
        forcing(variant, || checks.next().unwrap()(stream, rng, variant, size, shape));
    });
}

#[test]
fn batches_of_several_packs() {
    // Under one row of taps the batch becomes one tall image, which only a gather can cut.
    for (variant, rows) in [(PackVariant::Packed, 1..6), (PackVariant::Ungathered, 2..6)] {
        check(variant, 66, |rng| {
            let [height, width, channels] = random_small_image(rng);
            let images = (rng.usize(2000..12_000) / (height * width * channels)).clamp(2, 150);
            let size =
                if rng.u8(..3) == 0 { [3, 3] } else { [rng.usize(rows.clone()), rng.usize(1..6)] };
            (size, [images, height, width, channels])
        });
    }
}

#[test]
fn every_height_of_taps() {
    for (variant, most) in [(PackVariant::Packed, 20), (PackVariant::Ungathered, 5)] {
        let mut heights = (1..=most).cycle();
        check(variant, 40, |rng| {
            let shape = [3, rng.usize(1..20), rng.usize(1..12), rng.usize(1..=2)];
            ([heights.next().unwrap(), rng.usize(1..=12)], shape)
        });
    }
}

#[test]
fn pieces_at_every_edge() {
    check(PackVariant::Pieces, 110, |rng| {
        let most = rng.choice([4, 4, 15]).unwrap();
        let shape = [rng.usize(1..3), rng.usize(1..28), rng.usize(1..22), rng.usize(1..=4)];
        ([rng.usize(1..=most), rng.usize(1..=most)], shape)
    });
}

#[test]
fn long_thin_images() {
    check(PackVariant::Packed, 22, |rng| {
        let (long, short, channels) = (rng.usize(900..1500), rng.usize(1..8), rng.usize(1..=3));
        let [height, width] = if rng.bool() { [long, short] } else { [short, long] };
        ([rng.usize(1..5), rng.usize(1..5)], [1, height, width, channels])
    });
}

/// Each image has its own value, so one that saw a neighbour would change.
#[test]
fn flat_images_stay_flat_in_two_batch_axes() {
    let stream = support::stream();
    let levels: Vec<u16> = (0..3 * 20).map(|image| u16::MAX - 1009 * image).collect();
    let pixels: Vec<u16> = levels.iter().flat_map(|&level| [level; 7 * 9]).collect();
    let filters = [
        (Filter::from_slice(&[1.0 / 240.0; 240], [15, 16]), [3, 20], PackVariant::Packed),
        (Filter::box_blur([31, 31]), [20, 3], PackVariant::Packed),
        (Filter::gaussian([5, 5], [1.1; 2]), [20, 3], PackVariant::Packed),
        (Filter::from_slice(&[0.01; 100], [5, 20]), [3, 20], PackVariant::Ungathered),
    ];
    for (filter, batch, variant) in filters {
        let filter = filter.unwrap().layout(ImageLayout::Planar);
        let input = stream.upload(&pixels, [batch[0], batch[1], 7, 9]).unwrap();
        let mut parent: Tensor<u16> = stream.zeros([batch[0], batch[1] + 1, 7, 9]).unwrap();
        let output = parent.span().narrow(1, 1..).unwrap();
        forcing(variant, || filter.run(&stream, &input, output)).unwrap();
        assert_eq!(stream.download(parent.view().narrow(1, 1..).unwrap()).unwrap(), pixels);
    }
}

#[test]
fn the_planner_packs_what_would_leave_tiles_empty() {
    let stream = support::stream();
    let is_packed = |shape: [usize; 3]| {
        let filter = Filter::new([[0.1; 3]; 3]).unwrap().layout(ImageLayout::Planar);
        let image = stream.zeros::<f16>(shape).unwrap();
        let plan = stream.device().plan(|stream| filter.apply::<f16, _>(stream, &image).map(drop));
        ["filter_packed", "filter_ungathered_f16"].contains(&plan.unwrap().launches()[0].name())
    };
    for shape in [[5000, 7, 7], [500, 20, 33], [1, 50_000, 9], [1, 9, 100_000]] {
        assert!(is_packed(shape), "{shape:?}");
    }
    for shape in [[1, 64, 64], [1, 2048, 2048], [100, 128, 256]] {
        assert!(!is_packed(shape), "{shape:?}");
    }
}

/// Their columns are mostly padding, so a first guess at a piece may be too large for any pack.
#[test]
fn images_of_a_few_rows_are_cut_into_pieces_that_fit() {
    let stream = support::stream();
    for (height, taps, channels) in (0..8 * 4 * 3).map(|i| (1 + i % 8, 1 + i / 8 % 4, 1 + i / 32)) {
        let image = stream.zeros::<u8>([1, height, 20_000, channels]).unwrap();
        let filter = Filter::separable([0.3, 0.7], &[0.1, 0.2, 0.3, 0.4][..taps]).unwrap();
        for method in [Method::Direct, Method::Separable] {
            let filter = filter.clone().layout(ImageLayout::Interleaved).method(method);
            let apply = |stream: &Stream| filter.apply::<u8, _>(stream, &image).map(drop);
            let plan = forcing(PackVariant::Packed, || stream.device().plan(apply)).unwrap();
            let case = (height, taps, channels, method);
            assert_eq!(plan.launches()[0].name(), "filter_packed", "{case:?}");
        }
    }
}
