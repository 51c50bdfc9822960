//! The same bytes as another type.

use crate::{erased::all_types, runtime::assert_fails_with, support};
use selvedge::ElementType;

#[test]
fn any_type_reads_the_bytes_of_any_other() {
    let stream = support::stream();
    let bytes = Vec::from_iter(0..3 * 32);
    // Bytes 8 to 24 of each row, from the last row up.
    let expected = Vec::from_iter(bytes.chunks(32).rev().flat_map(|row| row[8..24].to_vec()));
    for from in all_types() {
        let tensor = stream.upload_dyn(&bytes, [3, 32 / from.size()], from).unwrap();
        let window = tensor.narrow(1, 8 / from.size()..24 / from.size()).unwrap().flip(0).unwrap();
        for to in all_types() {
            let view = window.reinterpret(to).unwrap();
            assert_eq!((view.element_type(), view.shape()), (to, &[3, 16 / to.size()][..]));
            assert_eq!(stream.download_dyn(view).unwrap(), expected, "{from} as {to}");
        }
    }
}

#[test]
fn a_span_writes_through_another_type() {
    let stream = support::stream();
    let mut bytes = stream.upload(&[9u8; 12], [2, 6]).unwrap();
    let words = bytes.span().narrow(1, 2..4).unwrap().reinterpret::<u16>().unwrap();
    stream.fill(0x0201, words).unwrap();
    assert_eq!(stream.download(&bytes).unwrap(), [9, 9, 1, 2, 9, 9, 9, 9, 1, 2, 9, 9]);
}

#[test]
fn a_type_of_the_same_size_takes_any_layout() {
    let stream = support::stream();
    let floats = stream.upload(&[1.0f32, 2.0, -0.0, 4.0], [2, 2]).unwrap();
    let bits = floats.transpose(0, 1).unwrap().reinterpret::<u32>().unwrap();
    assert_eq!(stream.download(bits).unwrap(), [1.0, -0.0, 2.0, 4.0].map(f32::to_bits));
    let scalar = bits.select(0, 0).unwrap().select(0, 1).unwrap().reinterpret::<i32>().unwrap();
    assert_eq!(stream.download(scalar).unwrap(), [i32::MIN]);
}

#[test]
fn broadcast_and_empty_views_are_reinterpreted() {
    let stream = support::stream();
    let bytes = stream.upload(&[1u8, 0, 2, 0], [4]).unwrap();
    let repeated = bytes.view().broadcast_to([2, 4]).unwrap().reinterpret::<u16>().unwrap();
    assert_eq!(stream.download(repeated).unwrap(), [1, 2, 1, 2]);
    let empty = bytes.narrow(0, 1..).unwrap().narrow(0, ..0).unwrap().reinterpret::<f64>().unwrap();
    assert_eq!(stream.to_contiguous(empty).unwrap().shape(), [0]);
}

#[test]
fn misaligned_and_partial_elements_are_refused() {
    let stream = support::stream();
    let bytes = stream.zeros_dyn([2, 10], ElementType::U8).unwrap();
    let as_f32 = |view: selvedge::Result<selvedge::DynView>, needs: &str| {
        let outcome = view.unwrap().reinterpret(ElementType::F32);
        assert_fails_with(outcome.clone(), "`self` is of type u8");
        assert_fails_with(outcome, &format!("{needs}, to be read as f32"));
    };
    let row = bytes.select(0, 0).unwrap();
    as_f32(row.narrow(0, 2..6), "aligned to 4 bytes in every row");
    as_f32(bytes.narrow(1, ..8), "aligned to 4 bytes in every row");
    as_f32(row.narrow(0, ..6), "a multiple of 4 bytes");
    as_f32(row.narrow(0, ..8).unwrap().step_by(0, 2), "dense along its last axis");
    as_f32(row.narrow(0, ..4).unwrap().flip(0), "dense along its last axis");
    as_f32(row.select(0, 0), "of rank 1 or more");

    let double = stream.zeros::<f64>([1]).unwrap();
    let huge = double.view().broadcast_to([1 << 62, 1]).unwrap();
    assert_fails_with(huge.reinterpret::<u8>(), "below 2^63");
}
