//! Exact division toward zero, by multiplication.
//!
//! | Case | Method |
//! |---|---|
//! | `u8` output, scale up to 32768 or 65536 | One float multiply, which is faster than `mul.hi` |
//! | Other powers of two | A shift, with negative sums biased first |
//! | Other scales | `mul.hi` by a multiplier that is exact below 2^30 |
//! | 64-bit sums | `mul.hi.u64` by the reciprocal, and one correction |

use super::product::map_sums;
use selvedge_kernel::{math, mma::FragmentC};

/// A scale, prepared for dividing by.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    scale: u64,
    /// `(2^64 - 1) / scale`, rounded down.
    reciprocal: u64,
    /// `2^(32 + shift) / scale`, rounded up, or zero where the scale is `2^shift`.
    multiplier: i32,
    shift: u32,
    /// `1 / scale`, rounded up, or zero where that is too coarse for every `u8` quotient.
    fraction: f32,
    /// Whether divisions as floats round half to even, not down.
    pub to_nearest: bool,
}

impl Scale {
    /// 32-bit sums must stay below this in size, which lets the multiplier fit in an `i32`.
    pub const LIMIT_32: u64 = 1 << 30;

    /// A scale of 0 is taken as 1.
    pub fn new(scale: u64) -> Self {
        let scale = scale.max(1);
        // Any scale past the limit sends a 32-bit sum to zero, as the limit itself does.
        let capped = scale.min(Self::LIMIT_32);
        let bits = capped.next_power_of_two().trailing_zeros();
        let (multiplier, shift) = if capped.is_power_of_two() {
            (0, bits)
        } else {
            ((Self::LIMIT_32 << bits).div_ceil(capped) as i32, bits - 2)
        };
        // Rounding up by one part in 2^23 moves no quotient of a sum below 2^23.
        let fraction = if scale <= 1 << 15 || scale == 1 << 16 { 1.0 / scale as f32 } else { 0.0 };
        let too_small = fraction != 0.0 && f64::from(fraction) * (scale as f64) < 1.0;
        let fraction = if too_small { fraction.next_up() } else { fraction };
        Self { scale, reciprocal: u64::MAX / scale, multiplier, shift, fraction, to_nearest: false }
    }

    /// For a power of two, whose fraction is exact, or a small odd number, whose quotients of `u8`
    /// size stay clear of a tie. Only a division as a float rounds as asked.
    pub fn to_nearest(scale: u64) -> Option<Self> {
        let suits = scale.is_power_of_two() || scale % 2 == 1 && scale < 1 << 12;
        suits.then(|| Self { to_nearest: true, ..Self::new(scale) })
    }

    /// Whether a result of this signedness needs no more than one instruction.
    #[inline(always)]
    pub fn takes_one_instruction(&self, signed: bool) -> bool {
        if signed { self.scale == 1 } else { self.fraction != 0.0 }
    }

    /// A result that saturates to the right `u8`, if the division takes one instruction.
    ///
    /// Read as floats, the whole numbers below 2^24 are evenly spaced from zero, so a rounded
    /// product is the quotient's own bits. Larger sums stay too large, and negative ones read
    /// as negative or NaN, which the instruction turns to zero.
    #[inline(always)]
    pub(super) fn divide_as_float<const TO_NEAREST: bool>(&self, sum: i32) -> i32 {
        let (sum, by) = (f32::from_bits(sum as u32), self.fraction);
        if TO_NEAREST { math::mul_clamped(sum, by) } else { math::mul_down_clamped(sum, by) }
            .to_bits() as i32
    }

    /// Unless `signed`, a negative sum gives just some result that saturates to 0.
    #[inline(always)]
    pub(super) fn divide_32<const ROWS: usize>(
        &self,
        sums: &mut [FragmentC<i32>; ROWS],
        signed: bool,
    ) {
        if !signed && self.to_nearest {
            map_sums(sums, |sum| self.divide_as_float::<true>(sum));
        } else if !signed && self.takes_one_instruction(signed) {
            map_sums(sums, |sum| self.divide_as_float::<false>(sum));
        } else if self.multiplier != 0 {
            map_sums(sums, |sum| {
                let floor = math::mul_high(sum, self.multiplier).wrapping_shr(self.shift);
                floor + i32::from(signed && sum < 0)
            });
        } else if self.shift != 0 {
            let toward_zero = if signed { 1i32.wrapping_shl(self.shift) - 1 } else { 0 };
            map_sums(sums, |sum| (sum + (sum >> 31 & toward_zero)).wrapping_shr(self.shift));
        }
    }

    /// The quotient, or one of the same sign that is as far past 16 bits.
    #[inline(always)]
    pub(super) fn divide_64(&self, sum: i64) -> i32 {
        let size = sum.unsigned_abs();
        // Below 2^63 this falls short by 1 at most.
        let estimate = math::mul_high_u64(size, self.reciprocal);
        let quotient = estimate + u64::from(size - estimate * self.scale >= self.scale);
        let clamped = quotient.min(1 << 16) as i32;
        if sum < 0 { -clamped } else { clamped }
    }
}
