//! The family's entry points. Each key starts with the input's type and the output's. A name gives
//! the most rows of taps.

use super::{matrix, params::Params, policy::THREADS, rolling, separable};
use selvedge_kernel::{
    ElementType::{self, F16, F32, I16, U8, U16},
    f16, variants,
};

variants! {
    /// For a matrix of any size.
    pub static MATRIX: Variants<(ElementType, ElementType), Params> {
        band_matrix_u8 for (U8, U8 | U16 | I16 | F32) threads THREADS blocks 4
            => matrix::filter::<u8>;
        band_matrix_u16 for (U16, U16 | F32) threads THREADS blocks 3
            => matrix::filter::<u16>;
        band_matrix_f16 for (F16, F16) threads THREADS blocks 4
            => matrix::filter::<f16>;
    }

    /// By the height that it is made for.
    pub static ROLLING_MATRIX: Variants<(ElementType, ElementType, u32), Params> {
        band_matrix_u8_h3 for (U8, U8 | U16 | I16 | F32, 3) threads THREADS blocks 4
            => rolling::matrix::<u8, 2>;
        band_matrix_u8_h5 for (U8, U8 | U16 | I16 | F32, 5) threads THREADS blocks 4
            => rolling::matrix::<u8, 4>;
        band_matrix_u8_h7 for (U8, U8 | U16 | I16 | F32, 7) threads THREADS blocks 4
            => rolling::matrix::<u8, 6>;
    }

    /// By the height that it is made for.
    pub static ROLLING_FACTORS: Variants<(ElementType, ElementType, u32), Params> {
        band_factors_u8_h5 for (U8, U8 | U16 | I16 | F32, 5) threads THREADS blocks 4
            => rolling::factors::<u8, 4>;
        band_factors_u8_h7 for (U8, U8 | U16 | I16 | F32, 7) threads THREADS blocks 4
            => rolling::factors::<u8, 6>;
        band_factors_u8_h9 for (U8, U8 | U16 | I16 | F32, 9) threads THREADS blocks 4
            => rolling::factors::<u8, 8>;
        band_factors_u16_h9 for (U16, U16 | F32, 9) threads THREADS blocks 3
            => rolling::factors::<u16, 8>;
        band_factors_f16_h9 for (F16, F16, 9) threads THREADS blocks 4
            => rolling::factors::<f16, 8>;
    }

    /// By the channels that it parts, or 1; the tiles of a warp; its room for pending groups; and
    /// whether the taps are whole.
    pub static SEPARABLE: Variants<(ElementType, ElementType, u32, u32, u32, bool), Params> {
        band_separable_u8_h33_whole for (U8, U8 | U16 | I16 | F32, 1, 4, 4, true)
            threads THREADS blocks 3 => separable::filter::<u8, 1, 4, 4, true>;
        band_separable_u8_c3_h17_whole for (U8, U8 | U16 | I16 | F32, 3, 6, 2, true)
            threads THREADS blocks 3 => separable::filter::<u8, 3, 6, 2, true>;
        band_separable_u8_h17 for (U8, U8 | U16 | I16 | F32, 1, 4, 2, _)
            threads THREADS blocks 4 => separable::filter::<u8, 1, 4, 2, false>;
        band_separable_u8_h33 for (U8, U8 | U16 | I16 | F32, 1, 4, 4, _)
            threads THREADS blocks 3 => separable::filter::<u8, 1, 4, 4, false>;
        band_separable_u8_h65 for (U8, U8 | U16 | I16 | F32, 1, 4, 8, _)
            threads THREADS blocks 2 => separable::filter::<u8, 1, 4, 8, false>;
        band_separable_u8_h129 for (U8, U8 | U16 | I16 | F32, 1, 2, 16, _)
            threads THREADS blocks 2 => separable::filter::<u8, 1, 2, 16, false>;
        band_separable_u8_c3_h33 for (U8, U8 | U16 | I16 | F32, 3, 3, 4, _)
            threads THREADS blocks 3 => separable::filter::<u8, 3, 3, 4, false>;
        band_separable_u8_c3_h17 for (U8, U8 | U16 | I16 | F32, 3, 6, 2, _)
            threads THREADS blocks 3 => separable::filter::<u8, 3, 6, 2, false>;
        band_separable_u8_c3_h65 for (U8, U8 | U16 | I16 | F32, 3, 3, 8, _)
            threads THREADS blocks 2 => separable::filter::<u8, 3, 3, 8, false>;
        band_separable_u8_c4_h17 for (U8, U8 | U16 | I16 | F32, 4, 4, 2, _)
            threads THREADS blocks 4 => separable::filter::<u8, 4, 4, 2, false>;
        band_separable_u8_c4_h33 for (U8, U8 | U16 | I16 | F32, 4, 4, 4, _)
            threads THREADS blocks 3 => separable::filter::<u8, 4, 4, 4, false>;
        band_separable_u8_c4_h65 for (U8, U8 | U16 | I16 | F32, 4, 4, 8, _)
            threads THREADS blocks 2 => separable::filter::<u8, 4, 4, 8, false>;
        band_separable_u16_h17 for (U16, U16 | F32, 1, 4, 2, _)
            threads THREADS blocks 3 => separable::filter::<u16, 1, 4, 2, false>;
        band_separable_u16_h33 for (U16, U16 | F32, 1, 4, 4, _)
            threads THREADS blocks 2 => separable::filter::<u16, 1, 4, 4, false>;
        band_separable_u16_h65 for (U16, U16 | F32, 1, 4, 8, _)
            threads THREADS blocks 2 => separable::filter::<u16, 1, 4, 8, false>;
        band_separable_u16_h129 for (U16, U16 | F32, 1, 2, 16, _)
            threads THREADS blocks 2 => separable::filter::<u16, 1, 2, 16, false>;
        band_separable_f16_h17 for (F16, F16, 1, 4, 2, _)
            threads THREADS blocks 3 needs sm_80 => separable::filter::<f16, 1, 4, 2, false>;
        band_separable_f16_h33 for (F16, F16, 1, 4, 4, _)
            threads THREADS blocks 2 needs sm_80 => separable::filter::<f16, 1, 4, 4, false>;
        band_separable_f16_h65 for (F16, F16, 1, 2, 8, _)
            threads THREADS blocks 2 needs sm_80 => separable::filter::<f16, 1, 2, 8, false>;
    }
}
