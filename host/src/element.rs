//! The types that a tensor can hold, and the checks of those that are known at run time.

use crate::{Error, Result};
use half::{bf16, f16};
use sealed::Scalar;
use selvedge_kernel::{
    Class, ElementType, Number, Plain,
    math::{double_to_odd, integer_to_odd},
};
use std::fmt;

/// A type that a tensor can hold: `u8`, `i8`, `u16`, `i16`, `u32`, `i32`, `i64`, [`f16`](struct@f16),
/// [`bf16`], `f32` or `f64`. The trait is sealed.
pub trait Element:
    sealed::Sealed + Copy + Default + PartialOrd + fmt::Debug + Send + Sync + 'static
{
    /// The type as a value.
    const TYPE: ElementType;
}

/// The floating-point [`Element`] types: [`f16`](struct@f16), [`bf16`], `f32` and `f64`.
pub trait Float: Element {}

/// Implements a marker trait for some types, and lists them for the same check at run time.
macro_rules! subset {
    ($visibility:vis $list:ident: $trait:path = $($type:ty),*) => {
        $(impl $trait for $type {})*
        $visibility const $list: &[$crate::ElementType] = &[$(<$type as $crate::Element>::TYPE),*];
    };
}
pub(crate) use subset;

subset!(pub(crate) FLOATS: Float = f16, bf16, f32, f64);

pub(crate) mod sealed {
    /// Any element, without loss.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Scalar {
        Integer(i64),
        Float(f64),
    }

    pub trait Sealed: bytemuck::Pod + super::Plain {
        fn to_scalar(self) -> Scalar;
    }
}

macro_rules! elements {
    ($kind:ident: $($type:ident)*) => {$(
        impl Element for $type {
            const TYPE: ElementType = <$type as Number>::ELEMENT;
        }

        impl sealed::Sealed for $type {
            fn to_scalar(self) -> Scalar {
                Scalar::$kind(self.into())
            }
        }
    )*};
}
elements!(Integer: u8 i8 u16 i16 u32 i32 i64);
elements!(Float: f16 bf16 f32 f64);

/// Refuses a type that is not among those `allowed`.
pub(crate) fn check_type(
    operation: &'static str,
    argument: &'static str,
    got: ElementType,
    allowed: &[ElementType],
) -> Result<()> {
    if allowed.contains(&got) {
        return Ok(());
    }
    Err(Error::Type { operation, argument, got, needs: alternatives(allowed) })
}

/// Refuses any type but that of the argument named `other`.
pub(crate) fn check_same_type(
    operation: &'static str,
    argument: &'static str,
    got: ElementType,
    (other, expected): (&str, ElementType),
) -> Result<()> {
    if got == expected {
        return Ok(());
    }
    Err(Error::Type { operation, argument, got, needs: format!("{expected}, as `{other}` is") })
}

/// As in `u8, u16 or f32`.
#[cold]
fn alternatives(types: &[ElementType]) -> String {
    let mut names = Vec::from_iter(types.iter().map(ElementType::to_string));
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) }
}

impl Scalar {
    /// Its bytes as an `element`, at the start of eight. An integer type must hold it exactly. A
    /// float type takes the nearest value, unless that overflows.
    pub(crate) fn bytes_as(
        self,
        operation: &'static str,
        argument: &'static str,
        element: ElementType,
    ) -> Result<[u8; 8]> {
        encode(self, element).map(u64::to_le_bytes).ok_or_else(|| {
            let got = match self {
                Self::Integer(value) => value.to_string(),
                Self::Float(value) => value.to_string(),
            };
            Error::argument(operation, argument, got, format!("a value of {element}"))
        })
    }
}

/// The value of the `element` that these bytes start with.
pub(crate) fn decode(bytes: [u8; 8], element: ElementType) -> f64 {
    let (bits, unused) = (u64::from_le_bytes(bytes), 64 - 8 * element.size());
    match element.class() {
        Class::Unsigned => (bits << unused >> unused) as f64,
        Class::Signed => ((bits << unused) as i64 >> unused) as f64,
        Class::F16 => f16::from_bits(bits as u16).into(),
        Class::BF16 => bf16::from_bits(bits as u16).into(),
        Class::F32 => f32::from_bits(bits as u32).into(),
        Class::F64 => f64::from_bits(bits),
    }
}

/// The value's bits as an `element`, if that type can hold it.
fn encode(value: Scalar, element: ElementType) -> Option<u64> {
    let (float, integer) = match value {
        Scalar::Integer(value) if element == ElementType::F64 => (value as f64, value.into()),
        Scalar::Integer(value) => (integer_to_odd(value), value.into()),
        Scalar::Float(value) => {
            (value, if value.fract() == 0.0 { value as i128 } else { i128::MAX })
        }
    };
    let unless_overflowed = |bits: u64, finite: bool| (finite == float.is_finite()).then_some(bits);
    match element.class() {
        Class::Unsigned | Class::Signed => {
            let [least, most] = element.range()?;
            (least.into()..=most.into()).contains(&integer).then_some(integer as u64)
        }
        Class::F16 => {
            let half = f16::from_f32(double_to_odd(float));
            unless_overflowed(half.to_bits().into(), half.is_finite())
        }
        Class::BF16 => {
            let half = bf16::from_f32(double_to_odd(float));
            unless_overflowed(half.to_bits().into(), half.is_finite())
        }
        Class::F32 => {
            unless_overflowed((float as f32).to_bits().into(), (float as f32).is_finite())
        }
        Class::F64 => Some(float.to_bits()),
    }
}
