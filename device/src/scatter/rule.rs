//! How an update combines with an element.

use super::number::Number;

/// The operation of a [`Rule`].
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
    Extreme,
}

/// A reduction. It is a run-time value, so that one kernel serves them all.
#[repr(C, align(4))]
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// What is done with two values.
    pub operator: Operator,
    /// Whether the extreme is the minimum.
    pub least: bool,
    /// Whether the sum is divided by its number of terms.
    pub mean: bool,
    /// Whether integers are signed.
    pub signed: bool,
}

impl Rule {
    /// Runs `body` with the operator a constant, so that its loops hold no switch.
    #[inline(always)]
    pub(super) fn specialize(self, mut body: impl FnMut(Self)) {
        match self.operator {
            Operator::Replace => body(Self { operator: Operator::Replace, ..self }),
            Operator::Add => body(Self { operator: Operator::Add, ..self }),
            Operator::Mul => body(Self { operator: Operator::Mul, ..self }),
            Operator::Extreme => body(Self { operator: Operator::Extreme, ..self }),
        }
    }

    /// The value that changes nothing.
    #[inline(always)]
    pub(super) fn identity<T: Number>(self) -> T {
        T::with_bits(match self.operator {
            Operator::Mul => T::ONE,
            Operator::Extreme if T::IS_FLOAT => (T::SIGN | T::INFINITY) ^ self.reversal::<T>(),
            Operator::Extreme => self.bias::<T>() ^ self.reversal::<T>(),
            _ if T::IS_FLOAT => T::SIGN,
            _ => 0,
        })
    }

    #[inline(always)]
    pub(super) fn combine<T: Number>(self, old: T, update: T) -> T {
        match self.operator {
            Operator::Replace => update,
            Operator::Add => old.plus(update),
            Operator::Mul => old.times(update),
            Operator::Extreme if self.beats(update, old) => self.canonical(update),
            Operator::Extreme => old,
        }
    }

    /// Whether `update` is the more extreme. A NaN beats all else, and -0 is below +0.
    #[inline(always)]
    pub(super) fn beats<T: Number>(self, update: T, old: T) -> bool {
        !old.is_nan() && self.rank(self.canonical(update)) > self.rank(old)
    }

    /// Makes every NaN the one of the highest rank, so that the order of updates does not show.
    #[inline(always)]
    pub(super) fn canonical<T: Number>(self, value: T) -> T {
        if value.is_nan() { T::with_bits((T::SIGN - 1) ^ self.reversal::<T>()) } else { value }
    }

    #[inline(always)]
    fn rank<T: Number>(self, value: T) -> u64 {
        let bits = T::with_bits(value.bits() ^ self.reversal::<T>()).bits();
        let flip = match T::IS_FLOAT {
            true if bits & T::SIGN != 0 => T::ALL,
            true => T::SIGN,
            false => self.bias::<T>(),
        };
        T::with_bits(bits ^ flip).bits()
    }

    /// The bits to flip to make a minimum a maximum.
    #[inline(always)]
    fn reversal<T: Number>(self) -> u64 {
        u64::from(self.least) * if T::IS_FLOAT { T::SIGN } else { T::ALL }
    }

    /// The bit to flip to make an integer unsigned, keeping its order.
    #[inline(always)]
    pub(super) fn bias<T: Number>(self) -> u64 {
        u64::from(self.signed) * T::SIGN
    }
}
