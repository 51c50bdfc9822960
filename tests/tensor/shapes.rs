use crate::support;
use selvedge::{Error, INFER, Result};
use std::fmt::Debug;

#[track_caller]
fn assert_refused(outcome: Result<impl Debug>, expected: &str) {
    let error = outcome.unwrap_err();
    assert!(matches!(error, Error::Shape { .. } | Error::Axis { .. }), "{error:?}");
    assert!(error.to_string().contains(expected), "{error}");
}

#[test]
fn queries_count_axes_from_either_end() {
    let stream = support::stream();
    let tensor = stream.zeros::<u8>([1, 1, 3, 1, 5]).unwrap();
    assert_eq!((tensor.rank(), tensor.effective_rank(), tensor.len()), (5, 3, 15));
    assert_eq!(tensor.strides(), [15, 15, 5, 5, 1]);
    assert_eq!((tensor.axis_len(2).unwrap(), tensor.axis_len(-1).unwrap()), (3, 5));
    let products =
        [tensor.axes_len(..), tensor.axes_len(..=-3), tensor.axes_len(-2..), tensor.axes_len(5..)];
    assert_eq!(products.map(Result::unwrap), [15, 3, 5, 1]);
    assert_refused(tensor.axis_len(5), "axis 5 is out of range for shape [1, 1, 3, 1, 5]");
    assert_refused(tensor.axis_len(isize::MIN), "out of range");
    assert_refused(tensor.axes_len(-6..), "axis -6");
    assert_refused(tensor.axes_len(1..=5), "axis 5");
    assert_refused(tensor.axes_len(-1..2), "axis 2");

    let other = |shape: &[usize]| stream.zeros::<f32>(shape).unwrap();
    assert!(tensor.same_shape(&other(&[1, 1, 3, 1, 5])) && !tensor.same_shape(&other(&[3, 1, 5])));
    assert!(tensor.broadcasts_with(&other(&[7, 1])) && tensor.broadcasts_with(&other(&[])));
    assert!(!tensor.broadcasts_with(&other(&[2, 7, 5])));
    assert_eq!((other(&[]).len(), other(&[1, 1]).effective_rank()), (1, 0));
    assert!(other(&[2, 0]).is_empty() && !other(&[]).is_empty());
}

#[test]
fn products_do_not_wrap_at_32_bits() {
    let stream = support::stream();
    let one = stream.zeros::<u8>([]).unwrap();
    let huge = one.view().broadcast_to([3, 1 << 16, 1 << 17]).unwrap();
    assert_eq!((huge.len(), huge.axes_len(1..).unwrap()), (3 << 33, 1 << 33));
    assert_eq!(huge.reshape([INFER, 2]).unwrap().shape(), [3 << 32, 2]);
    assert_refused(one.view().reshape([1, (1 << 32) + 1]), "the 1 elements");
}

#[test]
fn axes_of_length_one_come_and_go() {
    let stream = support::stream();
    let mut tensor = stream.upload(&[1, 2, 3], [1, 1, 3, 1]).unwrap();
    let view = tensor.view();
    assert_eq!(view.squeeze().shape(), [3]);
    assert_eq!(view.squeeze_axis(-1).unwrap().shape(), [1, 1, 3]);
    assert_eq!(view.squeeze_to(2).unwrap().shape(), [3, 1]);
    assert_eq!(view.squeeze().unsqueeze(-1).unwrap().shape(), [3, 1]);
    assert_eq!(view.squeeze().unsqueeze(-2).unwrap().shape(), [1, 3]);
    assert_eq!(view.narrow(2, 1..2).unwrap().squeeze_to(0).unwrap().rank(), 0);
    tensor.squeeze();
    tensor.unsqueeze(1).unwrap();
    assert_eq!((tensor.shape(), tensor.strides()), (&[3, 1][..], &[1, 1][..]));
    tensor.reshape_as(&stream.zeros::<u8>([1, 3, 1]).unwrap()).unwrap();
    assert_eq!(tensor.shape(), [1, 3, 1]);
    assert_eq!(stream.download(&tensor).unwrap(), [1, 2, 3]);
}

