//! The family's entry points. Integers of one width share a kernel, and so does anything that is
//! only moved.

use super::{
    direct,
    fold::{self, FoldParams},
    ordered,
    pairs::{self, PairParams},
    policy::{
        FEWER_TILE_ITEMS, ROW_COLUMNS, SCAN_THREADS, SORT_THREADS, THREADS, TILE_ITEMS,
        TILE_THREADS,
    },
    positions::Positions,
    segments::{self, SegmentParams},
    sort::{self, SortParams},
    thread_map::TileParams,
    tile,
    tuples::{self, TupleParams},
};
use selvedge_kernel::{
    Class::{self, Signed, Unsigned},
    ElementType::{self, BF16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32},
    WARP, atomic, bf16, f16, kernels, variants,
};

kernels! {
    scatter_tuples(TupleParams) threads THREADS blocks 8 => tuples::flatten;
    scatter_pairs_rows(PairParams) threads THREADS blocks 4 => pairs::of_rows;
    scatter_upsweep(SortParams) threads SORT_THREADS blocks 4 => sort::upsweep;
    scatter_scan(SortParams) threads SCAN_THREADS blocks 1 => sort::scan_counts;
    scatter_offsets(SegmentParams) threads THREADS blocks 8 => segments::find_offsets;
}

variants! {
    /// By the bytes that a position moves.
    pub static GATHER: Variants<usize, Positions> {
        gather_u8 for (1) threads THREADS blocks 4 => direct::gather::<u8>;
        gather_u16 for (2) threads THREADS blocks 4 => direct::gather::<u16>;
        gather_u32 for (4) threads THREADS blocks 4 => direct::gather::<u32>;
        gather_u64 for (8) threads THREADS blocks 4 => direct::gather::<u64>;
        gather_u128 for (16) threads THREADS blocks 4 => direct::gather::<[u32; 4]>;
    }

    /// By the class of the elements, and the bytes of a position: one element, or a vector to add.
    pub static ATOMIC: Variants<(Class, usize), Positions> {
        scatter_atomic_u8 for (Unsigned | Signed, 1) threads THREADS blocks 4 => direct::scatter::<u8>;
        scatter_atomic_u16 for (Unsigned | Signed, 2) threads THREADS blocks 4 => direct::scatter::<u16>;
        scatter_atomic_u32 for (Unsigned | Signed, 4) threads THREADS blocks 4 => direct::scatter::<u32>;
        scatter_atomic_u64 for (Unsigned | Signed, 8) threads THREADS blocks 4 => direct::scatter::<i64>;
        scatter_atomic_f16 for (Class::F16, 2) threads THREADS blocks 4 => direct::scatter::<f16>;
        scatter_atomic_bf16 for (Class::BF16, 2) threads THREADS blocks 4 => direct::scatter::<bf16>;
        scatter_atomic_f32 for (Class::F32, 4) threads THREADS blocks 4 => direct::scatter::<f32>;
        scatter_atomic_f64 for (Class::F64, 8) threads THREADS blocks 4 => direct::scatter::<f64>;
        scatter_atomic_f16x8 for (Class::F16, 16) threads THREADS blocks 4 needs sm_90
            => |params| direct::add_vectors(params, atomic::add_f16x8);
        scatter_atomic_bf16x8 for (Class::BF16, 16) threads THREADS blocks 4 needs sm_90
            => |params| direct::add_vectors(params, atomic::add_bf16x8);
        scatter_atomic_f32x4 for (Class::F32, 16) threads THREADS blocks 4 needs sm_90
            => |params| direct::add_vectors(params, atomic::add_f32x4);
    }

    /// By the type of the elements. Only 32-bit types have the registers for all of [`TILE_ITEMS`].
    pub static TILE: Variants<ElementType, TileParams> {
        scatter_tile_u8 for (U8 | I8) threads TILE_THREADS blocks 1 => tile::scatter::<u8, FEWER_TILE_ITEMS>;
        scatter_tile_u16 for (U16 | I16) threads TILE_THREADS blocks 1 => tile::scatter::<u16, FEWER_TILE_ITEMS>;
        scatter_tile_u32 for (U32 | I32) threads TILE_THREADS blocks 1 => tile::scatter::<u32, TILE_ITEMS>;
        scatter_tile_u64 for (I64) threads TILE_THREADS blocks 1 => tile::scatter::<i64, FEWER_TILE_ITEMS>;
        scatter_tile_f16 for (F16) threads TILE_THREADS blocks 1 => tile::scatter::<f16, FEWER_TILE_ITEMS>;
        scatter_tile_bf16 for (BF16) threads TILE_THREADS blocks 1 => tile::scatter::<bf16, FEWER_TILE_ITEMS>;
        scatter_tile_f32 for (F32) threads TILE_THREADS blocks 1 => tile::scatter::<f32, TILE_ITEMS>;
        scatter_tile_f64 for (F64) threads TILE_THREADS blocks 1 => tile::scatter::<f64, FEWER_TILE_ITEMS>;
    }

    /// By the type of the elements. Integers need an order only to be replaced, and a float's
    /// kernel moves their bits as well as any.
    pub static ORDERED: Variants<ElementType, TileParams> {
        scatter_ordered_u8 for (U8 | I8) threads WARP blocks 16 => ordered::scatter::<u8>;
        scatter_ordered_f16 for (F16 | U16 | I16) threads WARP blocks 16 => ordered::scatter::<f16>;
        scatter_ordered_bf16 for (BF16) threads WARP blocks 16 => ordered::scatter::<bf16>;
        scatter_ordered_f32 for (F32 | U32 | I32) threads WARP blocks 16 => ordered::scatter::<f32>;
        scatter_ordered_f64 for (F64 | I64) threads WARP blocks 16 => ordered::scatter::<f64>;
    }

    /// By the type of the elements.
    pub static FOLD: Variants<ElementType, FoldParams> {
        scatter_fold_f16 for (F16) threads THREADS blocks 4 => fold::fold::<f16>;
        scatter_fold_bf16 for (BF16) threads THREADS blocks 4 => fold::fold::<bf16>;
        scatter_fold_f32 for (F32) threads THREADS blocks 4 => fold::fold::<f32>;
        scatter_fold_f64 for (F64) threads THREADS blocks 4 => fold::fold::<f64>;
    }

    /// By the bytes of an update.
    pub static PAIRS: Variants<usize, PairParams> {
        scatter_pairs_u8 for (1) threads THREADS blocks 4 => pairs::of_updates::<u8>;
        scatter_pairs_u16 for (2) threads THREADS blocks 4 => pairs::of_updates::<u16>;
        scatter_pairs_u32 for (4) threads THREADS blocks 4 => pairs::of_updates::<u32>;
        scatter_pairs_u64 for (8) threads THREADS blocks 4 => pairs::of_updates::<u64>;
    }

    /// By the bytes of a value.
    pub static DOWNSWEEP: Variants<usize, SortParams> {
        scatter_downsweep_u8 for (1) threads SORT_THREADS blocks 2 => sort::downsweep::<u8>;
        scatter_downsweep_u16 for (2) threads SORT_THREADS blocks 2 => sort::downsweep::<u16>;
        scatter_downsweep_u32 for (4) threads SORT_THREADS blocks 2 => sort::downsweep::<u32>;
        scatter_downsweep_u64 for (8) threads SORT_THREADS blocks 1 => sort::downsweep::<u64>;
    }

    /// For values that are updates, by their type.
    pub static SEGMENTS: Variants<ElementType, SegmentParams> {
        scatter_segments_u8 for (U8 | I8) threads THREADS blocks 4 => segments::reduce::<u8, 1, false>;
        scatter_segments_u16 for (U16 | I16) threads THREADS blocks 4 => segments::reduce::<u16, 1, false>;
        scatter_segments_u32 for (U32 | I32) threads THREADS blocks 4 => segments::reduce::<u32, 1, false>;
        scatter_segments_u64 for (I64) threads THREADS blocks 4 => segments::reduce::<i64, 1, false>;
        scatter_segments_f16 for (F16) threads THREADS blocks 5 => segments::reduce::<f16, 1, false>;
        scatter_segments_bf16 for (BF16) threads THREADS blocks 5 => segments::reduce::<bf16, 1, false>;
        scatter_segments_f32 for (F32) threads THREADS blocks 5 => segments::reduce::<f32, 1, false>;
        scatter_segments_f64 for (F64) threads THREADS blocks 5 => segments::reduce::<f64, 1, false>;
    }

    /// For values that are rows, by the type of the elements. A thread takes [`ROW_COLUMNS`].
    pub static STRIPED_ROWS: Variants<ElementType, SegmentParams> {
        scatter_rows_u8 for (U8 | I8) threads THREADS blocks 2 => segments::reduce::<u8, ROW_COLUMNS, false>;
        scatter_rows_u16 for (U16 | I16) threads THREADS blocks 2 => segments::reduce::<u16, ROW_COLUMNS, false>;
        scatter_rows_u32 for (U32 | I32) threads THREADS blocks 2 => segments::reduce::<u32, ROW_COLUMNS, false>;
        scatter_rows_u64 for (I64) threads THREADS blocks 2 => segments::reduce::<i64, ROW_COLUMNS, false>;
        scatter_rows_f16 for (F16) threads THREADS blocks 3 => segments::reduce::<f16, ROW_COLUMNS, false>;
        scatter_rows_bf16 for (BF16) threads THREADS blocks 3 => segments::reduce::<bf16, ROW_COLUMNS, false>;
        scatter_rows_f32 for (F32) threads THREADS blocks 3 => segments::reduce::<f32, ROW_COLUMNS, false>;
        scatter_rows_f64 for (F64) threads THREADS blocks 2 => segments::reduce::<f64, ROW_COLUMNS, false>;
    }

    /// The same for dense and aligned rows. A thread takes 16 bytes.
    pub static PACKED_ROWS: Variants<ElementType, SegmentParams> {
        scatter_rows_f16x8 for (F16) threads THREADS blocks 3 => segments::reduce::<f16, 8, true>;
        scatter_rows_bf16x8 for (BF16) threads THREADS blocks 3 => segments::reduce::<bf16, 8, true>;
        scatter_rows_f32x4 for (F32) threads THREADS blocks 4 => segments::reduce::<f32, 4, true>;
    }
}
