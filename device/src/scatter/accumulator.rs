//! Totals that are kept in registers, where there is room for a mean of integers.

use super::{
    arithmetic::Arithmetic,
    reduction::{Operator, Reduction},
};
use selvedge_kernel::{ElementType, Number, Plain};

/// The size of `Accumulate::Accumulator` for the totals of a type.
pub fn accumulator_bytes(element: ElementType) -> usize {
    if element.is_float() { element.wide().size() } else { size_of::<[u64; 2]>() }
}

/// A total, and the type in which it is kept until all its terms are in.
pub trait Accumulate: Arithmetic {
    type Accumulator: Plain;

    /// The accumulator of this term alone.
    fn term(self, reduction: Reduction) -> Self::Accumulator;
    fn merge(
        first: Self::Accumulator,
        second: Self::Accumulator,
        reduction: Reduction,
    ) -> Self::Accumulator;
    /// The result, from the accumulator of so many `terms`.
    fn finish(total: Self::Accumulator, terms: u64, reduction: Reduction) -> Self;

    #[inline(always)]
    fn identity(reduction: Reduction) -> Self::Accumulator {
        reduction.identity::<Self>().term(Reduction { mean: false, ..reduction })
    }
}

macro_rules! float_accumulators {
    ($($type:ident)*) => {$(
        impl Accumulate for $type {
            type Accumulator = Self;

            #[inline(always)]
            fn term(self, _: Reduction) -> Self {
                self
            }

            #[inline(always)]
            fn merge(first: Self, second: Self, reduction: Reduction) -> Self {
                reduction.combine(first, second)
            }

            #[inline(always)]
            fn finish(total: Self, terms: u64, reduction: Reduction) -> Self {
                if reduction.mean { total / terms as Self } else { total }
            }
        }
    )*};
}
float_accumulators!(f32 f64);

macro_rules! integer_accumulators {
    ($($type:ident)*) => {$(
        /// A mean sums in 128 bits, so that it never wraps. Its terms are made unsigned by a bias,
        /// so that the division rounds down.
        impl Accumulate for $type {
            type Accumulator = [u64; 2];

            #[inline(always)]
            fn term(self, reduction: Reduction) -> [u64; 2] {
                [self.bits() ^ (reduction.sign_bias::<Self>() * u64::from(reduction.mean)), 0]
            }

            #[inline(always)]
            fn merge(first: [u64; 2], second: [u64; 2], reduction: Reduction) -> [u64; 2] {
                if reduction.operator != Operator::Add {
                    return [reduction.combine(first[0] as Self, second[0] as Self).bits(), 0];
                }
                let (low, carry) = first[0].overflowing_add(second[0]);
                [low, first[1] + second[1] + u64::from(carry)]
            }

            #[inline(always)]
            fn finish(total: [u64; 2], terms: u64, reduction: Reduction) -> Self {
                (if reduction.mean { divide(total, terms) ^ reduction.sign_bias::<Self>() } else { total[0] }) as Self
            }
        }
    )*};
}
integer_accumulators!(u32 i64);

/// Long division, since the GPU has none of 128 bits. The quotient fits in 64.
#[inline(always)]
fn divide([mut low, mut high]: [u64; 2], divisor: u64) -> u64 {
    if high == 0 {
        return low.checked_div(divisor).unwrap_or(0);
    }
    // The first steps would give only zeros.
    let skipped = (high.leading_zeros() - divisor.leading_zeros()).saturating_sub(1);
    (high, low) = (high << skipped | low >> 1 >> (63 - skipped), low << skipped);
    for _ in skipped..64 {
        (high, low) = (high << 1 | low >> 63, low << 1);
        if high >= divisor {
            (high, low) = (high - divisor, low | 1);
        }
    }
    low
}
