//! Arithmetic that gives the same bits on the GPU and on the emulator.
//!
//! So do Rust's own `+`, `-`, `*`, `/`, comparisons and `as`. Subnormals are kept, and `a * b + c` is
//! rounded twice unless it is written with [`mul_add`]. There are four exceptions:
//!
//! - [`approximate_sqrt`] may differ in the last place.
//! - A NaN is a NaN on both, but its sign and payload may differ.
//! - `f32::min` and `f32::max` may give either zero for +0 and -0. [`min`] and [`max`] do not.
//! - `%` on floats is exact on the host. The GPU takes it from a rounded quotient, so near a multiple
//!   of the divisor it may be off by the divisor, and have the wrong sign.
//!
//! The GPU has no `std`, so methods such as `x.exp()` and `x.sin()` do not compile for it.

mod cast;
mod float;

pub use cast::cast;
pub use float::{Float, abs, exp, ln, max, min, mul_add, sqrt};

pub use crate::arch::math::{
    approximate_sqrt, funnel_right, mul_high, mul_high_u32, mul_high_u64, permute_bytes,
};
#[doc(hidden)]
pub use {
    crate::arch::math::{
        add_product, approximate_exp2, approximate_reciprocal, bf16_to_f32, byte_of, divide_small,
        dot_bytes, f16_to_f32, f32_to_bf16, f32_to_f16, fma, fma_f64, i32_to_f32, max_or_nan,
        min_or_nan, mul_clamped, mul_down_clamped, negate, pack_i16, pack_u8, round_pair_bf16,
        round_pair_f16, round_to_i16, round_to_i32, round_to_i64, round_to_u8, round_to_u16,
        subtract_pair_f16,
    },
    cast::{double_to_odd, integer_to_odd},
};

/// The nearest `f32` to `sum / divisor`, from the nearest to the divisor's reciprocal. Both are whole
/// numbers below 2^24, times any powers of two that keep the quotient normal.
#[doc(hidden)]
#[inline(always)]
pub fn nearest_quotient(sum: f32, [divisor, reciprocal]: [f32; 2]) -> f32 {
    let estimate = sum * reciprocal;
    fma(fma(negate(estimate), divisor, sum), reciprocal, estimate)
}
