//! The entry points, by the input's type and the output's.

use super::{
    super::policy::THREADS,
    line::{column, row},
    params::{LineParams, SeparableParams},
    separable::filter,
};
use selvedge_kernel::{
    ElementType::{self, F16, F32, I16, U8, U16},
    f16, variants,
};

variants! {
    /// For two short factors.
    pub static SEPARABLE: Variants<(ElementType, ElementType), SeparableParams> {
        filter_separable_u8 for (U8, U8 | U16 | I16 | F32) threads THREADS blocks 4
            => filter::<u8>;
        filter_separable_u16 for (U16, U16 | F32) threads THREADS blocks 4
            => filter::<u16>;
        filter_separable_i16 for (I16, I16 | F32) threads THREADS blocks 4
            => filter::<i16>;
        filter_separable_f16 for (F16, F16 | F32) threads THREADS blocks 4
            => filter::<f16>;
        filter_separable_f32 for (F32, F32) threads THREADS blocks 4
            => filter::<f32>;
    }

    /// For a long row.
    pub static ROW: Variants<(ElementType, ElementType), LineParams> {
        filter_row_u8 for (U8, U8 | U16 | I16 | F32) threads THREADS blocks 4
            => row::<u8>;
        filter_row_u16 for (U16, U16 | F32) threads THREADS blocks 4
            => row::<u16>;
        filter_row_i16 for (I16, I16 | F32) threads THREADS blocks 4
            => row::<i16>;
        filter_row_f16 for (F16, F16 | F32) threads THREADS blocks 4
            => row::<f16>;
        filter_row_f32 for (F32, F32) threads THREADS blocks 4
            => row::<f32>;
    }

    /// For a long column.
    pub static COLUMN: Variants<(ElementType, ElementType), LineParams> {
        filter_column_f32 for (F32, U8 | U16 | I16 | F16 | F32) threads THREADS blocks 4
            => column;
    }
}
