//! The family's entry points. Each key starts with the input's type and the output's.

use super::{
    direct::{general, unrolled},
    fourier, packed,
    params::Params,
    policy::THREADS,
    separable::filter,
};
use selvedge_kernel::{
    ElementType::{self, F16, F32, I16, U8, U16},
    block::pack,
    f16, kernels, variants,
};

variants! {
    /// For taps of any size.
    pub static DIRECT: Variants<(ElementType, ElementType), Params> {
        filter_direct_u8 for (U8, U8 | U16 | I16 | F32) threads THREADS blocks 4
            => general::<u8>;
        filter_direct_u16 for (U16, U16 | F32) threads THREADS blocks 4
            => general::<u16>;
        filter_direct_i16 for (I16, I16 | F32) threads THREADS blocks 4
            => general::<i16>;
        filter_direct_f16 for (F16, F16 | F32) threads THREADS blocks 4
            => general::<f16>;
        filter_direct_f32 for (F32, U8 | U16 | I16 | F16 | F32) threads THREADS blocks 4
            => general::<f32>;
    }

    /// By the height of the taps.
    pub static UNROLLED: Variants<(ElementType, ElementType, u32), Params> {
        filter_unrolled_u8_h3 for (U8, U8 | U16 | I16 | F32, 3) threads THREADS blocks 7
            => unrolled::<u8, 3>;
        filter_unrolled_u8_h5 for (U8, U8 | U16 | I16 | F32, 5) threads THREADS blocks 7
            => unrolled::<u8, 5>;
        filter_unrolled_u8_h7 for (U8, U8 | U16 | I16 | F32, 7) threads THREADS blocks 7
            => unrolled::<u8, 7>;
        filter_unrolled_u8_h9 for (U8, U8 | U16 | I16 | F32, 9) threads THREADS blocks 7
            => unrolled::<u8, 9>;
        filter_unrolled_u16_h3 for (U16, U16 | F32, 3) threads THREADS blocks 7
            => unrolled::<u16, 3>;
        filter_unrolled_i16_h3 for (I16, I16 | F32, 3) threads THREADS blocks 7
            => unrolled::<i16, 3>;
        filter_unrolled_f16_h3 for (F16, F16 | F32, 3) threads THREADS blocks 7
            => unrolled::<f16, 3>;
        filter_unrolled_f32_h3 for (F32, F32, 3) threads THREADS blocks 7
            => unrolled::<f32, 3>;
        filter_unrolled_f32_h5 for (F32, F32, 5) threads THREADS blocks 7
            => unrolled::<f32, 5>;
        filter_unrolled_f32_h7 for (F32, F32, 7) threads THREADS blocks 7
            => unrolled::<f32, 7>;
        filter_unrolled_f32_h9 for (F32, F32, 9) threads THREADS blocks 7
            => unrolled::<f32, 9>;
    }

    /// By the count of channels.
    pub static SEPARABLE: Variants<(ElementType, ElementType, u32), Params> {
        filter_separable_b8_c1 for (U8, U8 | U16 | I16 | F32, 1)
            threads THREADS blocks 4 => filter::<u8, 1>;
        filter_separable_b8_c2 for (U8, U8 | U16 | I16 | F32, 2)
            threads THREADS blocks 4 => filter::<u8, 2>;
        filter_separable_b8_c3 for (U8, U8 | U16 | I16 | F32, 3)
            threads THREADS blocks 4 => filter::<u8, 3>;
        filter_separable_b8_c4 for (U8, U8 | U16 | I16 | F32, 4)
            threads THREADS blocks 4 => filter::<u8, 4>;
        filter_separable_b16_c1 for (U16 | I16 | F16, U16 | I16 | F16 | F32, 1)
            threads THREADS blocks 4 => filter::<u16, 1>;
        filter_separable_b16_c2 for (U16 | I16 | F16, U16 | I16 | F16 | F32, 2)
            threads THREADS blocks 4 => filter::<u16, 2>;
        filter_separable_b16_c3 for (U16 | I16 | F16, U16 | I16 | F16 | F32, 3)
            threads THREADS blocks 4 => filter::<u16, 3>;
        filter_separable_b16_c4 for (U16 | I16 | F16, U16 | I16 | F16 | F32, 4)
            threads THREADS blocks 4 => filter::<u16, 4>;
        filter_separable_b32_c1 for (F32, F32, 1)
            threads THREADS blocks 4 => filter::<f32, 1>;
        filter_separable_b32_c2 for (F32, F32, 2)
            threads THREADS blocks 4 => filter::<f32, 2>;
        filter_separable_b32_c3 for (F32, F32, 3)
            threads THREADS blocks 4 => filter::<f32, 3>;
        filter_separable_b32_c4 for (F32, F32, 4)
            threads THREADS blocks 4 => filter::<f32, 4>;
    }
}

kernels! {
    /// Every pass of the Fourier method, for every pair of types.
    fourier_pass(fourier::Params) threads (fourier::policy::THREADS) blocks 2 => fourier::pass;
    /// For small images, of any pair of types.
    filter_packed(packed::Params) threads (pack::policy::THREADS) blocks (pack::policy::BLOCKS)
        => packed::filter;
}
