//! From an element's bits to a number, and back with one rounding.

use super::{Encoding, GROUPS, Side};
use crate::{arch::math, unroll};

/// A thread's elements.
pub(super) type Values<T, const N: usize> = [[T; N]; GROUPS];

#[inline(always)]
pub(super) fn zip<A: Copy, B: Copy, C: Copy + Default, const N: usize>(
    first: Values<A, N>,
    second: Values<B, N>,
    combine: impl Fn(A, B) -> C,
) -> Values<C, N> {
    let mut results = [[C::default(); N]; GROUPS];
    unroll!(GROUPS, |g| unroll!(N, |i| results[g][i] = combine(first[g][i], second[g][i])));
    results
}

#[inline(always)]
pub(super) fn map<A: Copy, B: Copy + Default, const N: usize>(
    values: Values<A, N>,
    convert: impl Fn(A) -> B,
) -> Values<B, N> {
    zip(values, values, |value, _| convert(value))
}

#[inline(always)]
pub(super) fn to_integers<const N: usize>(bits: Values<u64, N>, side: &Side) -> Values<i64, N> {
    // The least value is minus the sign bit, or zero if there is none.
    let least = side.range[0];
    map(bits, |bits| (bits as i64 ^ least.wrapping_neg()).wrapping_add(least))
}

#[inline(always)]
pub(super) fn from_integers<const N: usize>(values: Values<i64, N>, side: &Side) -> Values<u64, N> {
    map(values, |value| value.max(side.range[0]).min(side.range[1]) as u64)
}

/// As [`to_integers`], for a type that `i32` holds.
#[inline(always)]
pub(super) fn to_words<const N: usize>(bits: Values<u64, N>, side: &Side) -> Values<i32, N> {
    let least = side.range[0] as i32;
    map(bits, |bits| (bits as i32 ^ least.wrapping_neg()).wrapping_add(least))
}

#[inline(always)]
pub(super) fn from_words<const N: usize>(values: Values<i32, N>, side: &Side) -> Values<u64, N> {
    map(values, |value| (value.max(side.range[0] as i32).min(side.range[1] as i32) as u32).into())
}

#[inline(always)]
pub(super) fn floats_to_singles<const N: usize>(
    bits: Values<u64, N>,
    side: &Side,
) -> Values<f32, N> {
    match side.encoding {
        Encoding::F16 => map(bits, |bits| math::f16_to_f32(bits as u16)),
        Encoding::BF16 => map(bits, |bits| math::bf16_to_f32(bits as u16)),
        _ => map(bits, |bits| f32::from_bits(bits as u32)),
    }
}

#[inline(always)]
pub(super) fn singles_to_floats<const N: usize>(
    values: Values<f32, N>,
    side: &Side,
) -> Values<u64, N> {
    match side.encoding {
        Encoding::F16 => map(values, |value| math::f32_to_f16(value).into()),
        Encoding::BF16 => map(values, |value| math::f32_to_bf16(value).into()),
        _ => map(values, |value| value.to_bits().into()),
    }
}

#[inline(always)]
pub(super) fn to_singles<const N: usize>(bits: Values<u64, N>, side: &Side) -> Values<f32, N> {
    match side.encoding {
        Encoding::Integer => map(to_words(bits, side), |value| value as f32),
        _ => floats_to_singles(bits, side),
    }
}

#[inline(always)]
pub(super) fn from_singles<const N: usize>(values: Values<f32, N>, side: &Side) -> Values<u64, N> {
    match side.encoding {
        Encoding::Integer => from_words(map(values, math::round_to_i32), side),
        _ => singles_to_floats(values, side),
    }
}

/// Unless the result `is_final`, an integer too long for it is rounded to odd.
#[inline(always)]
pub(super) fn to_doubles<const N: usize>(
    bits: Values<u64, N>,
    side: &Side,
    is_final: bool,
) -> Values<f64, N> {
    match side.encoding {
        Encoding::Integer if is_final || side.bytes < 8 => {
            map(to_integers(bits, side), |value| value as f64)
        }
        Encoding::Integer => map(bits, |bits| integer_to_odd(bits as i64)),
        Encoding::F64 => map(bits, f64::from_bits),
        _ => map(floats_to_singles(bits, side), f64::from),
    }
}

#[inline(always)]
pub(super) fn from_doubles<const N: usize>(values: Values<f64, N>, side: &Side) -> Values<u64, N> {
    match side.encoding {
        Encoding::Integer => {
            let round = |value: f64| if value.is_nan() { 0 } else { math::round_to_i64(value) };
            from_integers(map(values, round), side)
        }
        Encoding::F64 => map(values, f64::to_bits),
        Encoding::F32 => map(values, |value| (value as f32).to_bits().into()),
        _ => singles_to_floats(map(values, double_to_odd), side),
    }
}

// Rounding to odd truncates, and sets the last bit kept if anything was lost. A later rounding to
// at least two bits fewer then gives what one rounding of the exact value would.

/// Rounds to odd, on the way to a type narrower than `f64`.
#[inline(always)]
pub fn integer_to_odd(value: i64) -> f64 {
    const DROPPED: i64 = (1 << 11) - 1;
    let odd = (value | ((value & DROPPED) + DROPPED)) & !DROPPED;
    (if value.unsigned_abs() >> 53 == 0 { value } else { odd }) as f64
}

/// Rounds to odd, on the way to a type narrower than `f32`.
#[inline(always)]
pub fn double_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let (kept, exact) = (f64::from(nearest).abs(), value.abs());
    let truncated = nearest.to_bits() - u32::from(kept > exact);
    f32::from_bits(truncated | u32::from(kept != exact))
}
