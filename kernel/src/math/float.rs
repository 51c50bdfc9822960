//! Functions of floats. The exponential and the logarithm are computed from correctly rounded
//! operations alone, since the GPU's own are approximations that the host cannot repeat.

use crate::{Number, arch::math::Exact, unroll};
use core::f64::consts::{LN_2, LOG2_E, SQRT_2};

/// `f32` or `f64`. It brings to the GPU those methods of `std` whose results are exactly defined.
/// A closure of [`map!`](crate::map) or [`fused!`](crate::fused) has it in scope. The trait is sealed.
pub trait Float: Number + sealed::Elementary {
    /// The square root, correctly rounded.
    fn sqrt(self) -> Self;
    /// `self * a + b`, rounded once.
    fn mul_add(self, a: Self, b: Self) -> Self;
    /// The whole number at or below it.
    fn floor(self) -> Self;
    /// The whole number at or above it.
    fn ceil(self) -> Self;
    /// The whole number toward zero.
    fn trunc(self) -> Self;
    /// The nearest whole number, with ties away from zero.
    fn round(self) -> Self;
    /// The nearest whole number, with ties to even.
    fn round_ties_even(self) -> Self;
}

mod sealed {
    /// Not methods: on the host, `std`'s would be taken in their place, with other bits.
    pub trait Elementary {
        fn exp_of(x: Self) -> Self;
        fn ln_of(x: Self) -> Self;
    }
}

/// The square root, correctly rounded.
#[inline(always)]
pub fn sqrt<T: Float>(x: T) -> T {
    x.sqrt()
}

/// `a * b + c`, rounded once. It is one instruction, where the plain expression is two.
#[inline(always)]
pub fn mul_add<T: Float>(a: T, b: T, c: T) -> T {
    a.mul_add(b, c)
}

/// `e` to the power `x`, within one unit in the last place.
#[inline(always)]
pub fn exp<T: Float>(x: T) -> T {
    T::exp_of(x)
}

/// The natural logarithm, within one unit in the last place.
#[doc(alias = "log")]
#[inline(always)]
pub fn ln<T: Float>(x: T) -> T {
    T::ln_of(x)
}

/// `x` without its sign.
#[inline(always)]
pub fn abs<T: Float>(x: T) -> T {
    T::with_bits(x.bits() & u64::MAX >> (65 - 8 * size_of::<T>()))
}

/// The lesser, with -0 below +0. If either is NaN, so is the result.
#[inline(always)]
pub fn min<T: Number>(a: T, b: T) -> T {
    extreme::<T, false>(a, b)
}

/// The greater, with -0 below +0. If either is NaN, so is the result.
#[inline(always)]
pub fn max<T: Number>(a: T, b: T) -> T {
    extreme::<T, true>(a, b)
}

#[inline(always)]
fn extreme<T: Number, const GREATER: bool>(a: T, b: T) -> T {
    use crate::{ElementType, arch::math};
    if T::Wide::ELEMENT == ElementType::F32 {
        let [a, b] = [f32::with_bits(a.widen().bits()), f32::with_bits(b.widen().bits())];
        let result = if GREATER { math::max_or_nan(a, b) } else { math::min_or_nan(a, b) };
        return T::narrow(T::Wide::with_bits(result.bits()));
    }
    match a.partial_cmp(&b) {
        // Equal floats differ at most in the sign of a zero.
        Some(order) if order.is_eq() && T::ELEMENT.is_float() => {
            T::with_bits(if GREATER { a.bits() & b.bits() } else { a.bits() | b.bits() })
        }
        Some(order) if order.is_gt() == GREATER => a,
        Some(_) => b,
        None => T::with_bits(u64::MAX >> 1),
    }
}

/// 1 / n!, for the exponential's series.
const INVERSE_FACTORIALS: [f64; 14] = {
    let (mut terms, mut factorial, mut n) = ([1.0; 14], 1.0, 1);
    while n < terms.len() {
        factorial *= n as f64;
        terms[n] = 1.0 / factorial;
        n += 1;
    }
    terms
};

/// What rounding took from `LN_2`.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;

