//! The family's entry points. Each count of `blocks` is the highest at which the assembler spills no
//! register.

use super::{
    columns::column_pass,
    direct::{Direct, with_64_bit_sums},
    general::with_32_bit_sums,
    packed,
    params::{ColumnParams, Params, RowParams},
    policy::THREADS,
    rows::row_pass,
    separable::Separable,
    unrolled::convolve,
};
use selvedge_kernel::{
    ElementType::{self, I16, U8},
    block::pack,
    kernels, variants,
};

kernels! {
    /// The first of two passes.
    convolve_columns(ColumnParams) threads THREADS blocks 3 => column_pass;
}

variants! {
    /// By the output's type, and the bits of a sum.
    pub static DIRECT: Variants<(ElementType, u32), Params> {
        convolve_direct_u8 for (U8, 32) threads THREADS blocks 4
            => with_32_bit_sums::<Direct, u8>;
        convolve_direct_i16 for (I16, 32) threads THREADS blocks 5
            => with_32_bit_sums::<Direct, i16>;
        convolve_direct_u8_sum64 for (U8, 64) threads THREADS blocks 3
            => with_64_bit_sums::<u8>;
        convolve_direct_i16_sum64 for (I16, 64) threads THREADS blocks 3
            => with_64_bit_sums::<i16>;
    }

    /// By the output's type.
    pub static SEPARABLE: Variants<ElementType, Params> {
        convolve_separable_u8 for (U8) threads THREADS blocks 4
            => with_32_bit_sums::<Separable, u8>;
        convolve_separable_i16 for (I16) threads THREADS blocks 4
            => with_32_bit_sums::<Separable, i16>;
    }

    /// The second of two passes, by the output's type.
    pub static ROWS: Variants<ElementType, RowParams> {
        convolve_rows_u8 for (U8) threads THREADS blocks 3 => row_pass::<u8>;
        convolve_rows_i16 for (I16) threads THREADS blocks 3 => row_pass::<i16>;
    }

    /// By the output's type, and the taps' steps, patches and digits. A name gives the most rows of
    /// taps. Binomial taps need the second digit, and interleaved colour the second patch.
    pub static UNROLLED: Variants<(ElementType, usize, usize, usize), Params> {
        convolve_unrolled_u8_h3 for (U8, 2, 1, 1) threads THREADS blocks 7
            => convolve::<u8, 2, 1, 1>;
        convolve_unrolled_u8_h5 for (U8, 3, 1, 1) threads THREADS blocks 7
            => convolve::<u8, 3, 1, 1>;
        convolve_unrolled_u8_h7 for (U8, 4, 1, 1) threads THREADS blocks 7
            => convolve::<u8, 4, 1, 1>;
        convolve_unrolled_u8_h9 for (U8, 5, 1, 1) threads THREADS blocks 6
            => convolve::<u8, 5, 1, 1>;

        convolve_unrolled_i16_h3 for (I16, 2, 1, 1) threads THREADS blocks 6
            => convolve::<i16, 2, 1, 1>;
        convolve_unrolled_i16_h5 for (I16, 3, 1, 1) threads THREADS blocks 6
            => convolve::<i16, 3, 1, 1>;
        convolve_unrolled_i16_h7 for (I16, 4, 1, 1) threads THREADS blocks 5
            => convolve::<i16, 4, 1, 1>;
        convolve_unrolled_i16_h9 for (I16, 5, 1, 1) threads THREADS blocks 6
            => convolve::<i16, 5, 1, 1>;

        convolve_unrolled_u8_h3_2digits for (U8, 2, 1, 2) threads THREADS blocks 7
            => convolve::<u8, 2, 1, 2>;
        convolve_unrolled_u8_h5_2digits for (U8, 3, 1, 2) threads THREADS blocks 5
            => convolve::<u8, 3, 1, 2>;
        convolve_unrolled_u8_h7_2digits for (U8, 4, 1, 2) threads THREADS blocks 4
            => convolve::<u8, 4, 1, 2>;
        convolve_unrolled_u8_h9_2digits for (U8, 5, 1, 2) threads THREADS blocks 4
            => convolve::<u8, 5, 1, 2>;

        convolve_unrolled_u8_h3_2patches for (U8, 2, 2, 1) threads THREADS blocks 5
            => convolve::<u8, 2, 2, 1>;
        convolve_unrolled_u8_h5_2patches for (U8, 3, 2, 1) threads THREADS blocks 5
            => convolve::<u8, 3, 2, 1>;
        convolve_unrolled_u8_h7_2patches for (U8, 4, 2, 1) threads THREADS blocks 5
            => convolve::<u8, 4, 2, 1>;
        convolve_unrolled_u8_h9_2patches for (U8, 5, 2, 1) threads THREADS blocks 4
            => convolve::<u8, 5, 2, 1>;
    }
}

kernels! {
    /// For small images, into either type.
    convolve_packed(packed::Params) threads (pack::policy::THREADS) blocks (pack::policy::BLOCKS)
        => packed::convolve;
}
