//! Bad input names its argument, and leaves the results as they were.

use crate::{border::errors::assert_names, support};
use selvedge::{
    Border, DepthwiseFilter, Device, DeviceTaps, Error, Filter,
    ImageLayout::{Interleaved, Planar},
    Method, Pad, Result, Stream, Tensor, VolumeFilter,
};

fn zeros(stream: &Stream, shape: &[usize]) -> Tensor<f32> {
    stream.zeros(shape).unwrap()
}

/// `call` is given a gradient and a result of these shapes.
#[track_caller]
fn assert_refuses(
    stream: &Stream,
    [gradient, result]: [&[usize]; 2],
    argument: &str,
    call: impl FnOnce(&Tensor<f32>, &mut Tensor<f32>) -> Result<()>,
) {
    let poison = vec![7.0; result.iter().product()];
    let mut result = stream.upload(&poison, result).unwrap();
    assert_names(call(&zeros(stream, gradient), &mut result), argument);
    assert_eq!(stream.download(&result).unwrap(), poison);
}

#[test]
fn the_input_of_filters() {
    let stream = &support::stream();
    let filter = || Filter::new([[1.0; 3]]).unwrap().layout(Interleaved).stride([2, 2]);
    // An empty batch launches nothing, and is checked all the same.
    for images in [2, 0] {
        let (whole, halved) = (&[images, 4, 7, 5][..], &[images, 2, 4, 5][..]);
        for (filter, shapes, argument) in [
            (filter(), [whole, whole], "gradient"),
            (filter(), [&[images, 2, 3, 5], whole], "gradient"),
            (filter().output_layout(Planar), [halved, whole], "gradient"),
            (filter().stride([1, 2]).along(1), [halved, whole], "gradient"),
            (filter(), [&[2, 4], &[4, 7]], "input_gradient"),
            (filter().stride([0, 1]), [halved, whole], "stride"),
            (filter().anchor([1, 0]), [halved, whole], "anchor"),
            (filter().channel_gains([1.0; 4]), [halved, whole], "channel_gains"),
        ] {
            assert_refuses(stream, shapes, argument, |from, to| filter.backward(stream, from, to));
        }
    }
    let foreign = &mut zeros(&Device::emulated().stream().unwrap(), &[1; 3]);
    assert_refuses(stream, [&[1; 3]; 2], "gradient", |_, to| {
        filter().backward(stream, &*foreign, to)
    });
    assert_names(filter().backward(stream, &zeros(stream, &[1; 3]), foreign), "input_gradient");
    let (fourier, wide) = (filter().method(Method::Fourier), stream.zeros::<f64>([1; 3]).unwrap());
    assert_refuses(stream, [&[1; 3]; 2], "method", |_, to| fourier.backward(stream, &wide, to));
}

#[test]
fn the_input_of_the_others() {
    let stream = &support::stream();
    let (depthwise, taps) =
        (DepthwiseFilter::new([1, 3]).unwrap().layout(Planar), zeros(stream, &[2, 1, 3]));
    for (shapes, argument) in [
        ([&[2, 4, 3][..], &[2, 4, 4]], "gradient"),
        ([&[3, 4, 4]; 2], "taps"),
        ([&[4]; 2], "input_gradient"),
    ] {
        assert_refuses(stream, shapes, argument, |from, to| {
            depthwise.backward(stream, DeviceTaps::matrix(&taps), from, to)
        });
    }
    let volume = VolumeFilter::gaussian([3; 3], [0.0; 3]).unwrap();
    let pad = Pad::new([1; 2], [1; 2], Border::Wrap);
    assert_refuses(stream, [&[2, 2, 3], &[2; 3]], "gradient", |from, to| {
        volume.backward(stream, from, to)
    });
    assert_refuses(stream, [&[2; 2]; 2], "input_gradient", |from, to| {
        volume.backward(stream, from, to)
    });
    assert_refuses(stream, [&[2; 2]; 2], "gradient", |from, to| pad.backward(stream, from, to));
    assert_refuses(stream, [&[2; 3]; 2], "input_gradient", |from, to| {
        pad.backward(stream, from, to)
    });

    let mut narrow = stream.zeros::<selvedge::f16>([2, 2]).unwrap();
    let mixed = pad.backward_dyn(stream, &zeros(stream, &[4, 4]), &mut narrow);
    assert!(matches!(mixed, Err(Error::Type { argument: "input_gradient", .. })));
    let whole = pad.backward_dyn(stream, &stream.zeros::<u8>([4, 4]).unwrap(), &mut narrow);
    assert!(matches!(whole, Err(Error::Type { argument: "gradient", .. })));
}

#[test]
fn taps() {
    let stream = &support::stream();
    let filter = DepthwiseFilter::new([2, 3]).unwrap().layout(Planar).stride([2, 1]);
    let (input, halved) = (&zeros(stream, &[2, 4, 4]), &[2, 2, 4][..]);
    for (shapes, argument) in [
        ([&[2, 4, 4][..], &[2, 3]], "gradient"),
        ([halved, &[3, 2]], "taps_gradient"),
        ([halved, &[3, 2, 3]], "taps_gradient"),
        ([halved, &[1, 2, 2, 3]], "taps_gradient"),
    ] {
        assert_refuses(stream, shapes, argument, |from, to| {
            filter.backward_matrix(stream, input, from, to)
        });
    }
    assert_refuses(stream, [halved, &[2, 3]], "border", |from, to| {
        filter.clone().border(Border::constant([1, 2])).backward_matrix(stream, input, from, to)
    });
    assert_refuses(stream, [halved, &[2, 3]], "input", |from, to| {
        filter.backward_matrix(stream, &zeros(&Device::emulated().stream()?, &[2, 4, 4]), from, to)
    });

    // The vertical factor's gradient has the right shape, and must not be written either.
    for (gradient, factors, result, argument) in [
        (&[2, 4, 4][..], [&[2][..], &[3]], &[3][..], "gradient"),
        (halved, [&[3], &[3]], &[3], "vertical"),
        (halved, [&[2], &[3, 3]], &[3, 3], "horizontal"),
        (halved, [&[2], &[3]], &[2, 3], "factor_gradients"),
    ] {
        let (factors, mut result) =
            (factors.map(|shape| zeros(stream, shape)), zeros(stream, result));
        assert_refuses(stream, [gradient, &[2]], argument, |from, to| {
            filter.backward_separable(stream, input, factors.each_ref(), from, [to, &mut result])
        });
    }
}
