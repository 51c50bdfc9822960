//! The types that a tensor can hold.

use half::{bf16, f16};
use selvedge_kernel::{ElementType, Number, Plain};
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
impl Float for f16 {}
impl Float for bf16 {}
impl Float for f32 {}
impl Float for f64 {}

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
            fn to_scalar(self) -> sealed::Scalar {
                sealed::Scalar::$kind(self.into())
            }
        }
    )*};
}
elements!(Integer: u8 i8 u16 i16 u32 i32 i64);
elements!(Float: f16 bf16 f32 f64);
