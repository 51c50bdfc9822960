//! The family's entry points. Integers of one width share a kernel, and so does anything that is
//! only moved.

use super::{
    direct::{self, AtomicParams},
    direct_rows::{self, StripeParams},
    fold::{self, FoldParams},
    offsets::{self, CsrParams},
    ordered,
    pairs::{self, PairParams},
    policy::{
        FEWER_TILE_ITEMS, PACKED_HALF_ITEMS, ROW_ITEMS, ROW_THREADS, SCAN_THREADS,
        SMALL_SORT_THREADS, SORT_THREADS, THREADS, TILE_ITEMS, TILE_THREADS,
    },
    positions::Positions,
    rows::{
        self, RowParams, SourceParams, WeightParams, gradient, reduce, softmax, sources, winners,
    },
    segments::Segments,
    small_sort::{self, SmallSortParams},
    sort::{self, SortParams},
    thread_map::TileParams,
    tile,
    tuples::{self, TupleParams},
};
use selvedge_kernel::{
    ElementType::{self, BF16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32},
    WARP, bf16, f16, kernels, variants,
};

kernels! {
    scatter_tuples(TupleParams) threads THREADS blocks 8 => tuples::flatten;
    scatter_pairs_rows(PairParams) threads THREADS blocks 4 => pairs::of_rows;
    scatter_upsweep(SortParams) threads SORT_THREADS blocks 3 => sort::upsweep;
    scatter_scan(SortParams) threads SCAN_THREADS blocks 1 => sort::scan_counts;
    scatter_offsets(Segments) threads THREADS blocks 8 => offsets::find_offsets;
    group_check_offsets(CsrParams) threads THREADS blocks 8 => offsets::check_offsets;
    group_sources(SourceParams) threads THREADS blocks 4 => sources::put_in_order;
    group_keys(CsrParams) threads THREADS blocks 8 => offsets::find_keys;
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

    /// By the bytes of a column.
    pub static GATHER_ROWS: Variants<usize, RowParams> {
        gather_rows_u8 for (1) threads ROW_THREADS blocks 8 => rows::gather::gather::<u8>;
        gather_rows_u16 for (2) threads ROW_THREADS blocks 8 => rows::gather::gather::<u16>;
        gather_rows_u32 for (4) threads ROW_THREADS blocks 8 => rows::gather::gather::<u32>;
        gather_rows_u64 for (8) threads ROW_THREADS blocks 8 => rows::gather::gather::<u64>;
        gather_rows_u128 for (16) threads ROW_THREADS blocks 8 => rows::gather::gather::<[u32; 4]>;
    }

    /// By the type of the elements.
    pub static ATOMIC: Variants<ElementType, AtomicParams> {
        scatter_atomic_u8 for (U8 | I8) threads THREADS blocks 4 => direct::scatter::<u8>;
        scatter_atomic_u16 for (U16 | I16) threads THREADS blocks 4 => direct::scatter::<u16>;
        scatter_atomic_u32 for (U32 | I32) threads THREADS blocks 4 => direct::scatter::<u32>;
        scatter_atomic_u64 for (I64) threads THREADS blocks 4 => direct::scatter::<i64>;
        scatter_atomic_f16 for (F16) threads THREADS blocks 4 => direct::scatter::<f16>;
        scatter_atomic_bf16 for (BF16) threads THREADS blocks 4 => direct::scatter::<bf16>;
        scatter_atomic_f32 for (F32) threads THREADS blocks 4 => direct::scatter::<f32>;
        scatter_atomic_f64 for (F64) threads THREADS blocks 3 => direct::scatter::<f64>;
    }

    /// By the type of the elements.
    pub static VECTOR_ADD: Variants<ElementType, AtomicParams> {
        scatter_atomic_f16x4 for (F16) threads THREADS blocks 4 needs sm_90 => direct_rows::add_vectors::<f16>;
        scatter_atomic_bf16x4 for (BF16) threads THREADS blocks 4 needs sm_90 => direct_rows::add_vectors::<bf16>;
        scatter_atomic_f32x4 for (F32) threads THREADS blocks 4 needs sm_90 => direct_rows::add_vectors::<f32>;
    }

    /// By the type of the elements.
    pub static STRIPED_ADD: Variants<ElementType, StripeParams> {
        scatter_striped_add_f16 for (F16) threads THREADS blocks 4 => direct_rows::add_stripes::<f16>;
        scatter_striped_add_bf16 for (BF16) threads THREADS blocks 4 => direct_rows::add_stripes::<bf16>;
        scatter_striped_add_f32 for (F32) threads THREADS blocks 4 => direct_rows::add_stripes::<f32>;
    }

    /// By the type of the elements.
    pub static STRIPED_MIN_MAX: Variants<ElementType, StripeParams> {
        scatter_striped_min_max_f16 for (F16) threads THREADS blocks 4 => direct_rows::min_max_stripes::<f16>;
        scatter_striped_min_max_bf16 for (BF16) threads THREADS blocks 4 => direct_rows::min_max_stripes::<bf16>;
        scatter_striped_min_max_f32 for (F32) threads THREADS blocks 4 => direct_rows::min_max_stripes::<f32>;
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

    /// By the type of the elements. Integers need an order only to be replaced, and a kernel
    /// that does not widen moves their bits as well as any.
    pub static ORDERED: Variants<ElementType, TileParams> {
        scatter_ordered_u8 for (U8 | I8) threads WARP blocks 16 => ordered::scatter::<u8>;
        scatter_ordered_u16 for (U16 | I16) threads WARP blocks 16 => ordered::scatter::<u16>;
        scatter_ordered_f16 for (F16) threads WARP blocks 16 => ordered::scatter::<f16>;
        scatter_ordered_bf16 for (BF16) threads WARP blocks 16 => ordered::scatter::<bf16>;
        scatter_ordered_f32 for (F32 | U32 | I32) threads WARP blocks 16 => ordered::scatter::<f32>;
        scatter_ordered_f64 for (F64 | I64) threads WARP blocks 12 => ordered::scatter::<f64>;
    }

    /// By the type of the elements.
    pub static FOLD: Variants<ElementType, FoldParams> {
        scatter_fold_u8 for (U8 | I8) threads THREADS blocks 4 => fold::fold::<u8>;
        scatter_fold_u16 for (U16 | I16) threads THREADS blocks 4 => fold::fold::<u16>;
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

    /// By the bytes of a value.
    pub static SMALL_SORT: Variants<usize, SmallSortParams> {
        scatter_small_sort_u8 for (1) threads SMALL_SORT_THREADS blocks 1 => small_sort::sort::<u8>;
        scatter_small_sort_u16 for (2) threads SMALL_SORT_THREADS blocks 1 => small_sort::sort::<u16>;
        scatter_small_sort_u32 for (4) threads SMALL_SORT_THREADS blocks 1 => small_sort::sort::<u32>;
        scatter_small_sort_u64 for (8) threads SMALL_SORT_THREADS blocks 1 => small_sort::sort::<u64>;
    }

    /// For values that are updates, by their type.
    pub static SEGMENTS: Variants<ElementType, RowParams> {
        scatter_segments_u8 for (U8 | I8) threads ROW_THREADS blocks 6 => reduce::of_updates::<u8>;
        scatter_segments_u16 for (U16 | I16) threads ROW_THREADS blocks 6 => reduce::of_updates::<u16>;
        scatter_segments_u32 for (U32 | I32) threads ROW_THREADS blocks 6 => reduce::of_updates::<u32>;
        scatter_segments_u64 for (I64) threads ROW_THREADS blocks 6 => reduce::of_updates::<i64>;
        scatter_segments_f16 for (F16) threads ROW_THREADS blocks 10 => reduce::of_updates::<f16>;
        scatter_segments_bf16 for (BF16) threads ROW_THREADS blocks 10 => reduce::of_updates::<bf16>;
        scatter_segments_f32 for (F32) threads ROW_THREADS blocks 10 => reduce::of_updates::<f32>;
        scatter_segments_f64 for (F64) threads ROW_THREADS blocks 8 => reduce::of_updates::<f64>;
    }

    /// For values that are rows, by the type of the elements.
    pub static ROWS: Variants<ElementType, RowParams> {
        scatter_rows_u8 for (U8 | I8) threads ROW_THREADS blocks 4 => reduce::of_rows::<u8>;
        scatter_rows_u16 for (U16 | I16) threads ROW_THREADS blocks 4 => reduce::of_rows::<u16>;
        scatter_rows_u32 for (U32 | I32) threads ROW_THREADS blocks 4 => reduce::of_rows::<u32>;
        scatter_rows_u64 for (I64) threads ROW_THREADS blocks 4 => reduce::of_rows::<i64>;
        scatter_rows_f16 for (F16) threads ROW_THREADS blocks 6 => reduce::of_rows::<f16>;
        scatter_rows_bf16 for (BF16) threads ROW_THREADS blocks 6 => reduce::of_rows::<bf16>;
        scatter_rows_f32 for (F32) threads ROW_THREADS blocks 5 => reduce::of_rows::<f32>;
        scatter_rows_f64 for (F64) threads ROW_THREADS blocks 4 => reduce::of_rows::<f64>;
    }

    /// The same where a thread moves [`PACKED_ROW_BYTES`](super::policy::PACKED_ROW_BYTES) at a time.
    pub static PACKED_ROWS: Variants<ElementType, RowParams> {
        scatter_packed_rows_f16 for (F16) threads ROW_THREADS blocks 7 => reduce::of_packed_rows::<f16, 8, PACKED_HALF_ITEMS>;
        scatter_packed_rows_bf16 for (BF16) threads ROW_THREADS blocks 7 => reduce::of_packed_rows::<bf16, 8, PACKED_HALF_ITEMS>;
        scatter_packed_rows_f32 for (F32) threads ROW_THREADS blocks 8 => reduce::of_packed_rows::<f32, 4, ROW_ITEMS>;
    }

    /// By the type of the elements.
    pub static WINNERS: Variants<ElementType, RowParams> {
        group_winners_u8 for (U8 | I8) threads ROW_THREADS blocks 5 => winners::find::<u8>;
        group_winners_u16 for (U16 | I16) threads ROW_THREADS blocks 5 => winners::find::<u16>;
        group_winners_u32 for (U32 | I32) threads ROW_THREADS blocks 5 => winners::find::<u32>;
        group_winners_u64 for (I64) threads ROW_THREADS blocks 4 => winners::find::<i64>;
        group_winners_f16 for (F16) threads ROW_THREADS blocks 5 => winners::find::<f16>;
        group_winners_bf16 for (BF16) threads ROW_THREADS blocks 5 => winners::find::<bf16>;
        group_winners_f32 for (F32) threads ROW_THREADS blocks 5 => winners::find::<f32>;
        group_winners_f64 for (F64) threads ROW_THREADS blocks 4 => winners::find::<f64>;
    }

    /// By the type of the elements.
    pub static SOFTMAX_STATISTICS: Variants<ElementType, RowParams> {
        group_softmax_statistics_f16 for (F16) threads ROW_THREADS blocks 5 => softmax::statistics::<f16>;
        group_softmax_statistics_bf16 for (BF16) threads ROW_THREADS blocks 5 => softmax::statistics::<bf16>;
        group_softmax_statistics_f32 for (F32) threads ROW_THREADS blocks 5 => softmax::statistics::<f32>;
        group_softmax_statistics_f64 for (F64) threads ROW_THREADS blocks 4 => softmax::statistics::<f64>;
    }

    /// By the type of the elements.
    pub static SOFTMAX: Variants<ElementType, RowParams> {
        group_softmax_f16 for (F16) threads ROW_THREADS blocks 4 => softmax::normalize::<f16>;
        group_softmax_bf16 for (BF16) threads ROW_THREADS blocks 4 => softmax::normalize::<bf16>;
        group_softmax_f32 for (F32) threads ROW_THREADS blocks 4 => softmax::normalize::<f32>;
        group_softmax_f64 for (F64) threads ROW_THREADS blocks 4 => softmax::normalize::<f64>;
    }

    /// By the type of the elements.
    pub static SOFTMAX_DOTS: Variants<ElementType, RowParams> {
        group_softmax_dots_f16 for (F16) threads ROW_THREADS blocks 6 => softmax::dots::<f16>;
        group_softmax_dots_bf16 for (BF16) threads ROW_THREADS blocks 6 => softmax::dots::<bf16>;
        group_softmax_dots_f32 for (F32) threads ROW_THREADS blocks 6 => softmax::dots::<f32>;
        group_softmax_dots_f64 for (F64) threads ROW_THREADS blocks 4 => softmax::dots::<f64>;
    }

    /// By the type of the elements.
    pub static SOFTMAX_BACKWARD: Variants<ElementType, RowParams> {
        group_softmax_backward_f16 for (F16) threads ROW_THREADS blocks 4 => softmax::backward::<f16>;
        group_softmax_backward_bf16 for (BF16) threads ROW_THREADS blocks 4 => softmax::backward::<bf16>;
        group_softmax_backward_f32 for (F32) threads ROW_THREADS blocks 4 => softmax::backward::<f32>;
        group_softmax_backward_f64 for (F64) threads ROW_THREADS blocks 4 => softmax::backward::<f64>;
    }

    /// By the type of the elements.
    pub static ROW_GRADIENT: Variants<ElementType, RowParams> {
        group_row_gradient_f16 for (F16) threads ROW_THREADS blocks 4 => gradient::of_rows::<f16>;
        group_row_gradient_bf16 for (BF16) threads ROW_THREADS blocks 4 => gradient::of_rows::<bf16>;
        group_row_gradient_f32 for (F32) threads ROW_THREADS blocks 4 => gradient::of_rows::<f32>;
        group_row_gradient_f64 for (F64) threads ROW_THREADS blocks 4 => gradient::of_rows::<f64>;
    }

    /// By the type of the elements.
    pub static TABLE_GRADIENT: Variants<ElementType, RowParams> {
        group_table_gradient_f16 for (F16) threads ROW_THREADS blocks 5 => gradient::of_table::<f16>;
        group_table_gradient_bf16 for (BF16) threads ROW_THREADS blocks 5 => gradient::of_table::<bf16>;
        group_table_gradient_f32 for (F32) threads ROW_THREADS blocks 5 => gradient::of_table::<f32>;
        group_table_gradient_f64 for (F64) threads ROW_THREADS blocks 4 => gradient::of_table::<f64>;
    }

    /// By the type of the elements.
    pub static WEIGHT_GRADIENT: Variants<ElementType, WeightParams> {
        group_weight_gradient_f16 for (F16) threads ROW_THREADS blocks 4 => gradient::of_weights::<f16>;
        group_weight_gradient_bf16 for (BF16) threads ROW_THREADS blocks 4 => gradient::of_weights::<bf16>;
        group_weight_gradient_f32 for (F32) threads ROW_THREADS blocks 4 => gradient::of_weights::<f32>;
        group_weight_gradient_f64 for (F64) threads ROW_THREADS blocks 4 => gradient::of_weights::<f64>;
    }
}
