//! How an update combines with an element.

use super::{
    arithmetic::{Arithmetic, Term},
    vectors::each,
};
use selvedge_kernel::{Number, math};

/// The operation of a [`Reduction`].
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// The update wins.
    Replace,
    /// The sum.
    Add,
    /// The product.
    Mul,
    /// The greater or the lesser.
    MinMax,
}

/// A reduction. It is a run-time value, so that one kernel serves them all.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    /// What a sum's updates are multiplied by, as the bits of a total. Otherwise it is 1.
    pub factor: u64,
    /// What is done with two values.
    pub operator: Operator,
    /// Whether `MinMax` is the minimum.
    pub is_min: bool,
    /// Whether the sum is divided by its number of terms.
    pub mean: bool,
    /// Whether integers are signed.
    pub signed: bool,
}

impl Reduction {
    /// Runs `body` with the operator a constant, so that its loops hold no switch.
    #[inline(always)]
    pub(super) fn specialize(self, mut body: impl FnMut(Self)) {
        match self.operator {
            Operator::Replace => body(Self { operator: Operator::Replace, ..self }),
            Operator::Add => body(Self { operator: Operator::Add, ..self }),
            Operator::Mul => body(Self { operator: Operator::Mul, ..self }),
            Operator::MinMax => body(Self { operator: Operator::MinMax, ..self }),
        }
    }

    /// What updates bring to their targets. Most sums have no factor, and one test serves them all.
    #[inline(always)]
    pub(super) fn terms<T: Term, const N: usize>(self, updates: [T; N]) -> [T::Total; N] {
        if self.operator == Operator::Add && self.factor != T::Total::ONE {
            return each!(|i| updates[i].scaled(Number::with_bits(self.factor), self.signed));
        }
        each!(|i| updates[i].total(self.signed))
    }

    /// The value that changes nothing. For a sum of floats that is -0, since +0 would change a -0.
    #[inline(always)]
    pub(super) fn identity<T: Arithmetic>(self) -> T {
        T::with_bits(match self.operator {
            Operator::Mul => T::ONE,
            Operator::MinMax if T::IS_FLOAT => (T::SIGN | T::INFINITY) ^ self.min_to_max::<T>(),
            Operator::MinMax => self.sign_bias::<T>() ^ self.min_to_max::<T>(),
            _ if T::IS_FLOAT => T::SIGN,
            _ => 0,
        })
    }

    #[inline(always)]
    pub(super) fn combine<T: Arithmetic>(self, old: T, update: T) -> T {
        match self.operator {
            Operator::Replace => update,
            Operator::Add => old.plus(update),
            Operator::Mul => old.times(update),
            Operator::MinMax if T::IS_FLOAT && size_of::<T>() == 4 => {
                // Both, since a branch would cost more than either.
                let (a, b) = (f32::with_bits(old.bits()), f32::with_bits(update.bits()));
                let (min, max) = (math::min_or_nan(a, b), math::max_or_nan(a, b));
                T::with_bits(if self.is_min { min } else { max }.bits())
            }
            Operator::MinMax if self.beats(update, old) => self.canonical(update),
            Operator::MinMax => old,
        }
    }

    /// As [`combine`](Self::combine), for the only reductions whose result depends on the order of
    /// updates: replacement, and sums and products of floats.
    #[inline(always)]
    pub(super) fn combine_in_order<T: Arithmetic>(self, old: T, update: T) -> T {
        match self.operator {
            Operator::Add if T::IS_FLOAT => old.plus(update),
            Operator::Mul if T::IS_FLOAT => old.times(update),
            _ => update,
        }
    }

    /// Whether `update` is the more extreme. A NaN beats all else, and -0 is below +0.
    #[inline(always)]
    pub(super) fn beats<T: Arithmetic>(self, update: T, old: T) -> bool {
        !old.is_nan() && self.order_key(self.canonical(update)) > self.order_key(old)
    }

    /// Makes every NaN the one with the highest key, so that the order of updates does not show.
    #[inline(always)]
    pub(super) fn canonical<T: Arithmetic>(self, value: T) -> T {
        if value.is_nan() { T::with_bits((T::SIGN - 1) ^ self.min_to_max::<T>()) } else { value }
    }

    /// An unsigned number that is greater for the value that wins. As in a radix sort of floats, a
    /// positive one has its sign flipped, and a negative one all its bits.
    #[inline(always)]
    pub(super) fn order_key<T: Arithmetic>(self, value: T) -> u64 {
        let bits = T::with_bits(value.bits() ^ self.min_to_max::<T>()).bits();
        let flip = match T::IS_FLOAT {
            true if bits & T::SIGN != 0 => T::ALL,
            true => T::SIGN,
            false => self.sign_bias::<T>(),
        };
        T::with_bits(bits ^ flip).bits()
    }

    /// The bits to flip to make a minimum a maximum.
    #[inline(always)]
    fn min_to_max<T: Arithmetic>(self) -> u64 {
        u64::from(self.is_min) * if T::IS_FLOAT { T::SIGN } else { T::ALL }
    }

    /// The bit to flip to make an integer unsigned, keeping its order.
    #[inline(always)]
    pub(super) fn sign_bias<T: Arithmetic>(self) -> u64 {
        u64::from(self.signed) * T::SIGN
    }
}
