//! The family's entry points. Each key starts with the input's type and the output's.

use super::{
    direct::{general, unrolled},
    fourier, packed,
    params::Params,
    policy::THREADS,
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
        filter_unrolled_f32_h11 for (F32, F32, 11) threads THREADS blocks 6
            => unrolled::<f32, 11>;
        filter_unrolled_f32_h13 for (F32, F32, 13) threads THREADS blocks 6
            => unrolled::<f32, 13>;
        filter_unrolled_f32_h15 for (F32, F32, 15) threads THREADS blocks 6
            => unrolled::<f32, 15>;
    }
}

kernels! {
    /// Every pass of the Fourier method, for every pair of types.
    fourier_pass(fourier::Params) threads (fourier::policy::THREADS) blocks 2 => fourier::pass;
    /// For small images, of any pair of types.
    filter_packed(packed::Params) threads (pack::policy::THREADS) blocks (pack::policy::BLOCKS)
        => packed::filter;
}
