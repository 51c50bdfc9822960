//! The family's entry points. Each key starts with the input's type and the output's.

use super::{
    boxes::{
        self, across, bytes, columns,
        policy::{MAX_ROW_THREADS, RESIDENT_BYTE_THREADS},
    },
    direct::{general, unrolled},
    factors::{LineParams, SeparableParams, line, separable},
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

variants! {
    /// For two short factors.
    pub static SEPARABLE: Variants<(ElementType, ElementType), SeparableParams> {
        filter_separable_u8 for (U8, U8 | U16 | I16 | F32) threads THREADS blocks 4
            => separable::filter::<u8>;
        filter_separable_b16 for (U16 | I16 | F16, U16 | I16 | F16 | F32) threads THREADS blocks 4
            => separable::filter::<u16>;
        filter_separable_f32 for (F32, F32) threads THREADS blocks 4
            => separable::filter::<f32>;
    }

    /// For a long row.
    pub static ROW: Variants<(ElementType, ElementType), LineParams> {
        filter_row_u8 for (U8, U8 | U16 | I16 | F32) threads THREADS blocks 4
            => line::row::<u8>;
        filter_row_b16 for (U16 | I16 | F16, U16 | I16 | F16 | F32) threads THREADS blocks 4
            => line::row::<u16>;
        filter_row_f32 for (F32, F32) threads THREADS blocks 4
            => line::row::<f32>;
    }

    /// For a long column.
    pub static COLUMN: Variants<(ElementType, ElementType), LineParams> {
        filter_column_f32 for (F32, U8 | U16 | I16 | F16 | F32) threads THREADS blocks 4
            => line::column;
    }
}

variants! {
    /// A box's first pass, by the input's type.
    pub static BOX_COLUMNS: Variants<ElementType, columns::Params> {
        box_columns_u8 for (U8) threads (columns::THREADS) blocks 4
            => columns::sum_columns::<u8>;
        box_columns_u16 for (U16) threads (columns::THREADS) blocks 4
            => columns::sum_columns::<u16>;
        box_columns_i16 for (I16) threads (columns::THREADS) blocks 4
            => columns::sum_columns::<i16>;
        box_columns_f16 for (F16) threads (columns::THREADS) blocks 4
            => columns::sum_columns::<f16>;
        box_columns_f32 for (F32) threads (columns::THREADS) blocks 4
            => columns::sum_columns::<f32>;
    }

    /// Its second.
    pub static BOX_ROWS: Variants<ElementType, boxes::Params> {
        box_rows_u8 for (U8) threads RESIDENT_BYTE_THREADS blocks 1 => bytes::sum_rows;
        box_rows_u16 for (U16) threads MAX_ROW_THREADS blocks 1 => across::integers::<u16>;
        box_rows_i16 for (I16) threads MAX_ROW_THREADS blocks 1 => across::integers::<i16>;
        box_rows_float for (F16 | F32) threads MAX_ROW_THREADS blocks 1 => across::floats;
    }
}

variants! {
    /// For small images under few taps, by the input's type.
    pub static UNGATHERED: Variants<ElementType, packed::Params> {
        filter_ungathered_u8 for (U8) threads (pack::policy::THREADS)
            blocks (pack::policy::BLOCKS) => packed::ungathered::<u8>;
        filter_ungathered_u16 for (U16) threads (pack::policy::THREADS)
            blocks (pack::policy::BLOCKS) => packed::ungathered::<u16>;
        filter_ungathered_i16 for (I16) threads (pack::policy::THREADS)
            blocks (pack::policy::BLOCKS) => packed::ungathered::<i16>;
        filter_ungathered_f16 for (F16) threads (pack::policy::THREADS)
            blocks (pack::policy::BLOCKS) => packed::ungathered::<f16>;
        filter_ungathered_f32 for (F32) threads (pack::policy::THREADS)
            blocks (pack::policy::BLOCKS) => packed::ungathered::<f32>;
    }
}

kernels! {
    /// Every pass of the Fourier method, for every pair of types.
    fourier_pass(fourier::Params) threads (fourier::policy::THREADS) blocks (fourier::policy::BLOCKS) => fourier::pass;
    /// For small images, of any pair of types.
    filter_packed(packed::Params) threads (pack::policy::THREADS) blocks (pack::policy::BLOCKS)
        => packed::filter;
}
