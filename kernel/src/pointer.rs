//! Typed addresses in global and shared memory.

use core::{fmt, marker::PhantomData};

/// A value of 1, 2, 4, 8 or 16 bytes that one instruction moves. Its address must be a multiple of
/// its size.
///
/// # Safety
/// Every bit pattern must be a valid value, and the type must have no padding.
pub unsafe trait Plain: Copy + 'static {}

macro_rules! plain {
    ($($number:ty)*) => {$(
        // SAFETY: a primitive number has no padding and no invalid bit pattern.
        unsafe impl Plain for $number {}
    )*};
}
plain!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);

// SAFETY: an array adds no padding and no invalid bit pattern to its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

macro_rules! pointer {
    ($(#[$doc:meta])* $name:ident, $address:ty, $count:ty, $signed:ty) => {
        $(#[$doc])*
        #[repr(transparent)]
        pub struct $name<T>($address, PhantomData<fn() -> T>);

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:#x}", self.0)
            }
        }

        impl<T> $name<T> {
            /// The pointer to this address.
            #[inline(always)]
            pub const fn at(address: $address) -> Self {
                Self(address, PhantomData)
            }

            /// The address as a number.
            #[inline(always)]
            pub const fn address(self) -> $address {
                self.0
            }

            /// The same address, holding another type.
            #[inline(always)]
            pub const fn cast<U>(self) -> $name<U> {
                $name::at(self.0)
            }

            /// The pointer `count` elements further on.
            #[inline(always)]
            pub const fn add(self, count: $count) -> Self {
                self.offset(count as $signed)
            }

            /// The pointer `count` elements away, in either direction.
            #[inline(always)]
            pub const fn offset(self, count: $signed) -> Self {
                self.byte_offset(count.wrapping_mul(size_of::<T>() as $signed))
            }

            /// The pointer `bytes` bytes away, in either direction.
            #[inline(always)]
            pub const fn byte_offset(self, bytes: $signed) -> Self {
                Self::at(self.0.wrapping_add_signed(bytes))
            }
        }
    };
}

pointer!(
    /// An address in device memory.
    Global, u64, u64, i64
);
pointer!(
    /// An address in the block's shared memory. At 32 bits it compiles to `LDS` and `STS`, where a
    /// Rust pointer would give generic accesses.
    Shared, u32, u32, i32
);
