//! The element types, and the types that they are summed in.

use crate::{
    arch::{Plain, Shared, math, mma},
    unroll,
};
use core::{convert::identity, mem::transmute, ops::Mul};

/// A scalar at both precisions, so that no thread need convert it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    /// For `f64`.
    pub double: f64,
    /// For the other types.
    pub single: f32,
}

pub(super) trait Sum: Copy + Default + Mul<Output = Self> {
    fn of(factor: Factor) -> Self;
    fn fma(a: Self, b: Self, c: Self) -> Self;
}

macro_rules! sum {
    ($type:ty, $field:ident, $fma:path) => {
        impl Sum for $type {
            #[inline(always)]
            fn of(factor: Factor) -> Self {
                factor.$field
            }

            #[inline(always)]
            fn fma(a: Self, b: Self, c: Self) -> Self {
                $fma(a, b, c)
            }
        }
    };
}
sum!(f32, single, math::fma);
sum!(f64, double, math::fma_f64);

pub(super) trait Number {
    type Stored: Plain + Default;
    type Sum: Sum;
    fn widen(stored: Self::Stored) -> Self::Sum;
    fn narrow(sum: Self::Sum) -> Self::Stored;
    unsafe fn load_quad(from: Shared<Self::Stored>) -> [Self::Stored; 4];
    unsafe fn store_quad(to: Shared<Self::Stored>, quad: [Self::Stored; 4]);
}

pub(super) struct F16;
pub(super) struct Bf16;

macro_rules! number {
    ($type:ty, $stored:ty, $sum:ty, $widen:path, $narrow:path, $accesses:literal) => {
        impl Number for $type {
            type Stored = $stored;
            type Sum = $sum;

            #[inline(always)]
            fn widen(stored: $stored) -> $sum {
                $widen(stored)
            }

            #[inline(always)]
            fn narrow(sum: $sum) -> $stored {
                $narrow(sum)
            }

            #[inline(always)]
            unsafe fn load_quad(from: Shared<$stored>) -> [$stored; 4] {
                let mut parts = [[<$stored>::default(); 4 / $accesses]; $accesses];
                unroll!($accesses, |i| parts[i] = from.cast().add(i as u32).load());
                transmute(parts)
            }

            #[inline(always)]
            unsafe fn store_quad(to: Shared<$stored>, quad: [$stored; 4]) {
                let parts: [[$stored; 4 / $accesses]; $accesses] = transmute(quad);
                unroll!($accesses, |i| to.cast().add(i as u32).store(parts[i]));
            }
        }
    };
}
number!(F16, u16, f32, math::f16_to_f32, math::f32_to_f16, 1);
number!(Bf16, u16, f32, math::bf16_to_f32, math::f32_to_bf16, 1);
number!(f32, f32, f32, identity, identity, 1);
number!(f64, f64, f64, identity, identity, 2);

/// A type that tensor cores multiply exactly.
pub(super) trait Half: Number<Stored = u16, Sum = f32> {
    fn narrow_pair(first: f32, second: f32) -> u32;
    unsafe fn multiply(a: [u32; 4], b: [u32; 2]) -> [f32; 4];
}

macro_rules! half {
    ($type:ty, $narrow_pair:path, $multiply:path) => {
        impl Half for $type {
            #[inline(always)]
            fn narrow_pair(first: f32, second: f32) -> u32 {
                $narrow_pair(first, second)
            }

            #[inline(always)]
            unsafe fn multiply(a: [u32; 4], b: [u32; 2]) -> [f32; 4] {
                $multiply(a, b)
            }
        }
    };
}
half!(F16, math::round_pair_f16, mma::product_f16);
half!(Bf16, math::round_pair_bf16, mma::product_bf16);

/// Reads `N` neighbours, in as few accesses as can be if they are `aligned` to their whole size.
#[inline(always)]
pub(super) unsafe fn load_run<T: Number, const N: usize>(
    from: Shared<T::Stored>,
    aligned: bool,
) -> [T::Sum; N] {
    let mut run = [T::Sum::default(); N];
    if N == 4 && aligned {
        let quad = T::load_quad(from);
        unroll!(N, |i| run[i] = T::widen(quad[i]));
    } else if N == 2 && aligned {
        let pair = from.cast::<[T::Stored; 2]>().load();
        unroll!(N, |i| run[i] = T::widen(pair[i % 2]));
    } else {
        unroll!(N, |i| run[i] = T::widen(from.add(i as u32).load()));
    }
    run
}

/// Writes the first `count` of `N` neighbours. If they are `aligned`, that is all of them.
#[inline(always)]
pub(super) unsafe fn store_run<T: Number, const N: usize>(
    to: Shared<T::Stored>,
    run: [T::Sum; N],
    count: u32,
    aligned: bool,
) {
    let mut stored = [T::Stored::default(); 4];
    unroll!(N, |i| stored[i] = T::narrow(run[i]));
    if N == 4 && aligned {
        T::store_quad(to, stored);
    } else if N == 2 && aligned {
        to.cast().store([stored[0], stored[1]]);
    } else {
        unroll!(N, |i| if i == 0 || (i as u32) < count {
            to.add(i as u32).store(stored[i]);
        });
    }
}
