//! From one element type to another, with one rounding.

use crate::{Class, Number, arch::math};

/// The nearest value of `U`, with ties to even, as `Stream::cast` gives it. Integers saturate, and
/// NaN becomes 0. Floats overflow to infinity.
///
/// ```
/// use selvedge_kernel::math::cast;
///
/// assert_eq!([-3.0, 0.5, 1.5, 1e9, f32::NAN].map(cast::<u8, _>), [0, 0, 2, 255, 0]);
/// ```
#[inline(always)]
pub fn cast<U: Number, T: Number>(value: T) -> U {
    let (bits, unused) = (value.widen().bits(), 64 - 8 * size_of::<T>() as u32);
    match T::ELEMENT.class() {
        Class::Unsigned => from_integer(bits as i64),
        Class::Signed => from_integer((bits as i64) << unused >> unused),
        Class::F16 | Class::BF16 | Class::F32 => from_single(f32::with_bits(bits)),
        Class::F64 => from_double(f64::with_bits(bits)),
    }
}

/// From the bits of a `U::Wide`.
#[inline(always)]
fn narrowed<U: Number>(wide: impl Number) -> U {
    U::narrow(U::Wide::with_bits(wide.bits()))
}

#[inline(always)]
fn from_integer<U: Number>(value: i64) -> U {
    let [least, most] = U::ELEMENT.range().unwrap_or_default();
    match U::ELEMENT.class() {
        Class::Unsigned | Class::Signed => narrowed(value.max(least).min(most)),
        // Exact, and known to be so for a narrow type.
        Class::F16 | Class::BF16 if value.unsigned_abs() < 1 << f32::MANTISSA_DIGITS => {
            narrowed(value as f32)
        }
        Class::F16 | Class::BF16 => from_double(integer_to_odd(value)),
        Class::F32 => narrowed(value as f32),
        Class::F64 => narrowed(value as f64),
    }
}

#[inline(always)]
fn from_single<U: Number>(value: f32) -> U {
    let [_, most] = U::ELEMENT.range().unwrap_or_default();
    match U::ELEMENT.class() {
        Class::Unsigned if most == u8::MAX.into() => narrowed(math::round_to_u8(value)),
        Class::Unsigned | Class::Signed if most <= i32::MAX.into() => {
            from_integer(math::round_to_i32(value).into())
        }
        Class::Unsigned | Class::Signed | Class::F64 => from_double(value.into()),
        Class::F16 | Class::BF16 | Class::F32 => narrowed(value),
    }
}

#[inline(always)]
fn from_double<U: Number>(value: f64) -> U {
    match U::ELEMENT.class() {
        Class::Unsigned | Class::Signed => {
            let ([least, most], whole) =
                (U::ELEMENT.range().unwrap_or_default(), math::round_to_i64(value));
            narrowed(if value.is_nan() { 0 } else { whole.max(least).min(most) })
        }
        Class::F16 | Class::BF16 => narrowed(double_to_odd(value)),
        Class::F32 => narrowed(value as f32),
        Class::F64 => narrowed(value),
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
