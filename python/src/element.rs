//! Element types, as DLPack and NumPy name them.

use crate::error::{Named, Result};
use dlpark::ffi::{DLDataType, DLDataTypeCode};
use selvedge::ElementType;

const TYPES: [(ElementType, DLDataType, &str); 11] = [
    (ElementType::U8, DLDataType::U8, "uint8"),
    (ElementType::I8, DLDataType::I8, "int8"),
    (ElementType::U16, DLDataType::U16, "uint16"),
    (ElementType::I16, DLDataType::I16, "int16"),
    (ElementType::U32, DLDataType::U32, "uint32"),
    (ElementType::I32, DLDataType::I32, "int32"),
    (ElementType::I64, DLDataType::I64, "int64"),
    (ElementType::F16, DLDataType::F16, "float16"),
    (ElementType::BF16, DLDataType::BF16, "bfloat16"),
    (ElementType::F32, DLDataType::F32, "float32"),
    (ElementType::F64, DLDataType::F64, "float64"),
];

pub fn from_dlpack(named: Named, dtype: DLDataType) -> Result<ElementType> {
    let found = TYPES.iter().find(|(_, own, _)| own.matches(dtype));
    found.map(|&(element, ..)| element).ok_or_else(|| {
        let got = match (dtype.code, dtype.lanes) {
            (DLDataTypeCode::BOOL, 1) => "bool".into(),
            (DLDataTypeCode::UINT, 1) => format!("uint{}", dtype.bits),
            (DLDataTypeCode::COMPLEX, 1) => format!("complex{}", dtype.bits),
            (code, lanes) => format!("{} of DLPack, with {lanes} x {} bits", code.0, dtype.bits),
        };
        named
            .type_error(format!("of type {got}"), format!("of a type that selvedge has: {}", all()))
    })
}

pub fn from_name(named: Named, name: &str) -> Result<ElementType> {
    let found = TYPES.iter().find(|&&(.., own)| own == name);
    found
        .map(|&(element, ..)| element)
        .ok_or_else(|| named.type_error(name, format!("one of {}", all())))
}

pub fn to_dlpack(element: ElementType) -> DLDataType {
    row(element).1
}

pub fn name(element: ElementType) -> &'static str {
    row(element).2
}

/// Of a dense array. It saturates, since a broadcast one can stand for any number.
pub fn bytes(element: ElementType, shape: &[usize]) -> usize {
    shape.iter().fold(element.size(), |bytes, &len| bytes.saturating_mul(len))
}

fn row(element: ElementType) -> (ElementType, DLDataType, &'static str) {
    *TYPES.iter().find(|(own, ..)| *own == element).expect("every element came from this table")
}

fn all() -> String {
    TYPES.map(|(.., name)| name).join(", ")
}
