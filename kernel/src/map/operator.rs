//! The arithmetic of reductions, on the bits of an element.

use crate::{Class, ElementType, Number, bf16, f16, math};

/// How two values become one.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operator {
    Sum,
    Min,
    Max,
}

/// From an element to its wide type, in which `identity` and `combine` work.
#[inline(always)]
pub(super) fn widen(element: ElementType, bits: u64) -> u64 {
    match element.class() {
        Class::F16 => f16::with_bits(bits).widen().bits(),
        Class::BF16 => bf16::with_bits(bits).widen().bits(),
        Class::Unsigned | Class::Signed | Class::F32 | Class::F64 => bits,
    }
}

#[inline(always)]
pub(super) fn narrow(element: ElementType, bits: u64) -> u64 {
    match element.class() {
        Class::F16 => f16::narrow(f32::with_bits(bits)).bits(),
        Class::BF16 => bf16::narrow(f32::with_bits(bits)).bits(),
        Class::Unsigned | Class::Signed | Class::F32 | Class::F64 => bits,
    }
}

/// The value that changes no other. For a sum of floats that is -0.
#[inline(always)]
pub(super) fn identity(operator: Operator, element: ElementType) -> u64 {
    let float = match operator {
        Operator::Sum => -0.0,
        Operator::Min => f64::INFINITY,
        Operator::Max => f64::NEG_INFINITY,
    };
    match (element.range(), operator) {
        (None, _) if element.size() == 8 => float.bits(),
        (None, _) => (float as f32).bits(),
        (Some(_), Operator::Sum) => 0,
        (Some([_, most]), Operator::Min) => most as u64,
        (Some([least, _]), Operator::Max) => least as u64 & u64::MAX >> (64 - 8 * element.size()),
    }
}

#[inline(always)]
pub(super) fn combine(operator: Operator, element: ElementType, a: u64, b: u64) -> u64 {
    macro_rules! combine_as {
        ($type:ty, $sum:expr) => {{
            let (a, b) = (<$type>::with_bits(a), <$type>::with_bits(b));
            match operator {
                Operator::Sum => $sum(a, b),
                Operator::Min => math::min(a, b),
                Operator::Max => math::max(a, b),
            }
            .bits()
        }};
    }
    match element {
        ElementType::U8 => combine_as!(u8, u8::wrapping_add),
        ElementType::I8 => combine_as!(i8, i8::wrapping_add),
        ElementType::U16 => combine_as!(u16, u16::wrapping_add),
        ElementType::I16 => combine_as!(i16, i16::wrapping_add),
        ElementType::U32 => combine_as!(u32, u32::wrapping_add),
        ElementType::I32 => combine_as!(i32, i32::wrapping_add),
        ElementType::I64 => combine_as!(i64, i64::wrapping_add),
        ElementType::F16 | ElementType::BF16 | ElementType::F32 => {
            combine_as!(f32, core::ops::Add::add)
        }
        ElementType::F64 => combine_as!(f64, core::ops::Add::add),
    }
}
