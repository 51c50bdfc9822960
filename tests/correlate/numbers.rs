//! Elements of any type, held as `f64`.

use selvedge::{ElementType, ElementType::*, bf16, f16};

pub const TYPES: [ElementType; 7] = [U8, U16, I16, F16, BF16, F32, F64];
pub const FLOATS: [ElementType; 4] = [F16, BF16, F32, F64];

/// The nearest value of the type, or the even one of two. Integers saturate, and make 0 of NaN.
pub fn round(element: ElementType, value: f64) -> f64 {
    // The conversions of `half` round twice.
    let to_digits = |digits: i32, min_exponent: i32, max: f64| {
        let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
        let unit = 2f64.powi(exponent.max(min_exponent) - digits + 1);
        let rounded = (value / unit).round_ties_even() * unit;
        if rounded.abs() > max { rounded * f64::INFINITY } else { rounded }
    };
    match element {
        U8 => (value.round_ties_even() as u8).into(),
        U16 => (value.round_ties_even() as u16).into(),
        I16 => (value.round_ties_even() as i16).into(),
        F16 => to_digits(11, -14, f16::MAX.into()),
        BF16 => to_digits(8, -126, bf16::MAX.into()),
        F32 => (value as f32).into(),
        _ => value,
    }
}

/// Writes element `at` of a buffer. The type holds the value.
pub fn store(element: ElementType, bytes: &mut [u8], at: usize, value: f64) {
    let (bits, size) = match element {
        U8 => return bytes[at] = value as u8,
        U16 => (value as u16 as u64, 2),
        I16 => (value as i16 as u64, 2),
        F16 => (f16::from_f32(value as f32).to_bits() as u64, 2),
        BF16 => (bf16::from_f32(value as f32).to_bits() as u64, 2),
        F32 => ((value as f32).to_bits() as u64, 4),
        _ => (value.to_bits(), 8),
    };
    bytes[at * size..at * size + size].copy_from_slice(&bits.to_le_bytes()[..size]);
}

/// Reads element `at` of a buffer.
pub fn load(element: ElementType, bytes: &[u8], at: usize) -> f64 {
    let (size, mut word) = (element.size(), [0; 8]);
    word[..size].copy_from_slice(&bytes[at * size..at * size + size]);
    let bits = u64::from_le_bytes(word);
    match element {
        U8 | U16 => bits as f64,
        I16 => (bits as i16).into(),
        F16 => f16::from_bits(bits as u16).into(),
        BF16 => bf16::from_bits(bits as u16).into(),
        F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}
