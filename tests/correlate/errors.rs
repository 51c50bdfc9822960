//! Bad input names its argument, and leaves the output as it was.

use crate::{border::errors::assert_names, support};
use selvedge::{
    Border, Convolution, DepthwiseFilter, Device, DeviceTaps, Error, Filter,
    ImageLayout::{Interleaved, Planar},
    Method, Result, Stream, Tensor, VolumeFilter,
};

/// `call` is given an input and an output of these shapes.
#[track_caller]
fn assert_refuses(
    stream: &Stream,
    [input, output]: [&[usize]; 2],
    argument: &str,
    call: impl FnOnce(&Tensor<u8>, &mut Tensor<u8>) -> Result<()>,
) {
    let poison = vec![7; output.iter().product()];
    let mut output = stream.upload(&poison, output).unwrap();
    assert_names(call(&stream.zeros(input).unwrap(), &mut output), argument);
    assert_eq!(stream.download(&output).unwrap(), poison);
}

fn foreign<T: selvedge::Element>(shape: &[usize]) -> Tensor<T> {
    Device::emulated().stream().unwrap().zeros(shape).unwrap()
}

#[test]
fn filters() {
    let stream = &support::stream();
    let plain = || Filter::new([[1.0; 3]; 2]).unwrap();
    let refuses = |filter: Filter, shapes: [&[usize]; 2], argument| {
        assert_refuses(stream, shapes, argument, |from, to| filter.run(stream, from, to));
    };
    // An empty batch launches nothing, and is checked all the same.
    for images in [2, 0] {
        let (whole, halved) = (&[images, 4, 7, 5][..], &[images, 2, 4, 5][..]);
        let filter = || plain().layout(Interleaved).stride([2, 2]);
        for (filter, argument) in [
            (filter().stride([0, 2]), "stride"),
            (filter().stride([2, 0]), "stride"),
            (filter().channel_gains([1.0; 4]), "channel_gains"),
            (filter().channel_gains([1.0]), "channel_gains"),
            (filter().channel_gains([1.0, 1.0, f32::NAN, 1.0, 1.0]), "channel_gains"),
            (filter().channel_deltas([]), "channel_deltas"),
            (filter().channel_deltas([f32::INFINITY; 5]), "channel_deltas"),
            (filter().border(Border::constant([1, 2, 3, 4])), "border"),
            (filter().border(Border::constant([1, 2, 3, 4, 256])), "border"),
            (filter().anchor([2, 0]), "anchor"),
            (filter().method(Method::Separable), "method"),
            (filter().output_layout(Planar), "output"),
        ] {
            refuses(filter, [whole, halved], argument);
        }
        refuses(filter(), [whole, whole], "output");
        refuses(filter(), [whole, &[images, 2, 3, 5]], "output");
        refuses(plain().layout(Planar).channel_gains([1.0; 5]), [whole; 2], "channel_gains");
    }
    refuses(plain().output_layout(Interleaved), [&[4, 4], &[4, 4, 1]], "output_layout");
    refuses(plain().channel_deltas([1.0; 2]), [&[4, 4]; 2], "channel_deltas");
    refuses(plain().channel_gains([1.0; 3]), [&[4, 4, 3]; 2], "input");

    let strided = plain().stride([2, 2]);
    assert_refuses(stream, [&[4, 4], &[2, 2]], "input", |_, to| {
        strided.run(stream, &foreign::<u8>(&[4, 4]), to)
    });
    let image = stream.zeros::<u8>([4, 4]).unwrap();
    assert_names(strided.run(stream, &image, &mut foreign::<u8>(&[2, 2])), "output");
    assert_names(plain().method(Method::Fourier).apply_as::<f64, _>(stream, &image), "method");
    assert_names(plain().stride([0, 1]).apply::<u8, _>(stream, &image), "stride");
    assert_names(plain().stride([0, 1]).output_shape([4, 4]), "stride");
    assert_names(plain().stride([0, 1]).valid_region([4, 4]), "stride");
}

