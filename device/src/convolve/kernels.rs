//! The family's entry points. A `long` kernel has 64-bit sums, and takes taps of any size.

use super::{
    Params, THREADS,
    block::{convolve, convolve_long},
    direct::Direct,
    separable::Separable,
};

crate::kernels! {
    convolve_direct_u8(Params) threads THREADS blocks 5 => convolve::<Direct, u8>;
    convolve_direct_i16(Params) threads THREADS blocks 5 => convolve::<Direct, i16>;
    convolve_separable_u8(Params) threads THREADS blocks 4 => convolve::<Separable, u8>;
    convolve_separable_i16(Params) threads THREADS blocks 4 => convolve::<Separable, i16>;
    convolve_direct_long_u8(Params) threads THREADS blocks 3 => convolve_long::<Direct, u8>;
    convolve_direct_long_i16(Params) threads THREADS blocks 3 => convolve_long::<Direct, i16>;
    convolve_separable_long_u8(Params) threads THREADS blocks 2 => convolve_long::<Separable, u8>;
    convolve_separable_long_i16(Params) threads THREADS blocks 2 => convolve_long::<Separable, i16>;
}
