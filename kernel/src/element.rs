//! The one description of the types that a tensor can hold.

use crate::{Plain, arch::math, bf16, f16};
use core::{convert::identity, fmt};

/// How an element's bits are read. A `match` on it needs no `_` arm, so a new kind of element is a
/// compile error wherever one is not handled.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Class {
    Unsigned,
    Signed,
    F16,
    BF16,
    F32,
    F64,
}

/// A type that a tensor can hold, as a kernel sees it. The trait is sealed.
pub trait Number: Plain + Default + PartialOrd + sealed::Sealed {
    /// The type as a value.
    const ELEMENT: ElementType;

    /// The type in which its arithmetic is done: `f32` for the 16-bit floats, else itself.
    type Wide: Number<Wide = Self::Wide>;

    /// The same value.
    fn widen(self) -> Self::Wide;

    /// The nearest value, with ties to even.
    fn narrow(wide: Self::Wide) -> Self;

    /// Its bits, with zeros above them.
    #[doc(hidden)]
    fn bits(self) -> u64;

    /// From the low bits.
    #[doc(hidden)]
    fn with_bits(bits: u64) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($($type:ident $variant:ident $class:ident, bits $bits:ty, wide $wide:ty: $widen:expr, $narrow:expr;)*) => {
        /// Names an element type at run time.
        #[repr(u32)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ElementType {
            $(#[doc = concat!("`", stringify!($type), "`")] $variant,)*
        }

        impl ElementType {
            /// Every type, each at the index of its discriminant.
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The bytes in one element.
            #[inline(always)]
            pub const fn size(self) -> usize {
                // Four bits for each type. A `match` would become a table in the GPU's global memory.
                const SIZES: u64 =
                    0 $(| (size_of::<$type>() as u64) << (4 * ElementType::$variant as u32))*;
                (SIZES >> (4 * self as u32) & 15) as usize
            }

            #[doc(hidden)]
            #[inline(always)]
            pub const fn class(self) -> Class {
                match self {
                    $(Self::$variant => Class::$class,)*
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
            impl sealed::Sealed for $type {}

            impl Number for $type {
                const ELEMENT: ElementType = ElementType::$variant;
                type Wide = $wide;

                #[inline(always)]
                fn widen(self) -> $wide {
                    $widen(self)
                }

                #[inline(always)]
                fn narrow(wide: $wide) -> Self {
                    $narrow(wide)
                }

                #[inline(always)]
                fn bits(self) -> u64 {
                    // SAFETY: both are plain numbers of one size.
                    unsafe { core::mem::transmute_copy::<Self, $bits>(&self) }.into()
                }

                #[inline(always)]
                fn with_bits(bits: u64) -> Self {
                    // SAFETY: both are plain numbers of one size.
                    unsafe { core::mem::transmute_copy(&(bits as $bits)) }
                }
            }
        )*
    };
}

elements! {
    u8 U8 Unsigned, bits u8, wide u8: identity, identity;
    i8 I8 Signed, bits u8, wide i8: identity, identity;
    u16 U16 Unsigned, bits u16, wide u16: identity, identity;
    i16 I16 Signed, bits u16, wide i16: identity, identity;
    u32 U32 Unsigned, bits u32, wide u32: identity, identity;
    i32 I32 Signed, bits u32, wide i32: identity, identity;
    i64 I64 Signed, bits u64, wide i64: identity, identity;
    f16 F16 F16, bits u16, wide f32: f16::to_f32, |wide| f16::from_bits(math::f32_to_f16(wide));
    bf16 BF16 BF16, bits u16, wide f32: |value: bf16| math::bf16_to_f32(value.to_bits()),
        |wide| bf16::from_bits(math::f32_to_bf16(wide));
    f32 F32 F32, bits u32, wide f32: identity, identity;
    f64 F64 F64, bits u64, wide f64: identity, identity;
}

#[doc(hidden)]
impl ElementType {
    /// The least and the greatest value, if it is an integer type.
    #[inline(always)]
    pub const fn range(self) -> Option<[i64; 2]> {
        let unused = 64 - 8 * self.size();
        match self.class() {
            Class::Unsigned => Some([0, (u64::MAX >> unused) as i64]),
            Class::Signed => Some([i64::MIN >> unused, i64::MAX >> unused]),
            Class::F16 | Class::BF16 | Class::F32 | Class::F64 => None,
        }
    }

    #[inline(always)]
    pub const fn is_float(self) -> bool {
        self.range().is_none()
    }

    /// The type of [`Number::Wide`].
    pub const fn wide(self) -> Self {
        match self.class() {
            Class::F16 | Class::BF16 => Self::F32,
            Class::Unsigned | Class::Signed | Class::F32 | Class::F64 => self,
        }
    }

    /// A factor, rounded to the type in which arithmetic on this one is done.
    pub fn round_factor(self, factor: f64) -> f64 {
        if self.wide() == Self::F32 { f64::from(factor as f32) } else { factor }
    }
}