#[test]
fn convolutions() {
    let (stream, whole, halved) = (&support::stream(), &[4, 7, 5][..], &[2, 4, 5][..]);
    let halve = || Convolution::pyr_down().layout(Interleaved);
    for (convolution, output, argument) in [
        (halve().stride([0, 2]), halved, "stride"),
        (halve().anchor([5, 0]), halved, "anchor"),
        (halve().border(Border::constant([1, 2, 3, 4])), halved, "border"),
        (halve().method(Method::Fourier), halved, "method"),
        (halve().output_layout(Planar), halved, "output"),
        (halve(), whole, "output"),
    ] {
        assert_refuses(stream, [whole, output], argument, |from, to| {
            convolution.run(stream, from, to)
        });
    }
}

#[test]
fn signals() {
    let (stream, shape) = (&support::stream(), &[4, 6, 3][..]);
    let row = || Filter::new([[1.0; 3]]).unwrap();
    for (filter, argument) in [
        (Filter::box_blur([3, 3]).unwrap().along(1), "taps"),
        (Filter::new([[1.0]; 3]).unwrap().along(1), "taps"),
        (Filter::new([[1.0, 2.0]; 2]).unwrap().along(1), "taps"),
        (row().along(1).stride([1, 0]), "stride"),
        (row().along(0).stride([2, 1]), "stride"),
        (row().along(1).stride([1, 2]), "output"),
        (row().along(1).anchor([0, 3]), "anchor"),
        (row().along(1).anchor([1, 0]), "anchor"),
        (row().along(1).output_layout(Planar), "output_layout"),
        (row().along(1).channel_gains([1.0; 3]), "channel_gains"),
        (row().along(1).border(Border::constant([1, 2, 3])), "border"),
        (row().along(0).border(Border::constant(-1)), "border"),
    ] {
        assert_refuses(stream, [shape; 2], argument, |from, to| filter.run(stream, from, to));
    }
    for (shape, axis) in [(shape, 3), (shape, -4), (&[], 0)] {
        let result = row().along(axis).apply::<u8, u8>(stream, &stream.zeros(shape).unwrap());
        assert!(matches!(result, Err(Error::Axis { axis: named, .. }) if named == axis), "{axis}");
    }
}

#[test]
fn taps_on_the_device() {
    let (stream, shape) = (&support::stream(), &[2, 4, 6, 3][..]);
    let filter = || DepthwiseFilter::new([3, 5]).unwrap().layout(Interleaved);
    let zeros = |shape: &[usize]| stream.zeros::<f32>(shape).unwrap();
    let refuses = |filter: DepthwiseFilter, taps: DeviceTaps, argument| {
        assert_refuses(stream, [shape; 2], argument, |from, to| filter.run(stream, from, taps, to));
    };
    let shapes: [&[usize]; 8] =
        [&[], &[15], &[5, 3], &[1, 5], &[2, 3, 5], &[0, 3, 5], &[3, 2, 3, 5], &[1, 2, 3, 3, 5]];
    for shape in shapes {
        refuses(filter(), DeviceTaps::matrix(&zeros(shape)), "taps");
    }
    let (matrix, column, row) = (&zeros(&[3, 5]), &zeros(&[3]), &zeros(&[5]));
    refuses(filter(), DeviceTaps::separable(row, row), "vertical");
    refuses(filter(), DeviceTaps::separable(column, column), "horizontal");
    refuses(filter(), DeviceTaps::separable(&zeros(&[2, 3]), row), "vertical");
    refuses(filter(), DeviceTaps::separable(column, &zeros(&[3, 1, 5])), "horizontal");
    refuses(filter(), DeviceTaps::matrix(&foreign::<f32>(&[3, 5])), "taps");
    refuses(filter(), DeviceTaps::separable(column, &foreign::<f32>(&[5])), "horizontal");
    for (filter, argument) in [
        (filter().stride([0, 1]), "stride"),
        (filter().stride([2, 1]), "output"),
        (filter().output_layout(Planar), "output"),
        (filter().anchor([3, 0]), "anchor"),
        (filter().border(Border::constant([1, 2])), "border"),
        (DepthwiseFilter::new([3, 5]).unwrap(), "input"),
    ] {
        refuses(filter, DeviceTaps::matrix(matrix), argument);
    }
    let wide = DepthwiseFilter::new([2, 256]).unwrap().layout(Planar);
    refuses(wide, DeviceTaps::matrix(&zeros(&[2, 256])), "taps");
    for size in [[0, 3], [3, 0], [4096, 1], [usize::MAX; 2]] {
        assert_names(DepthwiseFilter::new(size), "taps");
    }
}

