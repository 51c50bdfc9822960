//! From an element's bits to a number, and back with one rounding.

use super::{params::Operand, policy::GROUPS};
use selvedge_kernel::{Class, math, unroll};

/// A thread's elements: `G` groups of `N`.
pub(super) type Values<T, const N: usize, const G: usize = GROUPS> = [[T; N]; G];

#[inline(always)]
pub(super) fn zip<A: Copy, B: Copy, C: Copy + Default, const N: usize, const G: usize>(
    first: Values<A, N, G>,
    second: Values<B, N, G>,
    combine: impl Fn(A, B) -> C,
) -> Values<C, N, G> {
    let mut results = [[C::default(); N]; G];
    unroll!(G, |g| unroll!(N, |i| results[g][i] = combine(first[g][i], second[g][i])));
    results
}

#[inline(always)]
pub(super) fn map<A: Copy, B: Copy + Default, const N: usize, const G: usize>(
    values: Values<A, N, G>,
    convert: impl Fn(A) -> B,
) -> Values<B, N, G> {
    zip(values, values, |value, _| convert(value))
}

#[inline(always)]
pub(super) fn to_i64<const N: usize, const G: usize>(
    bits: Values<u64, N, G>,
    operand: &Operand,
) -> Values<i64, N, G> {
    // Sign extension with no branch: flip the sign bit, and subtract it. The least value is minus
    // that bit, or zero if there is none.
    let least = operand.range[0];
    map(bits, |bits| (bits as i64 ^ least.wrapping_neg()).wrapping_add(least))
}

/// Saturates.
#[inline(always)]
pub(super) fn from_i64<const N: usize, const G: usize>(
    values: Values<i64, N, G>,
    operand: &Operand,
) -> Values<u64, N, G> {
    map(values, |value| value.max(operand.range[0]).min(operand.range[1]) as u64)
}

/// As [`to_i64`], for a type that `i32` holds.
#[inline(always)]
pub(super) fn to_i32<const N: usize, const G: usize>(
    bits: Values<u64, N, G>,
    operand: &Operand,
) -> Values<i32, N, G> {
    let least = operand.range[0] as i32;
    map(bits, |bits| (bits as i32 ^ least.wrapping_neg()).wrapping_add(least))
}

#[inline(always)]
pub(super) fn from_i32<const N: usize, const G: usize>(
    values: Values<i32, N, G>,
    operand: &Operand,
) -> Values<u64, N, G> {
    map(values, |value| {
        (value.max(operand.range[0] as i32).min(operand.range[1] as i32) as u32).into()
    })
}

/// For a float of at most 32 bits, as is its inverse.
#[inline(always)]
pub(super) fn float_to_f32<const N: usize, const G: usize>(
    bits: Values<u64, N, G>,
    operand: &Operand,
) -> Values<f32, N, G> {
    match operand.class {
        Class::F16 => map(bits, |bits| math::f16_to_f32(bits as u16)),
        Class::BF16 => map(bits, |bits| math::bf16_to_f32(bits as u16)),
        Class::F32 | Class::F64 | Class::Unsigned | Class::Signed => {
            map(bits, |bits| f32::from_bits(bits as u32))
        }
    }
}

#[inline(always)]
pub(super) fn f32_to_float<const N: usize, const G: usize>(
    values: Values<f32, N, G>,
    operand: &Operand,
) -> Values<u64, N, G> {
    match operand.class {
        Class::F16 => map(values, |value| math::f32_to_f16(value).into()),
        Class::BF16 => map(values, |value| math::f32_to_bf16(value).into()),
        Class::F32 | Class::F64 | Class::Unsigned | Class::Signed => {
            map(values, |value| value.to_bits().into())
        }
    }
}

#[inline(always)]
pub(super) fn to_f32<const N: usize, const G: usize>(
    bits: Values<u64, N, G>,
    operand: &Operand,
) -> Values<f32, N, G> {
    match operand.class {
        Class::Unsigned | Class::Signed => map(to_i32(bits, operand), |value| value as f32),
        Class::F16 | Class::BF16 | Class::F32 | Class::F64 => float_to_f32(bits, operand),
    }
}

#[inline(always)]
pub(super) fn from_f32<const N: usize, const G: usize>(
    values: Values<f32, N, G>,
    operand: &Operand,
) -> Values<u64, N, G> {
    match operand.class {
        Class::Unsigned | Class::Signed => from_i32(map(values, math::round_to_i32), operand),
        Class::F16 | Class::BF16 | Class::F32 | Class::F64 => f32_to_float(values, operand),
    }
}

/// Unless the result `is_final`, an integer too long for it is rounded to odd.
#[inline(always)]
pub(super) fn to_f64<const N: usize, const G: usize>(
    bits: Values<u64, N, G>,
    operand: &Operand,
    is_final: bool,
) -> Values<f64, N, G> {
    match operand.class {
        Class::Unsigned | Class::Signed if is_final || operand.bytes < 8 => {
            map(to_i64(bits, operand), |value| value as f64)
        }
        Class::Unsigned | Class::Signed => map(bits, |bits| math::integer_to_odd(bits as i64)),
        Class::F64 => map(bits, f64::from_bits),
        Class::F16 | Class::BF16 | Class::F32 => map(float_to_f32(bits, operand), f64::from),
    }
}

#[inline(always)]
pub(super) fn from_f64<const N: usize, const G: usize>(
    values: Values<f64, N, G>,
    operand: &Operand,
) -> Values<u64, N, G> {
    match operand.class {
        Class::Unsigned | Class::Signed => {
            let round = |value: f64| if value.is_nan() { 0 } else { math::round_to_i64(value) };
            from_i64(map(values, round), operand)
        }
        Class::F64 => map(values, f64::to_bits),
        Class::F32 => map(values, |value| (value as f32).to_bits().into()),
        Class::F16 | Class::BF16 => f32_to_float(map(values, math::double_to_odd), operand),
    }
}
