//! The family's entry points.

use super::{
    params::Params,
    policy::{TENSOR_CORE_BLOCKS, THREADS, tile_blocks},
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
        gemm_f64_1x1 for (F64, [1, 1]) threads THREADS blocks (tile_blocks(1, 8)) => tiles::run::<f64, 1, 1>;
        gemm_f64_1x4 for (F64, [1, 4]) threads THREADS blocks (tile_blocks(4, 8)) => tiles::run::<f64, 1, 4>;
        gemm_f64_2x2 for (F64, [2, 2]) threads THREADS blocks (tile_blocks(4, 8)) => tiles::run::<f64, 2, 2>;
        gemm_f64_3x3 for (F64, [3, 3]) threads THREADS blocks (tile_blocks(9, 8)) => tiles::run::<f64, 3, 3>;
        gemm_f64_4x4 for (F64, [4, 4]) threads THREADS blocks (tile_blocks(16, 8)) => tiles::run::<f64, 4, 4>;
    }

    /// By the element type, and the pieces that cover a product's rows, columns and depth.
    pub static TENSOR_CORES: Variants<(ElementType, [usize; 3]), Params> {
        gemm_f16_mma_8x8x8 for (F16, [1, 1, 1]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<f16, 1, 1, 1>;
        gemm_f16_mma_8x8x16 for (F16, [1, 1, 2]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<f16, 1, 1, 2>;
        gemm_f16_mma_8x16x8 for (F16, [1, 2, 1]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<f16, 1, 2, 1>;
        gemm_f16_mma_8x16x16 for (F16, [1, 2, 2]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<f16, 1, 2, 2>;
        gemm_f16_mma_16x8x8 for (F16, [2, 1, 1]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<f16, 2, 1, 1>;
        gemm_f16_mma_16x8x16 for (F16, [2, 1, 2]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<f16, 2, 1, 2>;
        gemm_f16_mma_16x16x8 for (F16, [2, 2, 1]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<f16, 2, 2, 1>;
        gemm_f16_mma_16x16x16 for (F16, [2, 2, 2]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<f16, 2, 2, 2>;
        gemm_bf16_mma_8x8x8 for (BF16, [1, 1, 1]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<bf16, 1, 1, 1>;
        gemm_bf16_mma_8x8x16 for (BF16, [1, 1, 2]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<bf16, 1, 1, 2>;
        gemm_bf16_mma_8x16x8 for (BF16, [1, 2, 1]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<bf16, 1, 2, 1>;
        gemm_bf16_mma_8x16x16 for (BF16, [1, 2, 2]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<bf16, 1, 2, 2>;
        gemm_bf16_mma_16x8x8 for (BF16, [2, 1, 1]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<bf16, 2, 1, 1>;
        gemm_bf16_mma_16x8x16 for (BF16, [2, 1, 2]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<bf16, 2, 1, 2>;
        gemm_bf16_mma_16x16x8 for (BF16, [2, 2, 1]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<bf16, 2, 2, 1>;
        gemm_bf16_mma_16x16x16 for (BF16, [2, 2, 2]) threads THREADS blocks TENSOR_CORE_BLOCKS => tensor_core::run::<bf16, 2, 2, 2>;
    }
}
