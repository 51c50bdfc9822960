//! The arithmetic of reductions.

use crate::{Class, Number, math};

/// How two values become one.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operator {
    Sum,
    Min,
    Max,
}

impl Operator {
    /// The value that changes no other. For a sum of floats that is -0.
    #[inline(always)]
    pub(super) fn identity<T: Number>(self) -> T {
        math::cast(match self {
            Self::Sum => -0.0,
            Self::Min => f64::INFINITY,
            Self::Max => f64::NEG_INFINITY,
        })
    }

    #[inline(always)]
    pub(super) fn combine<T: Number>(self, a: T, b: T) -> T {
        match self {
            Self::Sum => sum(a, b),
            Self::Min => math::min(a, b),
            Self::Max => math::max(a, b),
        }
    }
}

/// Integers wrap.
#[inline(always)]
pub(super) fn sum<T: Number>(a: T, b: T) -> T {
    let (a, b) = (a.widen().bits(), b.widen().bits());
    T::narrow(T::Wide::with_bits(match T::ELEMENT.class() {
        Class::Unsigned | Class::Signed => a.wrapping_add(b),
        Class::F16 | Class::BF16 | Class::F32 => (f32::with_bits(a) + f32::with_bits(b)).bits(),
        Class::F64 => (f64::with_bits(a) + f64::with_bits(b)).bits(),
    }))
}
