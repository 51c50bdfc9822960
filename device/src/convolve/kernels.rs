//! The family's entry points. A `long` kernel has 64-bit sums, and takes taps of any size.
//! A number is the most rows of taps that a kernel takes. Each count of `blocks` is the highest at
//! which the assembler spills no register.

use super::{
    Params, THREADS,
    block::{convolve, convolve_long},
    direct::Direct,
    resident,
    separable::Separable,
};

crate::kernels! {
    convolve_direct_u8(Params) threads THREADS blocks 4 => convolve::<Direct, u8>;
    convolve_direct_i16(Params) threads THREADS blocks 5 => convolve::<Direct, i16>;
    convolve_separable_u8(Params) threads THREADS blocks 4 => convolve::<Separable, u8>;
    convolve_separable_i16(Params) threads THREADS blocks 4 => convolve::<Separable, i16>;
    convolve_direct_long_u8(Params) threads THREADS blocks 3 => convolve_long::<Direct, u8>;
    convolve_direct_long_i16(Params) threads THREADS blocks 3 => convolve_long::<Direct, i16>;
    convolve_separable_long_u8(Params) threads THREADS blocks 2 => convolve_long::<Separable, u8>;
    convolve_separable_long_i16(Params) threads THREADS blocks 2 => convolve_long::<Separable, i16>;

    convolve_small3_u8(Params) threads THREADS blocks 7 => resident::convolve::<u8, 2, 1, 1>;
    convolve_small5_u8(Params) threads THREADS blocks 7 => resident::convolve::<u8, 3, 1, 1>;
    convolve_small7_u8(Params) threads THREADS blocks 7 => resident::convolve::<u8, 4, 1, 1>;
    convolve_small9_u8(Params) threads THREADS blocks 6 => resident::convolve::<u8, 5, 1, 1>;
    convolve_small3_i16(Params) threads THREADS blocks 6 => resident::convolve::<i16, 2, 1, 1>;
    convolve_small5_i16(Params) threads THREADS blocks 6 => resident::convolve::<i16, 3, 1, 1>;
    convolve_small7_i16(Params) threads THREADS blocks 5 => resident::convolve::<i16, 4, 1, 1>;
    convolve_small9_i16(Params) threads THREADS blocks 6 => resident::convolve::<i16, 5, 1, 1>;
    convolve_deep3_u8(Params) threads THREADS blocks 7 => resident::convolve::<u8, 2, 1, 2>;
    convolve_deep5_u8(Params) threads THREADS blocks 5 => resident::convolve::<u8, 3, 1, 2>;
    convolve_deep7_u8(Params) threads THREADS blocks 4 => resident::convolve::<u8, 4, 1, 2>;
    convolve_deep9_u8(Params) threads THREADS blocks 4 => resident::convolve::<u8, 5, 1, 2>;
    convolve_broad3_u8(Params) threads THREADS blocks 5 => resident::convolve::<u8, 2, 2, 1>;
    convolve_broad5_u8(Params) threads THREADS blocks 5 => resident::convolve::<u8, 3, 2, 1>;
    convolve_broad7_u8(Params) threads THREADS blocks 5 => resident::convolve::<u8, 4, 2, 1>;
    convolve_broad9_u8(Params) threads THREADS blocks 4 => resident::convolve::<u8, 5, 2, 1>;
}
