//! Casts, each through the narrowest type that leaves it one rounding.
//!
//! # Safety
//! That of [`Params`].

use super::{
    access::Groups,
    params::{FROM, Params},
    values,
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
    let bits = groups.load::<N, 4>(from, FROM);
    let bits = match (from.class, to.class) {
        (Class::Unsigned | Class::Signed, Class::Unsigned | Class::Signed) => {
            values::from_i32(values::to_i32(bits, from), to)
        }
        _ => values::from_f32(values::to_f32(bits, from), to),
    };
    groups.store::<N, 4>(to, bits);
}

#[inline(always)]
pub(super) unsafe fn via_i64<const N: usize>(params: &Params) {
    let groups = Groups::new(params);
    let integers = values::to_i64(groups.load::<N, 8>(&params.from, FROM), &params.from);
    groups.store::<N, 8>(&params.to, values::from_i64(integers, &params.to));
}

#[inline(always)]
pub(super) unsafe fn via_f64<const N: usize>(params: &Params) {
    let groups = Groups::new(params);
    let is_final = params.to.class == Class::F64;
    let floats = values::to_f64(groups.load::<N, 8>(&params.from, FROM), &params.from, is_final);
    groups.store::<N, 8>(&params.to, values::from_f64(floats, &params.to));
}
