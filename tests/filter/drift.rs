//! Long sums must not drift: a flat image stays flat under taps that are not negative and sum to 1.

use crate::support;
use selvedge::{
    Border, DepthwiseFilter, DeviceTaps, Filter, ImageLayout, Method, Result, Stream, Tensor,
    VolumeFilter, f16,
    internals::{CorrelationVariant, FilterVariant, forcing},
};

/// Every kernel that can take the filter must leave the image as it is.
#[track_caller]
fn assert_stays_flat(filter: Filter, value: u16, method: Method) {
    let stream = support::stream();
    let image = stream.upload(&[value; 6], [2, 3]).unwrap();
    let constant = filter.clone().border(Border::constant(value));
    let ways = [
        (filter.clone(), None),
        (filter.method(method), None),
        (constant, Some(FilterVariant::TwoPasses)),
    ];
    for (way, (filter, variant)) in ways.into_iter().enumerate() {
        let got = forcing(variant, || filter.apply::<u16, _>(&stream, &image)).unwrap();
        assert_eq!(stream.download(&got).unwrap(), [value; 6], "{:?}, way {way}", filter.size());
    }
}

/// Each of the others is just under half a unit in the last place of the sum that it joins.
fn one_large_tap_and_many_tiny(count: usize) -> Vec<f32> {
    let tiny = 0.98 * 2f64.powi(-25);
    let large = 1.0 - tiny * (count - 1) as f64;
    (0..count).map(|tap| if tap == 0 { large } else { tiny } as f32).collect()
}

#[test]
fn under_large_boxes() {
    for side in [81, 1001, 2001, 4095] {
        assert_stays_flat(Filter::box_blur([side; 2]).unwrap(), 60000, Method::Separable);
    }
}

#[test]
fn under_the_largest_matrix_of_equal_taps() {
    let filter = Filter::from_slice(&vec![1.0 / 65025.0; 65025], [255, 255]).unwrap();
    assert_stays_flat(filter, 60001, Method::Direct);
}

#[test]
fn under_taps_that_all_round_one_way() {
    for len in [81, 300, 4095] {
        let taps = one_large_tap_and_many_tiny(len);
        assert_stays_flat(Filter::separable(&taps, &taps).unwrap(), 65535, Method::Separable);
    }
    for size in [[17, 17], [60, 45], [4095, 1]] {
        let taps = one_large_tap_and_many_tiny(size[0] * size[1]);
        assert_stays_flat(Filter::from_slice(&taps, size).unwrap(), 65535, Method::Direct);
    }
}

#[test]
fn under_wide_gaussians() {
    for (side, value) in [(401, 65535), (1501, 60001), (4095, 43691)] {
        assert_stays_flat(Filter::gaussian([side; 2], [0.0; 2]).unwrap(), value, Method::Separable);
    }
}

/// The planner's choice and the tile kernels must both keep the brightest level.
#[track_caller]
fn assert_keeps_white(
    shape: &[usize],
    call: impl Fn(&Stream, &Tensor<u16>) -> Result<Tensor<u16>>,
) {
    let stream = support::stream();
    let image = stream.upload(&vec![u16::MAX; shape.iter().product()], shape).unwrap();
    for way in [None, Some(CorrelationVariant::Tiles)] {
        let got = stream.download(&forcing(way, || call(&stream, &image)).unwrap()).unwrap();
        assert_eq!(got.iter().min(), Some(&u16::MAX), "{way:?}");
    }
}

#[test]
fn with_strides_channels_and_taps_on_the_device() {
    let (shape, layout) = ([2, 3, 8], ImageLayout::Interleaved);
    for size @ [height, width] in [[15, 16], [17, 17], [63, 45], [1, 901], [601, 1]] {
        let taps = one_large_tap_and_many_tiny(height * width);
        let filter = Filter::from_slice(&taps, size).unwrap().layout(layout).stride([2, 1]);
        assert_keeps_white(&shape, |stream, image| filter.apply(stream, image));
        assert_keeps_white(&shape, |stream, image| {
            let taps = stream.upload(&taps, size)?;
            DepthwiseFilter::new(size)?.layout(layout).apply(
                stream,
                image,
                DeviceTaps::matrix(&taps),
            )
        });
    }
    for size in [[120, 120], [150, 150], [3, 901], [601, 3]] {
        let [column, row] = size.map(one_large_tap_and_many_tiny);
        let filter = Filter::separable(&column, &row).unwrap().layout(layout).stride([1, 2]);
        assert_keeps_white(&shape, |stream, image| filter.apply(stream, image));
        assert_keeps_white(&shape, |stream, image| {
            let (column, row) =
                (stream.upload(&column, [size[0]])?, stream.upload(&row, [size[1]])?);
            let taps = DeviceTaps::separable(&column, &row);
            DepthwiseFilter::new(size)?.layout(layout).apply(stream, image, taps)
        });
    }
}

#[test]
fn along_a_long_signal() {
    let filter = Filter::from_slice(&one_large_tap_and_many_tiny(301), [1, 301]).unwrap();
    assert_keeps_white(&[1, 66000], |stream, signal| filter.apply(stream, signal));
}

#[test]
fn in_volumes() {
    let tiny =
        [[9, 120, 120], [3, 1, 401], [901, 1, 5]].map(|size| size.map(one_large_tap_and_many_tiny));
    let equal = [81, 301, 901].map(|len| [(); 3].map(|()| vec![1.0 / len as f32; len]));
    for [depth, column, row] in tiny.into_iter().chain(equal) {
        let filter = VolumeFilter::separable(depth, column, row).unwrap();
        assert_keeps_white(&[2, 3, 4], |stream, volume| filter.apply(stream, volume));
    }
}

/// Their sums run further before they are carried.
#[test]
fn into_halves() {
    let (stream, level) = (support::stream(), f16::from_bits(0x3bff));
    let image = stream.upload(&[level; 24], [2, 3, 4]).unwrap();
    for size @ [height, width] in [[40, 48], [101, 101]] {
        let taps = stream.upload(&one_large_tap_and_many_tiny(height * width), size).unwrap();
        let filter = DepthwiseFilter::new(size).unwrap().layout(ImageLayout::Interleaved);
        let apply = || filter.apply::<f16, _>(&stream, &image, DeviceTaps::matrix(&taps));
        let got = forcing(CorrelationVariant::Tiles, apply).unwrap();
        assert_eq!(stream.download(&got).unwrap(), [level; 24], "{size:?}");
    }
}
