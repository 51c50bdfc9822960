//! Which kernels run, and how many.

use crate::support;
use selvedge::{
    Filter, ImageLayout,
    internals::{FilterVariant, PackVariant, forcing},
};

/// For a pitched, unaligned batch of colour images, in tiles.
fn kernels(filter: Filter) -> Vec<String> {
    let stream = support::stream();
    let input = stream.zeros::<u8>([2, 3, 20, 31, 3]).unwrap();
    let mut output = stream.zeros::<u8>([2, 3, 20, 30, 3]).unwrap();
    let (filter, region) =
        (filter.layout(ImageLayout::Interleaved), input.view().narrow(3, 1..).unwrap());
    let plan = forcing(PackVariant::Tiled, || {
        stream.device().plan(|stream| filter.run(stream, region, &mut output)).unwrap()
    });
    plan.launches().iter().map(|launch| launch.name().to_owned()).collect()
}

#[test]
fn a_batch_takes_one_launch_unless_separable_taps_are_long() {
    let kernels = |filter| forcing(FilterVariant::MultiplyAdds, || kernels(filter));
    let ramp = |len: usize| Vec::from_iter((1..=len).map(|tap| 0.1 * tap as f32));
    let matrix = |size: [usize; 2]| Filter::from_slice(&ramp(size[0] * size[1]), size).unwrap();
    assert_eq!(kernels(matrix([5, 5])), ["filter_unrolled_u8_h5"]);
    assert_eq!(kernels(matrix([9, 21])), ["filter_direct_u8"]);
    assert_eq!(kernels(matrix([255, 255])), ["filter_direct_u8"]);
    assert_eq!(kernels(matrix([4095, 1])), ["filter_direct_u8"]);
    assert_eq!(kernels(matrix([1, 864])), ["filter_row_u8"]);
    let factors = |size: [usize; 2]| Filter::separable(ramp(size[0]), ramp(size[1])).unwrap();
    assert_eq!(kernels(factors([31, 31])), ["filter_separable_u8"]);
    assert_eq!(kernels(factors([3, 82])), ["filter_row_u8", "filter_direct_f32"]);
    assert_eq!(kernels(factors([82, 3])), ["filter_row_u8", "filter_column_f32"]);
}

#[test]
fn taps_with_exact_sums_go_to_the_tensor_cores() {
    let blur = Filter::gaussian([3, 3], [0.0; 2]).unwrap();
    assert_eq!(kernels(blur.clone()), ["convolve_unrolled_u8_h3"]);
    assert_eq!(kernels(blur.clone().gain(0.25)), ["convolve_unrolled_u8_h3"]);
    for inexact in [blur.clone().gain(0.3), blur.clone().gain(-1.0), blur.delta(0.5)] {
        assert!(!kernels(inexact)[0].starts_with("convolve"));
    }
}
