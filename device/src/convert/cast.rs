//! Casts, each through the narrowest type that leaves it one rounding.
//!
//! # Safety
//! That of [`Params`].

use super::{
    access::Groups,
    params::{FROM, Operand, Params},
    values::{self, Values},
};
use selvedge_kernel::{Class, ElementType};

/// What the values of a cast pass through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    /// `i32` between integers, and else `f32`.
    Narrow,
    /// `i64`, between integers that `i32` does not hold.
    I64,
    /// `f64`, for any other pair.
    F64,
}

impl Via {
    /// The way from one type to another.
    pub fn between(from: ElementType, to: ElementType) -> Self {
        let is_narrow = |element: ElementType| match element.class() {
            Class::Unsigned => element.size() < 4,
            Class::Signed => element.size() <= 4,
            Class::F16 | Class::BF16 | Class::F32 => true,
            Class::F64 => false,
        };
        // `f32` does not hold every `i32`, so a shorter float would be a second rounding.
        let rounds_twice = from == ElementType::I32 && to.is_float() && to.size() < 4;
        if is_narrow(from) && is_narrow(to) && !rounds_twice {
            Self::Narrow
        } else if from.is_float() || to.is_float() {
            Self::F64
        } else {
            Self::I64
        }
    }
}

#[inline(always)]
pub(super) unsafe fn narrow<const N: usize>(params: &Params) {
    let (groups, Params { from, to, .. }) = (Groups::new(params), params);
    groups.store::<N, 4>(to, narrow_bits(groups.load::<N, 4>(from, FROM), from, to));
}

#[inline(always)]
pub(super) unsafe fn via_i64<const N: usize>(params: &Params) {
    let (groups, Params { from, to, .. }) = (Groups::new(params), params);
    groups.store::<N, 8>(to, bits_via_i64(groups.load::<N, 8>(from, FROM), from, to));
}

#[inline(always)]
pub(super) unsafe fn via_f64<const N: usize>(params: &Params) {
    let (groups, Params { from, to, .. }) = (Groups::new(params), params);
    groups.store::<N, 8>(to, bits_via_f64(groups.load::<N, 8>(from, FROM), from, to));
}

#[inline(always)]
pub(super) fn narrow_bits<const N: usize, const G: usize>(
    bits: Values<u64, N, G>,
    from: &Operand,
    to: &Operand,
) -> Values<u64, N, G> {
    if from.is_integer() && to.is_integer() {
        return values::from_i32(values::to_i32(bits, from), to);
    }
    values::from_f32(values::to_f32(bits, from), to)
}

#[inline(always)]
pub(super) fn bits_via_i64<const N: usize, const G: usize>(
    bits: Values<u64, N, G>,
    from: &Operand,
    to: &Operand,
) -> Values<u64, N, G> {
    values::from_i64(values::to_i64(bits, from), to)
}

#[inline(always)]
pub(super) fn bits_via_f64<const N: usize, const G: usize>(
    bits: Values<u64, N, G>,
    from: &Operand,
    to: &Operand,
) -> Values<u64, N, G> {
    values::from_f64(values::to_f64(bits, from, to.class == Class::F64), to)
}
