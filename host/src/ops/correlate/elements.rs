//! The types that a correlation reads and writes.

use crate::{
    Element, ElementType, Result, bf16,
    element::{check_type, subset},
    f16,
};

/// An element type that a filter with float taps can read or write, whatever the type on the other
/// side: `u8`, `u16`, `i16`, `f16`, `bf16`, `f32` or `f64`. The trait is sealed.
///
/// Sums are in `f64` if either side is, and otherwise in `f32` or better.
pub trait FilterElement: Element {}

subset!(ELEMENTS: FilterElement = u8, u16, i16, f16, bf16, f32, f64);

/// For the types of an input and an output.
pub(crate) fn check_types(
    operation: &'static str,
    [input, output]: [ElementType; 2],
) -> Result<()> {
    check_type(operation, "input", input, ELEMENTS)?;
    check_type(operation, "output", output, ELEMENTS)
}

/// The type of the sums between those two, and of any image between two passes.
pub(crate) fn sum_type(types: [ElementType; 2]) -> ElementType {
    if types.contains(&ElementType::F64) { ElementType::F64 } else { ElementType::F32 }
}
