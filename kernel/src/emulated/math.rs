//! Single instructions that plain Rust does not compile to.

use half::{bf16, f16};

const NAN: f32 = f32::from_bits(0x7fff_ffff);

/// `a * b + c`, rounded once.
#[inline]
pub fn fma(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

/// [`fma`] into the same register, which keeps copies out of the PTX where a loop has many exits.
#[inline]
pub fn add_product(sum: &mut f32, a: f32, b: f32) {
    *sum = a.mul_add(b, *sum);
}

/// `a * b + c`, rounded once.
#[inline]
pub fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

/// Two to the power `value`. A GPU's is within 2 units in the last place, and flushes subnormals.
#[inline]
pub fn approximate_exp2(value: f32) -> f32 {
    value.exp2()
}

/// `1 / value`. A GPU's is within 1 unit in the last place, and flushes subnormals.
#[inline]
pub fn approximate_reciprocal(value: f32) -> f32 {
    value.recip()
}

/// The square root in one instruction, where [`sqrt`](crate::math::sqrt) takes ten.
///
/// A GPU's is within one part in 2²³, and takes a subnormal for zero. So it may differ in the last place from
/// the emulator's, and between cards.
#[inline]
pub fn approximate_sqrt(value: f32) -> f32 {
    if value.is_subnormal() { 0f32.copysign(value) } else { value.sqrt() }
}

/// Byte `nth` of a word, from the lowest. It takes one instruction, where a shift and a cast may take three.
#[inline]
pub fn byte_of(word: u32, nth: u32) -> u8 {
    (word >> (8 * nth)) as u8
}

/// `-value`, which costs nothing as an operand of [`fma`]. Plain negation there flips a bit first.
#[inline]
pub fn negate(value: f32) -> f32 {
    -value
}

/// The upper half of the full product.
#[inline]
pub fn mul_high(a: i32, b: i32) -> i32 {
    ((i64::from(a) * i64::from(b)) >> 32) as i32
}

/// The upper half of the full product.
#[inline]
pub fn mul_high_u32(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

/// The upper half of the full product.
#[inline]
pub fn mul_high_u64(a: u64, b: u64) -> u64 {
    ((u128::from(a) * u128::from(b)) >> 64) as u64
}

/// Four of the eight bytes of `low` and `high`, numbered by the low four nibbles of `selector`.
/// A nibble of 8 or more gives that byte's sign bit, repeated.
pub fn permute_bytes(low: u32, high: u32, selector: u32) -> u32 {
    let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
    u32::from_le_bytes([0, 4, 8, 12].map(|shift| {
        let nibble = selector >> shift;
        let byte = bytes[nibble as usize % 8];
        if nibble & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    }))
}

/// The low word of `high:low >> (bits % 32)`.
#[inline]
pub fn funnel_right(low: u32, high: u32, bits: u32) -> u32 {
    ((u64::from(high) << 32 | u64::from(low)) >> (bits % 32)) as u32
}

/// `sum` plus the four products of a byte of `unsigned` and that byte of `signed`. It wraps.
#[inline]
pub fn dot_bytes(unsigned: u32, signed: u32, sum: i32) -> i32 {
    let pairs = unsigned.to_le_bytes().into_iter().zip(signed.to_le_bytes());
    pairs.fold(sum, |sum, (a, b)| sum.wrapping_add(i32::from(a) * i32::from(b as i8)))
}

/// `first` and `second` saturated to `u8` in bytes 0 and 1, under the low half of `above`.
#[inline]
pub fn pack_u8(first: i32, second: i32, above: u32) -> u32 {
    above << 16 | (second.clamp(0, 255) << 8 | first.clamp(0, 255)) as u32
}

/// `first` and `second` saturated to `i16`, in the low and the high half.
#[inline]
pub fn pack_i16(first: i32, second: i32) -> u32 {
    let half = |value: i32| u32::from(value.clamp(-32768, 32767) as u16);
    half(second) << 16 | half(first)
}

/// Rounds half to even and saturates. NaN gives 0.
#[inline]
pub fn round_to_i32(value: f32) -> i32 {
    value.round_ties_even() as i32
}

/// Rounds half to even and saturates. NaN gives the least value.
#[inline]
pub fn round_to_i64(value: f64) -> i64 {
    if value.is_nan() { i64::MIN } else { value.round_ties_even() as i64 }
}

/// Rounds half to even and saturates. NaN gives 0.
#[inline]
pub fn round_to_u8(value: f32) -> u8 {
    value.round_ties_even() as u8
}

/// Rounds half to even and saturates. NaN gives 0.
#[inline]
pub fn round_to_u16(value: f32) -> u16 {
    value.round_ties_even() as u16
}

/// Rounds half to even and saturates. NaN gives 0.
#[inline]
pub fn round_to_i16(value: f32) -> i16 {
    value.round_ties_even() as i16
}

/// Rounds half to even. Unlike `as`, it stays the fast 32-bit instruction for a narrow value.
#[inline]
pub fn i32_to_f32(value: i32) -> f32 {
    value as f32
}

/// The greater, with -0 below +0. A NaN gives the GPU's one NaN.
pub fn max_or_nan(a: f32, b: f32) -> f32 {
    if a.is_nan() || b.is_nan() { NAN } else { std::cmp::max_by(a, b, f32::total_cmp) }
}

/// The lesser, with -0 below +0. A NaN gives the GPU's one NaN.
pub fn min_or_nan(a: f32, b: f32) -> f32 {
    if a.is_nan() || b.is_nan() { NAN } else { std::cmp::min_by(a, b, f32::total_cmp) }
}

/// Widens the bits of an `f16`.
pub fn f16_to_f32(bits: u16) -> f32 {
    f16::from_bits(bits).to_f32()
}

/// Rounds half to even, to the bits of an `f16`. NaN gives the GPU's one NaN.
pub fn f32_to_f16(value: f32) -> u16 {
    if value.is_nan() { 0x7fff } else { f16::from_f32(value).to_bits() }
}

/// `first` and `second` rounded to `f16`, in the low and the high half.
pub fn round_pair_f16(first: f32, second: f32) -> u32 {
    u32::from(f32_to_f16(second)) << 16 | u32::from(f32_to_f16(first))
}

/// `a - b`, in each of their two `f16` halves.
pub fn subtract_pair_f16(a: u32, b: u32) -> u32 {
    let half = |shift: u32| f16_to_f32((a >> shift) as u16) - f16_to_f32((b >> shift) as u16);
    round_pair_f16(half(0), half(16))
}

/// `first` and `second` rounded to `bf16`, in the low and the high half.
pub fn round_pair_bf16(first: f32, second: f32) -> u32 {
    u32::from(f32_to_bf16(second)) << 16 | u32::from(f32_to_bf16(first))
}

/// Widens the bits of a `bf16`.
#[inline]
pub fn bf16_to_f32(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

/// Rounds half to even, to the bits of a `bf16`. NaN gives the GPU's one NaN.
pub fn f32_to_bf16(value: f32) -> u16 {
    if value.is_nan() { 0x7fff } else { bf16::from_f32(value).to_bits() }
}

/// `a / b`, in a few instructions. Both are below 2^16, and `b` is not zero.
#[inline]
pub fn divide_small(a: u32, b: u32) -> u32 {
    debug_assert!(a | b < 1 << 16);
    a / b
}

/// `a * b`, clamped to `0.0..=1.0`. Subnormals are kept, and NaN gives 0.
#[inline]
pub fn mul_clamped(a: f32, b: f32) -> f32 {
    if a * b > 0.0 { (a * b).min(1.0) } else { 0.0 }
}

/// As [`mul_clamped`], but rounded toward zero.
#[inline]
pub fn mul_down_clamped(a: f32, b: f32) -> f32 {
    let exact = f64::from(a) * f64::from(b);
    let nearest = exact as f32;
    let down = if f64::from(nearest) > exact { nearest.next_down() } else { nearest };
    mul_clamped(down, 1.0)
}

/// The correctly rounded operations that `core` lacks.
pub trait Exact {
    fn fma(a: Self, b: Self, c: Self) -> Self;
    fn sqrt(x: Self) -> Self;
    fn floor(x: Self) -> Self;
    fn ceil(x: Self) -> Self;
    fn trunc(x: Self) -> Self;
    fn round_ties_even(x: Self) -> Self;
}

macro_rules! exact {
    ($type:ty, $fma:ident: $($name:ident)*) => {
        impl Exact for $type {
            #[inline]
            fn fma(a: Self, b: Self, c: Self) -> Self {
                $fma(a, b, c)
            }
            $(
                #[inline]
                fn $name(x: Self) -> Self {
                    x.$name()
                }
            )*
        }
    };
}
exact!(f32, fma: sqrt floor ceil trunc round_ties_even);
exact!(f64, fma_f64: sqrt floor ceil trunc round_ties_even);
