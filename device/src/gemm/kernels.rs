//! The family's entry points.

use super::{
    dots::{self, DotsParams},
    params::Params,
    pass::{self, PassParams},
    policy::{DOT_BLOCKS, DOT_THREADS, PASS_BLOCKS, THREADS, tensor_core_blocks, tile_blocks},
    tensor_core, tiles,
};
use selvedge_kernel::{
    ElementType::{self, BF16, F16, F32, F64},
    bf16, f16, variants,
};

variants! {
    /// By the element type, and the rows and columns of a thread's tile.
    pub static TILES: Variants<(ElementType, [usize; 2]), Params> {
        gemm_f16_1x1 for (F16, [1, 1]) threads THREADS blocks (tile_blocks(1, 2)) => tiles::run::<f16, 1, 1>;
        gemm_f16_1x4 for (F16, [1, 4]) threads THREADS blocks (tile_blocks(4, 2)) => tiles::run::<f16, 1, 4>;
        gemm_f16_2x2 for (F16, [2, 2]) threads THREADS blocks (tile_blocks(4, 2)) => tiles::run::<f16, 2, 2>;
        gemm_f16_3x3 for (F16, [3, 3]) threads THREADS blocks (tile_blocks(9, 2)) => tiles::run::<f16, 3, 3>;
        gemm_f16_4x4 for (F16, [4, 4]) threads THREADS blocks (tile_blocks(16, 2)) => tiles::run::<f16, 4, 4>;
        gemm_bf16_1x1 for (BF16, [1, 1]) threads THREADS blocks (tile_blocks(1, 2)) => tiles::run::<bf16, 1, 1>;
        gemm_bf16_1x4 for (BF16, [1, 4]) threads THREADS blocks (tile_blocks(4, 2)) => tiles::run::<bf16, 1, 4>;
        gemm_bf16_2x2 for (BF16, [2, 2]) threads THREADS blocks (tile_blocks(4, 2)) => tiles::run::<bf16, 2, 2>;
        gemm_bf16_3x3 for (BF16, [3, 3]) threads THREADS blocks (tile_blocks(9, 2)) => tiles::run::<bf16, 3, 3>;
        gemm_bf16_4x4 for (BF16, [4, 4]) threads THREADS blocks (tile_blocks(16, 2)) => tiles::run::<bf16, 4, 4>;
        gemm_f32_1x1 for (F32, [1, 1]) threads THREADS blocks (tile_blocks(1, 4)) => tiles::run::<f32, 1, 1>;
        gemm_f32_1x4 for (F32, [1, 4]) threads THREADS blocks (tile_blocks(4, 4)) => tiles::run::<f32, 1, 4>;
        gemm_f32_2x2 for (F32, [2, 2]) threads THREADS blocks (tile_blocks(4, 4)) => tiles::run::<f32, 2, 2>;
        gemm_f32_3x3 for (F32, [3, 3]) threads THREADS blocks (tile_blocks(9, 4)) => tiles::run::<f32, 3, 3>;
        gemm_f32_4x4 for (F32, [4, 4]) threads THREADS blocks (tile_blocks(16, 4)) => tiles::run::<f32, 4, 4>;
        gemm_f32_5x5 for (F32, [5, 5]) threads THREADS blocks (tile_blocks(25, 4)) => tiles::run::<f32, 5, 5>;
        gemm_f32_8x4 for (F32, [8, 4]) threads THREADS blocks (tile_blocks(32, 4)) => tiles::run::<f32, 8, 4>;
        gemm_f64_1x1 for (F64, [1, 1]) threads THREADS blocks (tile_blocks(1, 8)) => tiles::run::<f64, 1, 1>;
        gemm_f64_1x4 for (F64, [1, 4]) threads THREADS blocks (tile_blocks(4, 8)) => tiles::run::<f64, 1, 4>;
        gemm_f64_2x2 for (F64, [2, 2]) threads THREADS blocks (tile_blocks(4, 8)) => tiles::run::<f64, 2, 2>;
        gemm_f64_3x3 for (F64, [3, 3]) threads THREADS blocks (tile_blocks(9, 8)) => tiles::run::<f64, 3, 3>;
        gemm_f64_4x4 for (F64, [4, 4]) threads THREADS blocks (tile_blocks(16, 8)) => tiles::run::<f64, 4, 4>;
    }

    /// By the element type, and the pieces down and across a warp's tile.
    pub static TENSOR_CORES: Variants<(ElementType, [usize; 2]), Params> {
        gemm_f16_mma_8x8 for (F16, [1, 1]) threads THREADS blocks (tensor_core_blocks(1)) => tensor_core::run_pieces::<f16>;
        gemm_f16_mma_16x16 for (F16, [2, 2]) threads THREADS blocks (tensor_core_blocks(4)) => tensor_core::run::<f16, 2, 2, 4>;
        gemm_f16_mma_24x24 for (F16, [3, 3]) threads THREADS blocks (tensor_core_blocks(9)) => tensor_core::run::<f16, 3, 3, 6>;
        gemm_f16_mma_32x16 for (F16, [4, 2]) threads THREADS blocks (tensor_core_blocks(8)) => tensor_core::run::<f16, 4, 2, 4>;
        gemm_f16_mma_16x32 for (F16, [2, 4]) threads THREADS blocks (tensor_core_blocks(8)) => tensor_core::run::<f16, 2, 4, 8>;
        gemm_f16_mma_32x32 for (F16, [4, 4]) threads THREADS blocks (tensor_core_blocks(16)) => tensor_core::run::<f16, 4, 4, 8>;
        gemm_bf16_mma_8x8 for (BF16, [1, 1]) threads THREADS blocks (tensor_core_blocks(1)) needs sm_80 => tensor_core::run_pieces::<bf16>;
        gemm_bf16_mma_16x16 for (BF16, [2, 2]) threads THREADS blocks (tensor_core_blocks(4)) needs sm_80 => tensor_core::run::<bf16, 2, 2, 4>;
        gemm_bf16_mma_24x24 for (BF16, [3, 3]) threads THREADS blocks (tensor_core_blocks(9)) needs sm_80 => tensor_core::run::<bf16, 3, 3, 6>;
        gemm_bf16_mma_32x16 for (BF16, [4, 2]) threads THREADS blocks (tensor_core_blocks(8)) needs sm_80 => tensor_core::run::<bf16, 4, 2, 4>;
        gemm_bf16_mma_16x32 for (BF16, [2, 4]) threads THREADS blocks (tensor_core_blocks(8)) needs sm_80 => tensor_core::run::<bf16, 2, 4, 8>;
        gemm_bf16_mma_32x32 for (BF16, [4, 4]) threads THREADS blocks (tensor_core_blocks(16)) needs sm_80 => tensor_core::run::<bf16, 4, 4, 8>;
    }

    /// By the element type.
    pub static DOTS: Variants<ElementType, DotsParams> {
        gemm_f16_dots for (F16) threads DOT_THREADS blocks DOT_BLOCKS => dots::run::<f16, 8, 16>;
        gemm_bf16_dots for (BF16) threads DOT_THREADS blocks DOT_BLOCKS => dots::run::<bf16, 8, 16>;
        gemm_f32_dots for (F32) threads DOT_THREADS blocks DOT_BLOCKS => dots::run::<f32, 4, 16>;
        gemm_f64_dots for (F64) threads DOT_THREADS blocks DOT_BLOCKS => dots::run::<f64, 2, 8>;
    }

    /// By the type of the results.
    pub static EPILOGUES: Variants<ElementType, PassParams> {
        gemm_f16_epilogue for (F16) threads THREADS blocks PASS_BLOCKS => pass::run::<f16>;
        gemm_bf16_epilogue for (BF16) threads THREADS blocks PASS_BLOCKS => pass::run::<bf16>;
        gemm_f32_epilogue for (F32) threads THREADS blocks PASS_BLOCKS => pass::run::<f32>;
        gemm_f64_epilogue for (F64) threads THREADS blocks PASS_BLOCKS => pass::run::<f64>;
    }
}
