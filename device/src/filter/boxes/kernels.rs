//! The entry points, by the type of the input.

use super::{
    across::{self, floats, integers},
    columns::{self, THREADS, sum_columns},
    policy::MAX_ROW_THREADS,
};
use selvedge_kernel::{
    ElementType::{self, F16, F32, I16, U8, U16},
    f16, variants,
};

variants! {
    /// The first pass.
    pub static COLUMNS: Variants<ElementType, columns::Params> {
        box_columns_u8 for (U8) threads THREADS blocks 4 => sum_columns::<u8>;
        box_columns_u16 for (U16) threads THREADS blocks 4 => sum_columns::<u16>;
        box_columns_i16 for (I16) threads THREADS blocks 4 => sum_columns::<i16>;
        box_columns_f16 for (F16) threads THREADS blocks 4 => sum_columns::<f16>;
        box_columns_f32 for (F32) threads THREADS blocks 4 => sum_columns::<f32>;
    }

    /// The second pass.
    pub static ROWS: Variants<ElementType, across::Params> {
        box_rows_u8 for (U8) threads MAX_ROW_THREADS blocks 1 => integers::<u8>;
        box_rows_u16 for (U16) threads MAX_ROW_THREADS blocks 1 => integers::<u16>;
        box_rows_i16 for (I16) threads MAX_ROW_THREADS blocks 1 => integers::<i16>;
        box_rows_float for (F16 | F32) threads MAX_ROW_THREADS blocks 1 => floats;
    }
}
