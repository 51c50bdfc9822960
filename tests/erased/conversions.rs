//! Between typed and run-time-typed tensors, names and bytes.

use super::{POISON, all_types, assert_holds, encode, poisoned, tensor};
use crate::{runtime::assert_fails_with, support};
use selvedge::{DynSpan, DynTensor, DynView, ElementType, ElementType::*, Error, bf16};

#[test]
fn types_parse_from_their_names() {
    let numpy = "uint8 int8 uint16 int16 uint32 int32 int64 float16 bfloat16 float32 float64";
    assert_eq!(all_types(), ElementType::ALL);
    for (element, numpy) in all_types().into_iter().zip(numpy.split(' ')) {
        for name in [&element.to_string(), &format!("{element:?}"), numpy] {
            assert_eq!(name.parse::<ElementType>().unwrap(), element);
        }
    }
    for name in ["", "u64", "float", " f32"] {
        let error = name.parse::<ElementType>().unwrap_err();
        let words =
            format!("is {name:?}, but must be one of u8, i8, u16, i16, u32, i32, i64, f16,");
        assert!(error.to_string().contains(&words), "{error}");
        assert!(Error::from(error).to_string().contains(&words));
    }
}

#[test]
fn an_owner_converts_with_no_copy_and_survives_a_refusal() {
    let stream = support::stream();
    let typed = stream.upload(&[1i32, 2], [2]).unwrap();
    let address = typed.device_pointer();
    let refused = DynTensor::from(typed).into_typed::<f32>().unwrap_err();
    assert!(matches!(refused.error(), Error::Type { got: I32, .. }));
    assert_eq!(refused.to_string(), "into_typed: `self` is of type i32, but must be of type f32");
    let typed = refused.into_inner().into_typed::<i32>().unwrap();
    assert_eq!(typed.device_pointer(), address);
    assert_eq!(stream.download(&typed).unwrap(), [1, 2]);
}

#[test]
fn borrows_convert_with_their_layout() {
    let stream = support::stream();
    let mut typed = stream.upload(&[1u16, 2, 3, 4], [2, 2]).unwrap();
    let mut column = DynSpan::from(typed.span().select(1, 1).unwrap());
    assert_fails_with(column.span().into_typed::<i16>(), "of type u16, but must be of type i16");
    stream.fill(7, column.into_typed::<u16>().unwrap()).unwrap();
    let view = DynView::from(&typed).transpose(0, 1).unwrap();
    assert_fails_with(view.into_typed::<bf16>(), "of type u16, but must be of type bf16");
    assert_eq!(stream.download(view.into_typed::<u16>().unwrap()).unwrap(), [1, 3, 7, 7]);
}

#[test]
fn bytes_go_both_ways_through_strides_from_any_alignment() {
    let stream = support::stream();
    for element in all_types() {
        let shifted = [&[0][..], &encode(element, &[1, 2, 3, 4])].concat();
        let (bytes, mut target) = (&shifted[1..], poisoned(&stream, element, &[2, 3]));
        stream.upload_into_dyn(bytes, target.span().step_by(1, 2).unwrap()).unwrap();
        assert_holds(&stream, &target, element, &[1, POISON, 2, 3, POISON, 4]);
        let mut back = vec![0; 1 + 2 * element.size()];
        stream.download_into_dyn(target.select(1, 2).unwrap(), &mut back[1..]).unwrap();
        assert_eq!(back[1..], encode(element, &[2, 4]));

        let mut pinned = stream.device().pinned(2 * element.size()).unwrap();
        pinned.copy_from_slice(&encode(element, &[5, 6]));
        let upload = stream.upload_async_dyn(pinned, target.span().select(1, 1).unwrap()).unwrap();
        let row = target.select(0, 1).unwrap().narrow(0, ..2).unwrap().flip(0).unwrap();
        let download = stream.download_async_dyn(row, upload.wait().unwrap()).unwrap();
        assert_eq!(*download.wait().unwrap(), encode(element, &[6, 3]));
    }
}

#[test]
fn a_byte_count_must_match_the_shape() {
    let stream = support::stream();
    let mut target = poisoned(&stream, F32, &[2, 3]);
    for count in [0, 6, 23, 25, 28] {
        let words = &format!("`data` is {count} bytes, but must be 24, for shape [2, 3] of f32");
        let (mut bytes, pinned) = (vec![1; count], || stream.device().pinned(count).unwrap());
        assert_fails_with(stream.upload_dyn(&bytes, [2, 3], F32), words);
        assert_fails_with(stream.upload_into_dyn(&bytes, &mut target), words);
        assert_fails_with(stream.upload_async_dyn(pinned(), &mut target), words);
        assert_fails_with(stream.download_into_dyn(&target, &mut bytes), words);
        assert_fails_with(stream.download_async_dyn(&target, pinned()), words);
        assert_eq!(bytes, vec![1; count]);
    }
    assert_holds(&stream, &target, F32, &[POISON; 6]);

    // 2^64 bytes, which is 0 in a `usize`.
    assert_fails_with(stream.upload_dyn(&[], [1 << 61], F64), "must be 18446744073709551616");
    let one = tensor(&stream, F64, &[1], &[1]);
    let huge = one.view().broadcast_to([1 << 61]).unwrap();
    assert_fails_with(stream.download_dyn(huge), "below 2^63 bytes");
}

#[test]
fn a_graph_is_lent_tensors_of_several_types() {
    let stream = support::stream();
    let mut input = poisoned(&stream, U8, &[2]);
    let casts = |stream: &_| {
        [F16, I64].iter().map(|&to| selvedge::Stream::cast_dyn(stream, &input, to)).collect()
    };
    let (graph, mut outputs): (_, Vec<_>) = stream.device().capture(casts).unwrap();
    stream.upload_into_dyn(&[1, 2], &mut input).unwrap();
    assert_fails_with(graph.replay(&stream, &mut outputs[0]), "missing a view");
    graph.replay(&stream, Vec::from_iter(&mut outputs)).unwrap();
    assert_holds(&stream, &outputs[0], F16, &[1, 2]);
    assert_holds(&stream, &outputs[1], I64, &[1, 2]);
}
