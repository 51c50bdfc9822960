//! The family's entry points.

use super::{
    policy::THREADS,
    rows::{self, RowsParams},
    tiles,
    units::{self, UnitsParams},
};
use selvedge_kernel::{block::transpose::TilesParams, kernels, variants};

kernels! {
    copy_rows(RowsParams) threads THREADS blocks 6 => rows::copy;
}

variants! {
    /// By the bytes in a unit.
    pub static TILES: Variants<usize, TilesParams> {
        copy_tiles_1 for (1) threads THREADS blocks 6 => tiles::copy::<u8, 16>;
        copy_tiles_2 for (2) threads THREADS blocks 6 => tiles::copy::<u16, 8>;
        copy_tiles_4 for (4) threads THREADS blocks 6 => tiles::copy::<u32, 4>;
        copy_tiles_8 for (8) threads THREADS blocks 6 => tiles::copy::<u64, 2>;
    }

    /// By the bytes in a unit.
    pub static UNITS: Variants<usize, UnitsParams> {
        copy_units_1 for (1) threads THREADS blocks 5 => units::copy::<u8>;
        copy_units_2 for (2) threads THREADS blocks 5 => units::copy::<u16>;
        copy_units_4 for (4) threads THREADS blocks 5 => units::copy::<u32>;
        copy_units_8 for (8) threads THREADS blocks 5 => units::copy::<u64>;
        copy_units_16 for (16) threads THREADS blocks 4 => units::copy::<[u32; 4]>;
    }
}