macro_rules! float {
    ($type:ident, $bits:ty, $signed:ty, exp_terms $exp_terms:literal, ln_terms $ln_terms:literal) => {
        impl Float for $type {
            float!(@exact sqrt floor ceil trunc round_ties_even);

            #[inline(always)]
            fn mul_add(self, a: Self, b: Self) -> Self {
                Exact::fma(self, a, b)
            }

            #[inline(always)]
            fn round(self) -> Self {
                Exact::trunc(self + const { $type::next_down(0.5) }.copysign(self))
            }
        }

        const _: () = {
            const FRACTION_BITS: u32 = $type::MANTISSA_DIGITS - 1;
            const BIAS: i32 = $type::MAX_EXP - 1;
            /// The logarithm of 2 in two parts. The first is so short that its multiples are exact.
            const LN_2_HIGH: $type = $type::from_bits((LN_2 as $type).to_bits() & !0xfff);
            const LN_2_LOW: $type = (LN_2 - LN_2_HIGH as f64 + LN_2_REST) as $type;

            #[inline(always)]
            fn power_of_two(exponent: i32) -> $type {
                $type::from_bits((exponent.wrapping_add(BIAS) as $bits) << FRACTION_BITS)
            }

            impl sealed::Elementary for $type {
                /// `2^k * e^r`, with `r` so small that a short series gives it.
                #[inline(always)]
                fn exp_of(x: Self) -> Self {
                    // Past this the result is 0 or infinite. A NaN passes through.
                    const LIMIT: $type = (BIAS + 64) as $type * LN_2_HIGH;
                    let x = if x.abs() > LIMIT { LIMIT.copysign(x) } else { x };
                    let k = Exact::round_ties_even(x * LOG2_E as $type);
                    let r = Exact::fma(k, -LN_2_LOW, Exact::fma(k, -LN_2_HIGH, x));
                    let mut sum = INVERSE_FACTORIALS[$exp_terms] as $type;
                    unroll!($exp_terms, |step| {
                        sum = Exact::fma(sum, r, INVERSE_FACTORIALS[$exp_terms - 1 - step] as $type);
                    });
                    // In two steps, since `2^k` itself may be out of range.
                    let k = k as i32;
                    sum * power_of_two(k >> 1) * power_of_two(k - (k >> 1))
                }

                /// `k * ln 2 + ln(1 + f)`, where `ln(1 + f) = 2 atanh s` for `s = f / (2 + f)`.
                #[inline(always)]
                fn ln_of(x: Self) -> Self {
                    let scale = if x < $type::MIN_POSITIVE { FRACTION_BITS as i32 } else { 0 };
                    // Counting from the root of a half puts `1 + f` between that and the root of 2.
                    let origin = ((SQRT_2 / 2.0) as $type).to_bits();
                    let above = (x * power_of_two(scale)).to_bits().wrapping_sub(origin);
                    let k = ((above as $signed >> FRACTION_BITS) as i32 - scale) as $type;
                    let f = $type::from_bits(origin + above % (1 << FRACTION_BITS)) - 1.0;

                    let s = f / (2.0 + f);
                    let mut tail = 0.0;
                    unroll!($ln_terms, |step| {
                        let term = 2.0 / (2 * ($ln_terms - step) + 1) as $type;
                        tail = if step == 0 { term } else { Exact::fma(tail, s * s, term) };
                    });
                    // Written around `f - f^2 / 2`, which carries most of the result exactly.
                    let half_square = 0.5 * f * f;
                    let small = Exact::fma(s, Exact::fma(tail, s * s, half_square), k * LN_2_LOW);
                    match x {
                        0.0 => $type::NEG_INFINITY,
                        $type::INFINITY => x,
                        _ if x > 0.0 => Exact::fma(k, LN_2_HIGH, f - (half_square - small)),
                        _ => $type::NAN,
                    }
                }
            }
        };
    };
    (@exact $($method:ident)*) => {$(
        #[inline(always)]
        fn $method(self) -> Self {
            Exact::$method(self)
        }
    )*};
}
float!(f32, u32, i32, exp_terms 7, ln_terms 5);
float!(f64, u64, i64, exp_terms 13, ln_terms 11);
