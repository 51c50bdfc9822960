//! What products need of an element type, beyond [`Number`].

use core::{mem::transmute, ops::Mul};
use selvedge_kernel::{Number, Shared, bf16, f16, math, mma, unroll};

/// A scalar at both precisions, so that no thread need convert it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    /// For `f64`.
    pub double: f64,
    /// For the other types.
    pub single: f32,
}

/// A type that sums are kept in.
pub(super) trait Sum: Number + Mul<Output = Self> {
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

/// A type that matrices hold.
pub(super) trait Float: Number<Wide: Sum> {
    /// # Safety
    /// As [`Shared::load`] of four neighbours, aligned to their size or to 16 bytes.
    unsafe fn load_quad(from: Shared<Self>) -> [Self; 4];

    /// # Safety
    /// Likewise, as [`Shared::store`].
    unsafe fn store_quad(to: Shared<Self>, quad: [Self; 4]);
}

/// Four `f64` are more than one access can move.
macro_rules! float {
    ($type:ty, accesses $accesses:literal) => {
        impl Float for $type {
            #[inline(always)]
            unsafe fn load_quad(from: Shared<$type>) -> [$type; 4] {
                let mut parts = [[<$type>::default(); 4 / $accesses]; $accesses];
                unroll!($accesses, |i| parts[i] = from.cast().add(i as u32).load());
                transmute(parts)
            }

            #[inline(always)]
            unsafe fn store_quad(to: Shared<$type>, quad: [$type; 4]) {
                let parts: [[$type; 4 / $accesses]; $accesses] = transmute(quad);
                unroll!($accesses, |i| to.cast().add(i as u32).store(parts[i]));
            }
        }
    };
}
float!(f16, accesses 1);
float!(bf16, accesses 1);
float!(f32, accesses 1);
float!(f64, accesses 2);

/// A 16-bit float, which tensor cores multiply exactly.
pub(super) trait Half: Number<Wide = f32> + mma::Operand<Right = Self, Sum = f32> {
    /// Two elements in one word, `first` in the low half.
    fn narrow_pair(first: f32, second: f32) -> u32;
}

impl Half for f16 {
    #[inline(always)]
    fn narrow_pair(first: f32, second: f32) -> u32 {
        math::round_pair_f16(first, second)
    }
}

impl Half for bf16 {
    #[inline(always)]
    fn narrow_pair(first: f32, second: f32) -> u32 {
        math::round_pair_bf16(first, second)
    }
}

/// Reads `N` neighbours, in as few accesses as can be if they are `aligned` to their whole size.
///
/// # Safety
/// As [`Shared::load`] of each, and `aligned` is true only if they are.
#[inline(always)]
pub(super) unsafe fn load_vector<T: Float, const N: usize>(
    from: Shared<T>,
    aligned: bool,
) -> [T::Wide; N] {
    let mut vector = [T::Wide::default(); N];
    if N == 4 && aligned {
        let quad = T::load_quad(from);
        unroll!(N, |i| vector[i] = T::widen(quad[i]));
    } else if N == 2 && aligned {
        let pair = from.cast::<[T; 2]>().load();
        unroll!(N, |i| vector[i] = T::widen(pair[i % 2]));
    } else {
        unroll!(N, |i| vector[i] = T::widen(from.add(i as u32).load()));
    }
    vector
}

/// Writes the first `count` of `N` neighbours. If they are `aligned`, that is all of them.
///
/// # Safety
/// As [`Shared::store`] of each, `count` is not zero, and `aligned` is true only if they are.
#[inline(always)]
pub(super) unsafe fn store_vector<T: Float, const N: usize>(
    to: Shared<T>,
    vector: [T::Wide; N],
    count: u32,
    aligned: bool,
) {
    let mut stored = [T::default(); 4];
    unroll!(N, |i| stored[i] = T::narrow(vector[i]));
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
