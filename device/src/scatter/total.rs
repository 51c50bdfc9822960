//! Totals that are kept in registers, where there is room for more than an element.

use super::{
    Operator, Rule,
    number::{BF16, F16, Number},
};
use crate::arch::{Plain, math};

/// An element and its total.
pub trait Summand: Number {
    type Total: Plain;

    fn total(self, rule: Rule) -> Self::Total;
    fn merge(first: Self::Total, second: Self::Total, rule: Rule) -> Self::Total;
    fn finish(total: Self::Total, terms: u64, rule: Rule) -> Self;

    #[inline(always)]
    fn empty_total(rule: Rule) -> Self::Total {
        rule.identity::<Self>().total(Rule { mean: false, ..rule })
    }
}

macro_rules! float_summands {
    ($($type:ident $total:ident $widen:path, $narrow:path;)*) => {$(
        impl Summand for $type {
            type Total = $total;

            #[inline(always)]
            fn total(self, _: Rule) -> $total {
                $widen(self)
            }

            #[inline(always)]
            fn merge(first: $total, second: $total, rule: Rule) -> $total {
                if rule.operator != Operator::Extreme || size_of::<$total>() == 8 {
                    return rule.combine(first, second);
                }
                let (a, b) = (first as f32, second as f32);
                (if rule.least { math::min_or_nan(a, b) } else { math::max_or_nan(a, b) }) as $total
            }

            #[inline(always)]
            fn finish(total: $total, terms: u64, rule: Rule) -> Self {
                $narrow(if rule.mean { total / terms as $total } else { total })
            }
        }
    )*};
}
float_summands! {
    F16 f32 F16::widen, F16::narrow;
    BF16 f32 BF16::widen, BF16::narrow;
    f32 f32 f32::from, f32::from;
    f64 f64 f64::from, f64::from;
}

macro_rules! integer_summands {
    ($($type:ident)*) => {$(
        /// A mean sums biased values in 128 bits, so that it never wraps and rounds down.
        impl Summand for $type {
            type Total = [u64; 2];

            #[inline(always)]
            fn total(self, rule: Rule) -> [u64; 2] {
                [self.bits() ^ (rule.bias::<Self>() * u64::from(rule.mean)), 0]
            }

            #[inline(always)]
            fn merge(first: [u64; 2], second: [u64; 2], rule: Rule) -> [u64; 2] {
                if rule.operator != Operator::Add {
                    return [rule.combine(first[0] as Self, second[0] as Self).bits(), 0];
                }
                let (low, carry) = first[0].overflowing_add(second[0]);
                [low, first[1] + second[1] + u64::from(carry)]
            }

            #[inline(always)]
            fn finish(total: [u64; 2], terms: u64, rule: Rule) -> Self {
                (if rule.mean { divide(total, terms) ^ rule.bias::<Self>() } else { total[0] }) as Self
            }
        }
    )*};
}
integer_summands!(u8 u16 u32 u64);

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
