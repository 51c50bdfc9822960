//! Tensors whose type is known at run time. Values are small whole numbers, which every type holds.

mod conversions;
mod refusals;
mod values;

use selvedge::{DynTensor, DynView, Element, ElementType, ElementType::*, Stream, bf16, f16};

const FLOATS: [ElementType; 4] = [F16, BF16, F32, F64];
const FILTER_TYPES: [ElementType; 7] = [U8, U16, I16, F16, BF16, F32, F64];
const INDICES: [ElementType; 5] = [I32, I64, U8, U16, U32];
/// What an output holds before a call.
const POISON: u8 = 99;

type Encoder = (ElementType, fn(u8) -> Vec<u8>);

const ENCODERS: [Encoder; 11] = [
    (u8::TYPE, |value| vec![value]),
    (i8::TYPE, |value| i8::try_from(value).unwrap().to_le_bytes().into()),
    (u16::TYPE, |value| u16::from(value).to_le_bytes().into()),
    (i16::TYPE, |value| i16::from(value).to_le_bytes().into()),
    (u32::TYPE, |value| u32::from(value).to_le_bytes().into()),
    (i32::TYPE, |value| i32::from(value).to_le_bytes().into()),
    (i64::TYPE, |value| i64::from(value).to_le_bytes().into()),
    (f16::TYPE, |value| f16::from(value).to_le_bytes().into()),
    (bf16::TYPE, |value| bf16::from(value).to_le_bytes().into()),
    (f32::TYPE, |value| f32::from(value).to_le_bytes().into()),
    (f64::TYPE, |value| f64::from(value).to_le_bytes().into()),
];

pub fn all_types() -> [ElementType; 11] {
    ENCODERS.map(|(element, _)| element)
}

fn encode(element: ElementType, values: &[u8]) -> Vec<u8> {
    let (_, encode) = ENCODERS.iter().find(|(own, _)| *own == element).unwrap();
    values.iter().copied().flat_map(encode).collect()
}

fn tensor(stream: &Stream, element: ElementType, values: &[u8], shape: &[usize]) -> DynTensor {
    stream.upload_dyn(&encode(element, values), shape, element).unwrap()
}

fn poisoned(stream: &Stream, element: ElementType, shape: &[usize]) -> DynTensor {
    tensor(stream, element, &vec![POISON; shape.iter().product()], shape)
}

#[track_caller]
fn assert_holds<'a>(
    stream: &Stream,
    view: impl Into<DynView<'a>>,
    element: ElementType,
    values: &[u8],
) {
    let view = view.into();
    assert_eq!(view.element_type(), element);
    assert_eq!(stream.download_dyn(view).unwrap(), encode(element, values), "{view:?}");
}
