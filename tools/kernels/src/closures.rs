//! Closures of each arity and width, for the tests of `map!` and for the benchmark.
#![forbid(unsafe_code)]

use selvedge_kernel::{bf16, f16, map, math};

map! {
    /// The benchmark's.
    pub fn magnitude(x: i16, y: i16) -> f32 {
        let (x, y) = (x as f32, y as f32);
        (x * x + y * y).sqrt()
    }

    /// The narrowest types, with the longest groups.
    pub fn blend(a: u8, b: u8) -> u8 {
        ((u16::from(a) * 3 + u16::from(b)) / 4) as u8
    }

    /// Widens, with scalars.
    pub fn normalise(pixel: u8, mean: f32; scale: f32, offset: i8) -> f16 {
        math::cast((pixel as f32 - mean) * scale + offset as f32)
    }

    /// The most inputs and outputs, of every width.
    pub fn mix(a: i8, b: bf16, c: u32, d: f64) -> (i64, i16) {
        (i64::from(a) * i64::from(c), (b.to_f32() as f64 + d) as i16)
    }

    /// For sums in which each rounding shows.
    pub fn moments(x: f32) -> (f32, f64) {
        (x, f64::from(x) * f64::from(x))
    }

    /// For reductions of a narrow type.
    pub fn widen(x: u8) -> u32 {
        x.into()
    }

    /// For reductions of floats alone.
    pub fn square(x: f32) -> f32 {
        x * x
    }

    /// One of the functions of `math`, by its number.
    pub fn function(x: f32, y: f64; number: u8) -> (f32, f64) {
        (apply(number, x), apply(number, y))
    }

    /// `math::cast` from each kind of source to the types that are hardest to round to.
    pub fn casts(integer: i64, double: f64; number: u8) -> (i64, bf16) {
        let single = double as f32;
        match number {
            0 => (math::cast(double), math::cast(double)),
            1 => (math::cast::<u32, _>(single).into(), math::cast(integer)),
            2 => (math::cast::<u8, _>(single).into(), math::cast(integer as i32)),
            _ => (math::cast::<i16, _>(integer).into(), math::cast(math::cast::<f16, _>(double))),
        }
    }
}

/// How many numbers [`function`] takes.
pub const FUNCTIONS: u8 = 12;

#[inline(always)]
fn apply<T: math::Float>(number: u8, x: T) -> T {
    match number {
        0 => math::exp(x),
        1 => math::ln(x),
        2 => math::sqrt(x),
        3 => math::abs(x),
        4 => x.floor(),
        5 => x.ceil(),
        6 => x.trunc(),
        7 => x.round(),
        8 => x.round_ties_even(),
        9 => math::mul_add(x, x, x),
        10 => math::min(x, T::default()),
        _ => math::max(x, T::default()),
    }
}
