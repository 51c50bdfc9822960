//! Exact division by multiplication, toward zero or to the nearest.
//!
//! | Case | Toward zero | To the nearest |
//! |---|---|---|
//! | `u8` output, scale up to 32768 or 65536 | One float multiply, which is faster than `mul.hi` | Two |
//! | Other powers of two | A shift, with negative sums biased first | As other scales |
//! | Other scales | `mul.hi` by a multiplier that is exact below 2^30 | `mul.hi` by the reciprocal, and one correction |
//! | 64-bit sums | `mul.hi.u64` by the reciprocal, and one correction | The same |

use super::product::map_sums;
use selvedge_kernel::{math, mma::FragmentC};

/// Where a quotient goes that lies halfway between two whole numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ties {
    /// To the greater.
    Up,
    /// To the even one.
    ToEven,
}

/// A scale, prepared for dividing by.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    scale: u64,
    /// `(2^64 - 1) / scale`, rounded down.
    reciprocal: u64,
    /// The largest remainder that is dropped.
    dropped: u64,
    /// 1 if ties go up, which for a negative sum is toward zero. Otherwise 0.
    ties_up: u64,
    /// As `dropped`, for 32-bit sums, where it is at most their limit.
    dropped_32: i32,
    /// 1 if ties go to even, so that an odd quotient's remainder counts as one more. Otherwise 0.
    ties_to_even: u32,
    /// Toward zero: `2^(32 + shift) / scale`, rounded up, or zero where the scale is `2^shift`.
    /// To the nearest: just under `2^32 / scale`, or zero where every quotient is.
    multiplier: i32,
    shift: u32,
    /// What a division as a float to the nearest starts by multiplying with.
    first_factor: f32,
    /// What a division as a float ends by multiplying with, or zero where there is no such division.
    fraction: f32,
    /// Whether quotients go to the nearest, and not toward zero.
    pub(super) to_nearest: bool,
}

impl Scale {
    /// 32-bit sums must stay below this in size, which lets the multiplier fit in an `i32`.
    pub const LIMIT_32: u64 = 1 << 30;

    /// Rounds toward zero. A scale of 0 is taken as 1.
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
        Self {
            scale,
            reciprocal: u64::MAX / scale,
            dropped: scale - 1,
            ties_up: 0,
            dropped_32: capped as i32 - 1,
            ties_to_even: 0,
            multiplier,
            shift,
            first_factor: 1.0,
            fraction: if too_small { fraction.next_up() } else { fraction },
            to_nearest: false,
        }
    }

    /// Rounds to the nearest. A scale of 0 is taken as 1.
    pub fn to_nearest(scale: u64, ties: Ties) -> Self {
        let down = Self::new(scale);
        if scale <= 1 {
            return down;
        }
        let ties = scale.is_multiple_of(2).then_some(ties);
        let [first_factor, fraction] = float_factors(&down, ties);
        let ties_up = ties == Some(Ties::Up);
        let dropped = scale / 2 - u64::from(ties_up);
        Self {
            dropped,
            ties_up: ties_up.into(),
            dropped_32: dropped.min(Self::LIMIT_32) as i32,
            ties_to_even: (ties == Some(Ties::ToEven)).into(),
            multiplier: if scale < 2 * Self::LIMIT_32 { (down.reciprocal >> 32) as i32 } else { 0 },
            shift: 0,
            first_factor,
            fraction,
            to_nearest: true,
            ..down
        }
    }

    /// Whether a result of this signedness needs no division, or only one as a float.
    #[inline(always)]
    pub fn is_quick(&self, signed: bool) -> bool {
        if signed { self.scale == 1 } else { self.fraction != 0.0 }
    }

    /// A result that saturates to the right `u8`, if the division is quick.
    ///
    /// Read as floats, the whole numbers below 2^24 are evenly spaced from zero, so a rounded
    /// product is the quotient's own bits. Larger sums stay too large, and negative ones read
    /// as negative or NaN, which the instruction turns to zero.
    #[inline(always)]
    pub(super) fn divide_as_float<const TO_NEAREST: bool>(&self, sum: i32) -> i32 {
        let sum = f32::from_bits(sum as u32);
        let quotient = if TO_NEAREST {
            math::mul_clamped(math::mul_clamped(sum, self.first_factor), self.fraction)
        } else {
            math::mul_down_clamped(sum, self.fraction)
        };
        quotient.to_bits() as i32
    }

    /// Unless `signed`, a negative sum gives just some result that saturates to 0.
    #[inline(always)]
    pub(super) fn divide_32<const ROWS: usize>(
        &self,
        sums: &mut [FragmentC<i32>; ROWS],
        signed: bool,
    ) {
        let as_float = !signed && self.is_quick(signed);
        if as_float && self.to_nearest {
            map_sums(sums, |sum| self.divide_as_float::<true>(sum));
        } else if as_float {
            map_sums(sums, |sum| self.divide_as_float::<false>(sum));
        } else if self.to_nearest {
            map_sums(sums, |sum| self.nearest_32(sum));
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

    /// The estimate is the floor of a number within a quarter of the quotient, so the nearest is
    /// either it or the next. Sums of outputs that are not written may be of anything, and wrap.
    #[inline(always)]
    fn nearest_32(&self, sum: i32) -> i32 {
        let estimate = math::mul_high(sum, self.multiplier);
        let tie_break = estimate & self.ties_to_even as i32;
        // Negative if the remainder is too large to drop.
        let room = self.dropped_32.wrapping_sub(sum).wrapping_sub(tie_break);
        let room = estimate.wrapping_mul(self.scale as i32).wrapping_add(room);
        estimate - (room >> 31)
    }

    /// The quotient, or one of the same sign that is as far past 16 bits.
    #[inline(always)]
    pub(super) fn divide_64(&self, sum: i64) -> i32 {
        // A select here makes the packed kernel spill.
        let size = sum.wrapping_add((sum as u64 >> 63 & self.ties_up) as i64).unsigned_abs();
        // Below 2^63 this is the floor of a number that falls short by under a half.
        let estimate = math::mul_high_u64(size, self.reciprocal).min(1 << 16) as u32;
        let remainder = size - u64::from(estimate) * self.scale;
        let rounds_away = remainder + u64::from(estimate & self.ties_to_even) > self.dropped;
        let clamped = estimate as i32 + i32::from(rounds_away);
        if sum < 0 { -clamped } else { clamped }
    }
}

/// Two factors that give the nearest `u8`, for the scales that `down` divides by as floats. Each
/// product is rounded to a whole number, and a tie to even.
fn float_factors(down: &Scale, ties: Option<Ties>) -> [f32; 2] {
    const FINE: f32 = (1 << 15) as f32;
    let (reciprocal, is_exact) = (1.0 / down.scale as f32, down.scale.is_power_of_two());
    match ties {
        _ if down.fraction == 0.0 => [0.0; 2],
        // The first drops the sum's lowest bit, which leaves the next case.
        Some(Ties::Up) if down.scale == 1 << 16 => [0.5f32.next_down(), (1.0 / FINE).next_up()],
        // A fraction that is just too large lifts a sum below 2^23 by less than 1, off its tie.
        Some(Ties::Up) => [1.0, if is_exact { reciprocal.next_up() } else { down.fraction }],
        // In 32768ths, a tie rounds to itself and no other quotient rounds to one.
        Some(Ties::ToEven) if !is_exact => [reciprocal * FINE, 1.0 / FINE],
        _ => [1.0, reciprocal],
    }
}