#[test]
fn bad_shapes_are_refused_and_change_nothing() {
    let stream = support::stream();
    let mut tensor = stream.upload(&[7u8; 10], [1, 10]).unwrap();
    assert_refused(
        tensor.reshape([3, INFER]),
        "[3, -1], but must be a shape for the 10 elements of [1, 10]",
    );
    assert_refused(tensor.reshape([INFER, INFER]), "at most one inferred");
    assert_refused(tensor.reshape([0, INFER]), "no zero beside");
    assert_refused(tensor.reshape([1, 1, 1, 1, 1, 1, 1, 1, 10]), "rank 8 or less");
    assert_refused(tensor.squeeze_axis(1), "length 1 in shape [1, 10]");
    assert_refused(tensor.squeeze_to(0), "from 1 to 2");
    assert_refused(tensor.squeeze_to(3), "from 1 to 2");
    assert_refused(tensor.unsqueeze(3), "axis 3");
    assert_refused(tensor.unsqueeze(-4), "axis -4");
    assert_refused(tensor.resize(&stream, [1 << 32, 1 << 32]), "below 2^63");
    assert_refused(tensor.resize(&stream, [0, 1 << 40, 1 << 40]), "below 2^63");
    assert_refused(tensor.view().subview(5, [2, 3]), "[2, 3] from 5, but must be within the 10");
    assert_refused(tensor.span().subspan(usize::MAX, [2]), "within the 10");
    assert_refused(tensor.view().flip(1).unwrap().subview(0, [2]), "contiguous");
    assert_refused(tensor.span().split_at(1, 11), "axis 1 of shape [1, 10]");
    assert_refused(stream.zeros::<u8>([1; 8]).unwrap().unsqueeze(0), "rank below 8");
    assert_refused(stream.zeros::<f64>([1 << 61]), "below 2^63 bytes");
    assert_eq!(tensor.shape(), [1, 10]);
    assert_eq!(stream.download(&tensor).unwrap(), [7; 10]);
}

#[test]
fn parts_of_a_span_write_their_own_elements() {
    let stream = support::stream();
    let mut tensor = stream.zeros::<i16>([3, 4]).unwrap();
    let (left, right) = tensor.span().split_at(-1, 1).unwrap();
    stream.fill(2, right).unwrap();
    stream.fill(1, left).unwrap();
    stream.fill(3, tensor.span().subspan(5, [2, 2]).unwrap()).unwrap();
    assert_eq!(stream.download(&tensor).unwrap(), [1, 2, 2, 2, 1, 3, 3, 3, 3, 2, 2, 2]);
    assert_eq!(stream.download(tensor.view().subview(8, [2]).unwrap()).unwrap(), [3, 2]);
    assert!(tensor.view().subview(12, [0]).unwrap().is_empty());
}

#[test]
fn resize_gives_zeros_and_clear_frees_the_memory() {
    let stream = selvedge::Device::emulated().stream().unwrap();
    let mut tensor = stream.upload(&[1.0f32; 6], [2, 3]).unwrap();
    tensor.resize(&stream, [4]).unwrap();
    assert_eq!(stream.download(&tensor).unwrap(), [0.0; 4]);
    tensor.resize_as(&stream, &stream.zeros::<u8>([3, 3]).unwrap()).unwrap();
    assert_eq!(tensor.shape(), [3, 3]);
    let elsewhere = selvedge::Device::emulated().stream().unwrap();
    assert!(matches!(tensor.resize(&elsewhere, [1]), Err(Error::WrongDevice { .. })));
    tensor.clear();
    assert_eq!(tensor.shape(), [0]);
    assert!(stream.download(&tensor).unwrap().is_empty());
    assert_eq!(stream.device().bytes_in_use().unwrap(), 0);
}
