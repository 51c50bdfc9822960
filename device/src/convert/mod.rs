//! Casts between element types, and `beta * out + alpha * x`.
//!
//! The types are run-time values. Every branch on one is the same for all threads, and is taken
//! once for all of a thread's elements.

mod access;
pub mod kernels;
mod values;

pub use values::{double_to_odd, integer_to_odd};

use crate::{
    arch::{Global, math},
    walk::Walk,
};
use access::Places;
use values::{Values, map, zip};

/// The threads in a block.
pub const THREADS: u32 = 256;

/// The groups of elements that a thread converts.
pub const GROUPS: usize = 4;

/// The elements in a group, in the kernels whose names end in `_quads`. In the others it is one.
pub const QUAD: usize = 4;

/// How an element's bits are read.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Encoding {
    Integer,
    F16,
    BF16,
    F32,
    F64,
}

/// A view's first element and its type.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Side {
    /// The first element.
    pub first: Global<u8>,
    /// The least and the greatest value of an integer type.
    pub range: [i64; 2],
    /// The size of an element.
    pub bytes: u32,
    /// Its kind.
    pub encoding: Encoding,
    /// Whether a group is one element, broadcast.
    pub repeats: bool,
}

/// The parameters of every kernel here.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// What is read.
    pub from: Side,
    /// What is written.
    pub to: Side,
    /// The groups' places in both.
    pub walk: Walk<2>,
    /// How many there are.
    pub count: u32,
    /// `alpha` and `beta`, for `f64`. A factor of zero leaves its view unread.
    pub doubles: [f64; 2],
    /// The same, for the other types.
    pub singles: [f32; 2],
}

// Each of the kernels requires that every group is aligned to its size, up to 16 bytes, and lies
// in its view.

/// From an integer type to another.
#[inline(always)]
unsafe fn between_integers<const N: usize>(params: &Params) {
    let places = Places::new(params);
    let integers = values::to_integers(places.load::<N, 8>(&params.from, 0), &params.from);
    places.store::<N, 8>(&params.to, values::from_integers(integers, &params.to));
}

/// Between the types that need no more than 32 signed bits. An `i32` is never rounded to a half
/// type here, since that would round twice.
#[inline(always)]
unsafe fn narrow<const N: usize>(params: &Params) {
    let (places, Params { from, to, .. }) = (Places::new(params), params);
    let bits = places.load::<N, 4>(from, 0);
    let bits = match (from.encoding, to.encoding) {
        (Encoding::Integer, Encoding::Integer) => {
            values::from_words(values::to_words(bits, from), to)
        }
        _ => values::from_singles(values::to_singles(bits, from), to),
    };
    places.store::<N, 4>(to, bits);
}

/// Any other pair.
#[inline(always)]
unsafe fn through_f64<const N: usize>(params: &Params) {
    let places = Places::new(params);
    let is_final = params.to.encoding == Encoding::F64;
    let doubles = values::to_doubles(places.load::<N, 8>(&params.from, 0), &params.from, is_final);
    places.store::<N, 8>(&params.to, values::from_doubles(doubles, &params.to));
}

#[inline(always)]
unsafe fn axpby_f32<const N: usize>(params: &Params) {
    let (places, [alpha, beta]) = (Places::new(params), params.singles);
    let [x, old] = load_terms::<N, 4>(params, &places, [alpha != 0.0, beta != 0.0]);
    let (x, old) =
        (values::floats_to_singles(x, &params.to), values::floats_to_singles(old, &params.to));
    let sums = zip(x, old, |x, old| match (alpha != 0.0, beta != 0.0) {
        (true, true) => math::fma(alpha, x, beta * old),
        (true, false) => alpha * x,
        (false, _) => beta * old,
    });
    places.store::<N, 4>(&params.to, values::singles_to_floats(sums, &params.to));
}

#[inline(always)]
unsafe fn axpby_f64<const N: usize>(params: &Params) {
    let (places, [alpha, beta]) = (Places::new(params), params.doubles);
    let [x, old] = load_terms::<N, 8>(params, &places, [alpha != 0.0, beta != 0.0]);
    let (x, old) = (map(x, f64::from_bits), map(old, f64::from_bits));
    let sums = zip(x, old, |x, old| match (alpha != 0.0, beta != 0.0) {
        (true, true) => math::fma_f64(alpha, x, beta * old),
        (true, false) => alpha * x,
        (false, _) => beta * old,
    });
    places.store::<N, 8>(&Side { bytes: 8, ..params.to }, map(sums, f64::to_bits));
}

#[inline(always)]
unsafe fn load_terms<const N: usize, const WIDEST: u32>(
    params: &Params,
    places: &Places,
    wanted: [bool; 2],
) -> [Values<u64, N>; 2] {
    let mut terms = [[[0; N]; GROUPS]; 2];
    crate::unroll!(2, |view| if wanted[view] {
        let side = if view == 0 { params.from } else { params.to };
        let bytes = if WIDEST == 8 {
            8
        } else if side.bytes == 2 {
            2
        } else {
            4
        };
        terms[view] = places.load::<N, WIDEST>(&Side { bytes, ..side }, view);
    });
    terms
}
