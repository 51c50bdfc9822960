//! `to = alpha * from + beta * to`, for two views of one float type.
//!
//! # Safety
//! That of [`Params`].

use super::{
    access::Groups,
    params::{FROM, Operand, Params},
    policy::GROUPS,
    values::{self, Values, map, zip},
};
use selvedge_kernel::{math, unroll};

#[inline(always)]
pub unsafe fn in_f32<const N: usize>(params: &Params) {
    let (groups, factors) = (Groups::new(params), params.factors_f32);
    let terms = load_terms::<N, 4>(params, &groups, [factors[0] != 0.0, factors[1] != 0.0]);
    groups.store::<N, 4>(&params.to, sums_in_f32(terms, factors, &params.to));
}

#[inline(always)]
pub unsafe fn in_f64<const N: usize>(params: &Params) {
    let (groups, factors) = (Groups::new(params), params.factors_f64);
    let terms = load_terms::<N, 8>(params, &groups, [factors[0] != 0.0, factors[1] != 0.0]);
    groups.store::<N, 8>(&Operand { bytes: 8, ..params.to }, sums_in_f64(terms, factors));
}

#[inline(always)]
pub(super) fn sums_in_f32<const N: usize, const G: usize>(
    [x, old]: [Values<u64, N, G>; 2],
    [alpha, beta]: [f32; 2],
    to: &Operand,
) -> Values<u64, N, G> {
    let (x, old) = (values::float_to_f32(x, to), values::float_to_f32(old, to));
    let sums = zip(x, old, |x, old| match (alpha != 0.0, beta != 0.0) {
        (true, true) => math::fma(alpha, x, beta * old),
        (true, false) => alpha * x,
        (false, _) => beta * old,
    });
    values::f32_to_float(sums, to)
}

#[inline(always)]
pub(super) fn sums_in_f64<const N: usize, const G: usize>(
    [x, old]: [Values<u64, N, G>; 2],
    [alpha, beta]: [f64; 2],
) -> Values<u64, N, G> {
    let (x, old) = (map(x, f64::from_bits), map(old, f64::from_bits));
    let sums = zip(x, old, |x, old| match (alpha != 0.0, beta != 0.0) {
        (true, true) => math::fma_f64(alpha, x, beta * old),
        (true, false) => alpha * x,
        (false, _) => beta * old,
    });
    map(sums, f64::to_bits)
}

/// The bits of `x` and of the old output, or zeros where they are not `wanted`.
#[inline(always)]
unsafe fn load_terms<const N: usize, const WIDEST: u32>(
    params: &Params,
    groups: &Groups,
    wanted: [bool; 2],
) -> [Values<u64, N>; 2] {
    let mut terms = [[[0; N]; GROUPS]; 2];
    unroll!(2, |view| if wanted[view] {
        let operand = if view == FROM { params.from } else { params.to };
        // Naming the sizes that a float can have spares the code for the others.
        let bytes = if WIDEST == 8 {
            8
        } else if operand.bytes == 2 {
            2
        } else {
            4
        };
        terms[view] = groups.load::<N, WIDEST>(&Operand { bytes, ..operand }, view);
    });
    terms
}
