//! The family's entry points. Signed integers share the kernels of their width, and so does
//! anything that is only moved.

use super::{
    COLUMNS_PER_THREAD as COLUMNS, Fold, Pass, Positions, Records, Segments, TILE_BATCH, Tiles,
    Tuples, direct,
    number::{BF16, F16},
    ordered, segments, sort, tile, tuples,
};
use crate::arch::atomic;

crate::kernels! {
    scatter_tuples(Tuples) threads 256 blocks 8 => tuples::flatten;

    gather_u8(Positions) threads 256 blocks 4 => direct::gather::<u8>;
    gather_u16(Positions) threads 256 blocks 4 => direct::gather::<u16>;
    gather_u32(Positions) threads 256 blocks 4 => direct::gather::<u32>;
    gather_u64(Positions) threads 256 blocks 4 => direct::gather::<u64>;
    gather_u128(Positions) threads 256 blocks 4 => direct::gather::<[u32; 4]>;

    scatter_atomic_u8(Positions) threads 256 blocks 4 => direct::scatter::<u8>;
    scatter_atomic_u16(Positions) threads 256 blocks 4 => direct::scatter::<u16>;
    scatter_atomic_u32(Positions) threads 256 blocks 4 => direct::scatter::<u32>;
    scatter_atomic_u64(Positions) threads 256 blocks 4 => direct::scatter::<u64>;
    scatter_atomic_f16(Positions) threads 256 blocks 4 => direct::scatter::<F16>;
    scatter_atomic_bf16(Positions) threads 256 blocks 4 => direct::scatter::<BF16>;
    scatter_atomic_f32(Positions) threads 256 blocks 4 => direct::scatter::<f32>;
    scatter_atomic_f64(Positions) threads 256 blocks 4 => direct::scatter::<f64>;
    scatter_atomic_f32x4_sm90(Positions) threads 256 blocks 4 needs sm_90 => |params| direct::add_vectors(params, atomic::add_f32x4);
    scatter_atomic_f16x8_sm90(Positions) threads 256 blocks 4 needs sm_90 => |params| direct::add_vectors(params, atomic::add_f16x8);
    scatter_atomic_bf16x8_sm90(Positions) threads 256 blocks 4 needs sm_90 => |params| direct::add_vectors(params, atomic::add_bf16x8);

    scatter_tile_u8(Tiles) threads 1024 blocks 1 => tile::scatter::<u8, 4>;
    scatter_tile_u16(Tiles) threads 1024 blocks 1 => tile::scatter::<u16, 4>;
    scatter_tile_u32(Tiles) threads 1024 blocks 1 => tile::scatter::<u32, TILE_BATCH>;
    scatter_tile_u64(Tiles) threads 1024 blocks 1 => tile::scatter::<u64, 4>;
    scatter_tile_f16(Tiles) threads 1024 blocks 1 => tile::scatter::<F16, 4>;
    scatter_tile_bf16(Tiles) threads 1024 blocks 1 => tile::scatter::<BF16, 4>;
    scatter_tile_f32(Tiles) threads 1024 blocks 1 => tile::scatter::<f32, TILE_BATCH>;
    scatter_tile_f64(Tiles) threads 1024 blocks 1 => tile::scatter::<f64, 4>;

    scatter_ordered_u8(Tiles) threads 32 blocks 16 => ordered::scatter::<u8>;
    scatter_ordered_f16(Tiles) threads 32 blocks 16 => ordered::scatter::<F16>;
    scatter_ordered_bf16(Tiles) threads 32 blocks 16 => ordered::scatter::<BF16>;
    scatter_ordered_f32(Tiles) threads 32 blocks 16 => ordered::scatter::<f32>;
    scatter_ordered_f64(Tiles) threads 32 blocks 16 => ordered::scatter::<f64>;

    scatter_fold_f16(Fold) threads 256 blocks 4 => ordered::fold::<F16>;
    scatter_fold_bf16(Fold) threads 256 blocks 4 => ordered::fold::<BF16>;
    scatter_fold_f32(Fold) threads 256 blocks 4 => ordered::fold::<f32>;
    scatter_fold_f64(Fold) threads 256 blocks 4 => ordered::fold::<f64>;

    scatter_record_u8(Records) threads 256 blocks 4 => sort::record_values::<u8>;
    scatter_record_u16(Records) threads 256 blocks 4 => sort::record_values::<u16>;
    scatter_record_u32(Records) threads 256 blocks 4 => sort::record_values::<u32>;
    scatter_record_u64(Records) threads 256 blocks 4 => sort::record_values::<u64>;
    scatter_record_rows(Records) threads 256 blocks 4 => sort::record_rows;
    scatter_count(Pass) threads 512 blocks 4 => sort::count;
    scatter_scan(Pass) threads 1024 blocks 1 => sort::scan;
    scatter_spread_u8(Pass) threads 512 blocks 2 => sort::spread::<u8>;
    scatter_spread_u16(Pass) threads 512 blocks 2 => sort::spread::<u16>;
    scatter_spread_u32(Pass) threads 512 blocks 2 => sort::spread::<u32>;
    scatter_spread_u64(Pass) threads 512 blocks 1 => sort::spread::<u64>;

    scatter_starts(Segments) threads 256 blocks 8 => segments::find_starts;
    scatter_runs_u8(Segments) threads 256 blocks 4 => segments::reduce::<u8, 1, false>;
    scatter_runs_u16(Segments) threads 256 blocks 4 => segments::reduce::<u16, 1, false>;
    scatter_runs_u32(Segments) threads 256 blocks 4 => segments::reduce::<u32, 1, false>;
    scatter_runs_u64(Segments) threads 256 blocks 4 => segments::reduce::<u64, 1, false>;
    scatter_runs_f16(Segments) threads 256 blocks 5 => segments::reduce::<F16, 1, false>;
    scatter_runs_bf16(Segments) threads 256 blocks 5 => segments::reduce::<BF16, 1, false>;
    scatter_runs_f32(Segments) threads 256 blocks 5 => segments::reduce::<f32, 1, false>;
    scatter_runs_f64(Segments) threads 256 blocks 5 => segments::reduce::<f64, 1, false>;

    scatter_row_runs_u8(Segments) threads 256 blocks 2 => segments::reduce::<u8, COLUMNS, false>;
    scatter_row_runs_u16(Segments) threads 256 blocks 2 => segments::reduce::<u16, COLUMNS, false>;
    scatter_row_runs_u32(Segments) threads 256 blocks 2 => segments::reduce::<u32, COLUMNS, false>;
    scatter_row_runs_u64(Segments) threads 256 blocks 2 => segments::reduce::<u64, COLUMNS, false>;
    scatter_row_runs_f16(Segments) threads 256 blocks 3 => segments::reduce::<F16, COLUMNS, false>;
    scatter_row_runs_bf16(Segments) threads 256 blocks 3 => segments::reduce::<BF16, COLUMNS, false>;
    scatter_row_runs_f32(Segments) threads 256 blocks 3 => segments::reduce::<f32, COLUMNS, false>;
    scatter_row_runs_f64(Segments) threads 256 blocks 2 => segments::reduce::<f64, COLUMNS, false>;
    scatter_row_runs_f16x8(Segments) threads 256 blocks 3 => segments::reduce::<F16, 8, true>;
    scatter_row_runs_bf16x8(Segments) threads 256 blocks 3 => segments::reduce::<BF16, 8, true>;
    scatter_row_runs_f32x4(Segments) threads 256 blocks 4 => segments::reduce::<f32, 4, true>;
}
