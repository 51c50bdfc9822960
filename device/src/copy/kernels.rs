//! The family's entry points. A number is the bytes in a unit.

use super::{RowsParams, THREADS, TilesParams, UnitsParams, rows, tiles, units};

crate::kernels! {
    copy_rows(RowsParams) threads THREADS blocks 6 => rows::copy;
    copy_tiles_1(TilesParams) threads THREADS blocks 6 => tiles::copy::<u8, 16>;
    copy_tiles_2(TilesParams) threads THREADS blocks 6 => tiles::copy::<u16, 8>;
    copy_tiles_4(TilesParams) threads THREADS blocks 6 => tiles::copy::<u32, 4>;
    copy_tiles_8(TilesParams) threads THREADS blocks 6 => tiles::copy::<u64, 2>;
    copy_units_1(UnitsParams) threads THREADS blocks 5 => units::copy::<u8>;
    copy_units_2(UnitsParams) threads THREADS blocks 5 => units::copy::<u16>;
    copy_units_4(UnitsParams) threads THREADS blocks 5 => units::copy::<u32>;
    copy_units_8(UnitsParams) threads THREADS blocks 5 => units::copy::<u64>;
    copy_units_16(UnitsParams) threads THREADS blocks 4 => units::copy::<[u32; 4]>;
}
