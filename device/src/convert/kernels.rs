//! The family's entry points.

use super::{
    axpby,
    cast::{self, Via},
    params::{Params, QUAD},
    policy::THREADS,
    tiles::{self, TiledParams},
};
use selvedge_kernel::{
    ElementType::{self, BF16, F16, F32, F64},
    variants,
};

variants! {
    /// By what the values pass through, and the elements in a group.
    pub static CAST: Variants<(Via, usize), Params> {
        convert_narrow_singles for (Via::Narrow, 1) threads THREADS blocks 5 => cast::narrow::<1>;
        convert_narrow_quads for (Via::Narrow, QUAD) threads THREADS blocks 4 => cast::narrow::<QUAD>;
        convert_integers_singles for (Via::I64, 1) threads THREADS blocks 5 => cast::via_i64::<1>;
        convert_integers_quads for (Via::I64, QUAD) threads THREADS blocks 3 => cast::via_i64::<QUAD>;
        convert_f64_singles for (Via::F64, 1) threads THREADS blocks 5 => cast::via_f64::<1>;
        convert_f64_quads for (Via::F64, QUAD) threads THREADS blocks 3 => cast::via_f64::<QUAD>;
    }

    /// By the type of both views, and the elements in a group.
    pub static AXPBY: Variants<(ElementType, usize), Params> {
        axpby_f32_singles for (F16 | BF16 | F32, 1) threads THREADS blocks 5 => axpby::in_f32::<1>;
        axpby_f32_quads for (F16 | BF16 | F32, QUAD) threads THREADS blocks 4 => axpby::in_f32::<QUAD>;
        axpby_f64_singles for (F64, 1) threads THREADS blocks 5 => axpby::in_f64::<1>;
        axpby_f64_quads for (F64, QUAD) threads THREADS blocks 2 => axpby::in_f64::<QUAD>;
    }

    /// By what the values pass through, and the bytes in an element of the destination.
    pub static CAST_TILES: Variants<(Via, usize), TiledParams> {
        convert_tiles_narrow_1 for (Via::Narrow, 1) threads THREADS blocks 5 => tiles::narrow::<u8, 16>;
        convert_tiles_narrow_2 for (Via::Narrow, 2) threads THREADS blocks 6 => tiles::narrow::<u16, 8>;
        convert_tiles_narrow_4 for (Via::Narrow, 4) threads THREADS blocks 6 => tiles::narrow::<u32, 4>;
        convert_tiles_wide_1 for (Via::I64 | Via::F64, 1) threads THREADS blocks 4 => tiles::wide::<u8, 16>;
        convert_tiles_wide_2 for (Via::I64 | Via::F64, 2) threads THREADS blocks 5 => tiles::wide::<u16, 8>;
        convert_tiles_wide_4 for (Via::I64 | Via::F64, 4) threads THREADS blocks 6 => tiles::wide::<u32, 4>;
        convert_tiles_wide_8 for (Via::I64 | Via::F64, 8) threads THREADS blocks 6 => tiles::wide::<u64, 2>;
    }

    /// By the type of both views.
    pub static AXPBY_TILES: Variants<ElementType, TiledParams> {
        axpby_tiles_2 for (F16 | BF16) threads THREADS blocks 6 => tiles::axpby::<u16, 8>;
        axpby_tiles_4 for (F32) threads THREADS blocks 6 => tiles::axpby::<u32, 4>;
        axpby_tiles_8 for (F64) threads THREADS blocks 6 => tiles::axpby::<u64, 2>;
    }
}
