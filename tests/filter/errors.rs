//! Bad input names its argument, and leaves the output as it was.

use crate::{border::errors::assert_names, support};
use selvedge::{Border, Device, Filter, ImageLayout, Method};

#[test]
fn taps_must_be_finite_and_within_the_limits() {
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        assert_names(Filter::new([[1.0, bad], [1.0, 1.0]]), "taps");
        assert_names(Filter::separable([1.0], [1.0, bad]), "horizontal");
        assert_names(Filter::separable([bad], [1.0]), "vertical");
    }
    assert_names(Filter::from_slice(&[1.0; 8], [3, 3]), "taps");
    assert_names(Filter::from_slice(&[], [0, 3]), "taps");
    assert_names(Filter::from_slice(&[1.0; 512], [2, 256]), "taps");
    assert_names(Filter::from_slice(&[1.0; 4096], [1, 4096]), "taps");
    assert_names(Filter::separable([1.0; 4096], [1.0]), "taps");
    assert_names(Filter::separable([1.0], []), "taps");
}

#[test]
fn named_filters_refuse_what_they_cannot_make() {
    assert_names(Filter::gaussian([3, 3], [f64::NAN, 1.0]), "sigma");
    assert_names(Filter::gaussian([3, 3], [1.0, f64::INFINITY]), "sigma");
    assert_names(Filter::gaussian([3, 0], [1.0, 0.0]), "sigma");
    assert_names(Filter::gaussian([3, 4], [1.0, 1.0]), "size");
    assert_names(Filter::gaussian([0, 0], [1e300, 1.0]), "sigma");
    assert_names(Filter::box_blur([0, 3]), "size");
    assert_names(Filter::gaussian([4097, 0], [1.0, 1.0]), "size");
    assert_names(Filter::box_blur([usize::MAX, 3]), "size");
    for (order, size) in [([0, 0], 3), ([3, 0], 3), ([0, 3], 1), ([0, usize::MAX], 5)] {
        assert_names(Filter::sobel(order, size), "order");
    }
    assert_names(Filter::scharr([1, 1]), "order");
    for size in [0, 4, 33] {
        assert_names(Filter::sobel([0, 1], size), "size");
        assert_names(Filter::laplacian(size), "size");
    }
}

#[test]
fn a_refused_run_writes_nothing() {
    let stream = support::stream();
    let mut output = stream.upload(&[7u8; 48], [4, 4, 3]).unwrap();
    let plain = Filter::new([[1.0; 3]; 2]).unwrap();
    let filter = || plain.clone().layout(ImageLayout::Interleaved);
    let mut refuses = |filter: Filter, shape: [usize; 3], argument| {
        assert_names(
            filter.run(&stream, &stream.zeros::<u8>(shape).unwrap(), &mut output),
            argument,
        );
    };
    refuses(filter().anchor([2, 0]), [4, 4, 3], "anchor");
    refuses(filter().anchor([0, 3]), [4, 4, 3], "anchor");
    refuses(filter().gain(f32::INFINITY), [4, 4, 3], "gain");
    refuses(filter().delta(f32::NAN), [4, 4, 3], "delta");
    refuses(filter().border(Border::constant([1, 2])), [4, 4, 3], "border");
    refuses(filter().method(Method::Separable), [4, 4, 3], "method");
    refuses(Filter::box_blur([256, 2]).unwrap().method(Method::Direct), [4, 4, 3], "method");
    refuses(filter(), [4, 4, 0], "input");
    refuses(plain.clone(), [4, 4, 3], "input");
    refuses(filter(), [4, 5, 3], "output");
    let foreign = Device::emulated().stream().unwrap().zeros::<u8>([4, 4, 3]).unwrap();
    assert_names(filter().run(&stream, &foreign, &mut output), "input");
    assert_eq!(stream.download(&output).unwrap(), [7; 48]);
}

#[test]
fn factors_are_not_multiplied_out_past_f32() {
    let stream = support::stream();
    let image = stream.upload(&[2f32.powi(-100)], [1, 1]).unwrap();
    let filter = Filter::separable([2f32.powi(70)], [2f32.powi(70)]).unwrap();
    let result = filter.apply::<f32, _>(&stream, &image).unwrap();
    assert_eq!(stream.download(&result).unwrap(), [2f32.powi(40)]);
    assert_names(filter.method(Method::Direct).apply::<f32, _>(&stream, &image), "method");
}

#[test]
fn a_bad_shape_is_named_before_its_output_is_allocated() {
    let stream = support::stream();
    let pixel = stream.zeros::<u8>([1]).unwrap();
    let line = pixel.view().broadcast_to([1 << 50]).unwrap();
    assert_names(Filter::box_blur([3, 3]).unwrap().apply::<u8, _>(&stream, line), "input");
}
