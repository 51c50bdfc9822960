//! What products need of an element type, beyond [`Number`].

use core::{
    f64::consts::{FRAC_2_SQRT_PI, LOG2_E, SQRT_2},
    mem::transmute,
    ops::{Add, Mul},
};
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
pub(super) trait Sum: Number<Wide = Self> + Add<Output = Self> + Mul<Output = Self> {
    fn of(factor: Factor) -> Self;
    fn fma(a: Self, b: Self, c: Self) -> Self;
    fn relu(x: Self) -> Self;

    /// `x / 2 * (1 + tanh u)`, for `u = sqrt(2 / pi) * (x + 0.044715 * x^3)`. It is computed as
    /// `x / (1 + exp(-2 * u))`, in which nothing cancels.
    fn gelu(x: Self) -> Self;
}

/// `-2 * u` is `x` times the first, and `x^3` times the second.
const GELU_FACTORS: [f64; 2] = {
    let linear = -SQRT_2 * FRAC_2_SQRT_PI;
    [linear, 0.044715 * linear]
};

impl Sum for f32 {
    #[inline(always)]
    fn of(factor: Factor) -> Self {
        factor.single
    }

    #[inline(always)]
    fn fma(a: Self, b: Self, c: Self) -> Self {
        math::fma(a, b, c)
    }

    #[inline(always)]
    fn relu(x: Self) -> Self {
        math::max_or_nan(x, 0.0)
    }

    /// By the GPU's approximations: exact functions would cost more than the product.
    #[inline(always)]
    fn gelu(x: Self) -> Self {
        let [linear, cubic] = [GELU_FACTORS[0] * LOG2_E, GELU_FACTORS[1] * LOG2_E];
        let exponent = x * math::fma(x * x, cubic as f32, linear as f32);
        x * math::approximate_reciprocal(1.0 + math::approximate_exp2(exponent))
    }
}

impl Sum for f64 {
    #[inline(always)]
    fn of(factor: Factor) -> Self {
        factor.double
    }

    #[inline(always)]
    fn fma(a: Self, b: Self, c: Self) -> Self {
        math::fma_f64(a, b, c)
    }

    #[inline(always)]
    fn relu(x: Self) -> Self {
        if x <= 0.0 { 0.0 } else { x }
    }

    #[inline(always)]
    fn gelu(x: Self) -> Self {
        x / (1.0 + math::exp(x * math::fma_f64(x * x, GELU_FACTORS[1], GELU_FACTORS[0])))
    }
}

/// A type that matrices hold.
pub(super) trait Float: Number<Wide: Sum> {
    /// The GELU of `f64` is more code than a product, so it is left to a pass of its own.
    const FUSES_GELU: bool = size_of::<Self>() < size_of::<f64>();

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
pub(super) trait Half: Float<Wide = f32> + mma::Operand<Right = Self, Sum = f32> {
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
    if N.is_multiple_of(4) && aligned {
        let mut quad = [T::default(); 4];
        unroll!(N, |i| {
            if i.is_multiple_of(4) {
                quad = T::load_quad(from.add(i as u32));
            }
            vector[i] = T::widen(quad[i % 4]);
        });
    } else if N == 2 && aligned {
        let pair = from.cast::<[T; 2]>().load();
        unroll!(N, |i| vector[i] = T::widen(pair[i % 2]));
    } else {
        unroll!(N, |i| vector[i] = T::widen(from.add(i as u32).load()));
    }
    vector
}

/// Writes `N` neighbours, which are 2 or 4.
///
/// # Safety
/// As [`Shared::store`] of each, and they are aligned to their whole size or to 16 bytes.
#[inline(always)]
pub(super) unsafe fn store_vector<T: Float, const N: usize>(to: Shared<T>, vector: [T::Wide; N]) {
    let mut quad = [T::default(); 4];
    unroll!(N, |i| quad[i % 4] = T::narrow(vector[i]));
    if N == 4 { T::store_quad(to, quad) } else { to.cast().store([quad[0], quad[1]]) }
}