#[test]
fn volumes() {
    assert_names(VolumeFilter::separable([f32::NAN], [1.0], [1.0]), "depth");
    assert_names(VolumeFilter::separable([1.0], [1.0, f32::INFINITY], [1.0]), "vertical");
    assert_names(VolumeFilter::separable([1.0], [1.0], [f32::NAN]), "horizontal");
    assert_names(VolumeFilter::separable([], [1.0], [1.0]), "depth");
    assert_names(VolumeFilter::separable([1.0], [1.0; 4096], [1.0]), "vertical");
    assert_names(VolumeFilter::gaussian([3, 4, 3], [1.0; 3]), "size");
    assert_names(VolumeFilter::gaussian([4097, 3, 3], [1.0; 3]), "size");
    for sigma in [f64::NAN, f64::INFINITY, -1.0, 1e300] {
        assert_names(VolumeFilter::gaussian([0; 3], [sigma, 1.0, 1.0]), "sigma");
    }

    let (stream, shape) = (&support::stream(), &[4, 5, 6][..]);
    let blur = || VolumeFilter::gaussian([3; 3], [1.0; 3]).unwrap();
    let refuses = |filter: VolumeFilter, shapes: [&[usize]; 2], argument| {
        assert_refuses(stream, shapes, argument, |from, to| filter.run(stream, from, to));
    };
    refuses(blur(), [&[5, 6]; 2], "input");
    refuses(blur().layout(Planar), [&[6]; 2], "input");
    refuses(blur().layout(Interleaved), [shape; 2], "input");
    refuses(blur().layout(Interleaved), [&[4, 5, 6, 0]; 2], "input");
    refuses(blur(), [&[2, 4, 5, 6]; 2], "input");
    refuses(blur(), [shape, &[4, 6, 5]], "output");
    for shape in [shape, &[0, 5, 6]] {
        refuses(blur().anchor([3, 0, 0]), [shape; 2], "anchor");
        refuses(blur().anchor([0, 0, usize::MAX]).flipped(true), [shape; 2], "anchor");
        refuses(blur().gain(f32::NAN), [shape; 2], "gain");
        refuses(blur().delta(f32::INFINITY), [shape; 2], "delta");
        refuses(blur().border(Border::constant([1, 2])), [shape; 2], "border");
        refuses(blur().border(Border::constant(0.5)), [shape; 2], "border");
    }
    assert_refuses(stream, [shape; 2], "input", |_, to| {
        blur().run(stream, &foreign::<u8>(shape), to)
    });
}

#[test]
fn a_bad_option_is_named_before_the_output_is_allocated() {
    let stream = &support::stream();
    let (pixel, taps) = (stream.zeros::<u8>([1]).unwrap(), stream.zeros::<f32>([2, 3]).unwrap());
    let huge = pixel.view().broadcast_to([1 << 24, 1 << 24, 3]).unwrap();
    let filter = Filter::box_blur([3, 3]).unwrap().layout(Interleaved);
    assert_names(filter.clone().stride([0, 1]).apply::<u8, _>(stream, huge), "stride");
    assert_names(filter.channel_gains([1.0]).apply::<u8, _>(stream, huge), "channel_gains");
    let filter = DepthwiseFilter::new([3, 3]).unwrap().layout(Interleaved);
    assert_names(filter.apply::<u8, _>(stream, huge, DeviceTaps::matrix(&taps)), "taps");
    let filter = VolumeFilter::gaussian([3; 3], [1.0; 3]).unwrap().anchor([3; 3]);
    assert_names(filter.apply::<u8, _>(stream, huge), "anchor");
}
