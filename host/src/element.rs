//! The types that a tensor can hold.

use half::{bf16, f16};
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

impl ElementType {
    /// A factor, rounded to the type in which arithmetic on this one is done.
    pub(crate) fn round_factor(self, factor: f64) -> f64 {
        if self == Self::F64 { factor } else { f64::from(factor as f32) }
    }
}

pub(crate) mod sealed {
    /// Any element, without loss.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Scalar {
        Integer(i64),
        Float(f64),
    }

    pub trait Sealed: bytemuck::Pod {
        fn to_scalar(self) -> Scalar;
    }
}

macro_rules! elements {
    ($($type:ident $variant:ident $kind:ident,)*) => {
        /// Names an [`Element`] type at run time.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ElementType {
            $(#[doc = concat!("`", stringify!($type), "`")] $variant,)*
        }

        impl ElementType {
            /// The bytes in one element.
            pub const fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$type>(),)*
                }
            }
        }

        impl fmt::Display for ElementType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => stringify!($type),)*
                })
            }
        }

        $(
            impl Element for $type {
                const TYPE: ElementType = ElementType::$variant;
            }

            impl sealed::Sealed for $type {
                fn to_scalar(self) -> sealed::Scalar {
                    sealed::Scalar::$kind(self.into())
                }
            }
        )*
    };
}

elements! {
    u8 U8 Integer,
    i8 I8 Integer,
    u16 U16 Integer,
    i16 I16 Integer,
    u32 U32 Integer,
    i32 I32 Integer,
    i64 I64 Integer,
    f16 F16 Float,
    bf16 BF16 Float,
    f32 F32 Float,
    f64 F64 Float,
}
