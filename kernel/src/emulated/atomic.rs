//! Atomic updates of global and shared memory. Each returns the old value, and orders no other
//! access.
//!
//! All share one safety condition: the address is aligned, no byte outside an output view or the
//! launch's shared memory changes, and other threads touch it only through this module unless a
//! barrier lies between.
#![allow(clippy::missing_safety_doc)]

use super::math;
use crate::{
    Global, Plain, Shared,
    engine::{self, Place},
};

/// The address of a `T` in either kind of memory. The trait is sealed.
pub trait Pointer<T>: Copy + sealed::Sealed {
    /// Whether it is in shared memory.
    #[doc(hidden)]
    const SHARED: bool;
}

mod sealed {
    pub trait Sealed: Into<super::Place> {}

    impl<T> Sealed for crate::Global<T> {}
    impl<T> Sealed for crate::Shared<T> {}
}

impl<T> Pointer<T> for Global<T> {
    const SHARED: bool = false;
}

impl<T> Pointer<T> for Shared<T> {
    const SHARED: bool = true;
}

macro_rules! atomics {
    ($($doc:literal $($name:ident $type:ty),* => $combine:expr;)*) => {$($(
        #[doc = $doc]
        pub unsafe fn $name<P: Pointer<$type>>(at: P, value: $type) -> $type {
            let combine: fn($type, $type) -> $type = $combine;
            engine::atomic(at, |old| combine(old, value))
        }
    )*)*};
}

atomics! {
    "Adds, wrapping." add_u32 u32, add_u64 u64 => |old, value| old.wrapping_add(value);
    "Adds, keeping subnormals." add_f64 f64 => |old, value| old + value;
    "Keeps the lesser." min_u32 u32, min_i32 i32, min_u64 u64, min_i64 i64 => Ord::min;
    "Keeps the greater." max_u32 u32, max_i32 i32, max_u64 u64, max_i64 i64 => Ord::max;
    "Sets the bits of `value`." or_u32 u32 => |old, value| old | value;
    "Replaces the value." exchange_u32 u32, exchange_u64 u64 => |_, value| value;
}

/// Adds. In global memory, subnormal operands and results become zero. In shared memory they are
/// kept, and the instruction is a compare-and-swap loop.
pub unsafe fn add_f32<P: Pointer<f32>>(at: P, value: f32) -> f32 {
    let flush = |x: f32| if !P::SHARED && x.is_subnormal() { 0f32.copysign(x) } else { x };
    engine::atomic(at, |old| flush(flush(old) + flush(value)))
}

/// Four of [`add_f32`], each atomic on its own. Only for a kernel that `needs sm_90`.
pub unsafe fn add_f32x4(at: Global<[f32; 4]>, values: [f32; 4]) {
    engine::require((9, 0), "add_f32x4");
    engine::access(at.into(), 16, engine::Touch::Atomic);
    for (lane, value) in (0..).zip(values) {
        add_f32(at.cast::<f32>().add(lane), value);
    }
}

macro_rules! short_vectors {
    ($($name:ident $widen:ident $narrow:ident,)*) => {$(
        /// Adds eight short floats, each atomic on its own, keeping subnormals. Only for a kernel
        /// that `needs sm_90`.
        pub unsafe fn $name(at: Global<[u32; 4]>, pairs: [u32; 4]) {
            engine::require((9, 0), stringify!($name));
            engine::access(at.into(), 16, engine::Touch::Atomic);
            for lane in 0..8 {
                let value = math::$widen((pairs[lane / 2] >> (lane % 2 * 16)) as u16);
                let at = at.cast::<u16>().add(lane as u64);
                engine::atomic(at, |old| math::$narrow(math::$widen(old) + value));
            }
        }
    )*};
}
short_vectors! {
    add_f16x8 f16_to_f32 f32_to_f16,
    add_bf16x8 bf16_to_f32 f32_to_bf16,
}

/// Writes `value` if the word is `expected`.
pub unsafe fn compare_swap_u32<P: Pointer<u32>>(at: P, expected: u32, value: u32) -> u32 {
    engine::atomic(at, |old| if old == expected { value } else { old })
}

/// Writes `value` if the word is `expected`.
pub unsafe fn compare_swap_u64<P: Pointer<u64>>(at: P, expected: u64, value: u64) -> u64 {
    engine::atomic(at, |old| if old == expected { value } else { old })
}

/// Reads 4, 8 or 16 bytes that other threads may be updating. Sixteen are two reads of eight.
pub unsafe fn load<T: Plain, P: Pointer<T>>(at: P) -> T {
    const { assert!(matches!(size_of::<T>(), 4 | 8 | 16)) };
    engine::atomic(at, |old| old)
}

/// Writes 1, 2, 4 or 8 bytes. Of several threads that do so at once, one wins whole.
pub unsafe fn store<T: Plain, P: Pointer<T>>(at: P, value: T) {
    const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8)) };
    engine::atomic(at, |_| value);
}
