//! The family's entry points: for each type, one for each tile of rows by columns, and for the half
//! types one for each largest product, of rows by columns by depth, on tensor cores.

use super::{
    Params, THREADS,
    number::{Bf16, F16},
    tensor_core, tiles,
};

/// The blocks of a tensor-core kernel that a multiprocessor has registers for.
const MMA_BLOCKS: usize = 6;

/// The same, for a kernel whose threads each keep a tile of so many sums.
const fn blocks(sums: usize, element_bytes: usize) -> usize {
    match (sums, element_bytes) {
        (16, 8) => 3,
        (_, 8) => 4,
        (16, _) => 5,
        (9, _) => 7,
        _ => 8,
    }
}

crate::kernels! {
    gemm_f16_1x1(Params) threads THREADS blocks (blocks(1, 2)) => tiles::run::<F16, 1, 1>;
    gemm_f16_1x4(Params) threads THREADS blocks (blocks(4, 2)) => tiles::run::<F16, 1, 4>;
    gemm_f16_2x2(Params) threads THREADS blocks (blocks(4, 2)) => tiles::run::<F16, 2, 2>;
    gemm_f16_3x3(Params) threads THREADS blocks (blocks(9, 2)) => tiles::run::<F16, 3, 3>;
    gemm_f16_4x4(Params) threads THREADS blocks (blocks(16, 2)) => tiles::run::<F16, 4, 4>;
    gemm_bf16_1x1(Params) threads THREADS blocks (blocks(1, 2)) => tiles::run::<Bf16, 1, 1>;
    gemm_bf16_1x4(Params) threads THREADS blocks (blocks(4, 2)) => tiles::run::<Bf16, 1, 4>;
    gemm_bf16_2x2(Params) threads THREADS blocks (blocks(4, 2)) => tiles::run::<Bf16, 2, 2>;
    gemm_bf16_3x3(Params) threads THREADS blocks (blocks(9, 2)) => tiles::run::<Bf16, 3, 3>;
    gemm_bf16_4x4(Params) threads THREADS blocks (blocks(16, 2)) => tiles::run::<Bf16, 4, 4>;
    gemm_f32_1x1(Params) threads THREADS blocks (blocks(1, 4)) => tiles::run::<f32, 1, 1>;
    gemm_f32_1x4(Params) threads THREADS blocks (blocks(4, 4)) => tiles::run::<f32, 1, 4>;
    gemm_f32_2x2(Params) threads THREADS blocks (blocks(4, 4)) => tiles::run::<f32, 2, 2>;
    gemm_f32_3x3(Params) threads THREADS blocks (blocks(9, 4)) => tiles::run::<f32, 3, 3>;
    gemm_f32_4x4(Params) threads THREADS blocks (blocks(16, 4)) => tiles::run::<f32, 4, 4>;
    gemm_f64_1x1(Params) threads THREADS blocks (blocks(1, 8)) => tiles::run::<f64, 1, 1>;
    gemm_f64_1x4(Params) threads THREADS blocks (blocks(4, 8)) => tiles::run::<f64, 1, 4>;
    gemm_f64_2x2(Params) threads THREADS blocks (blocks(4, 8)) => tiles::run::<f64, 2, 2>;
    gemm_f64_3x3(Params) threads THREADS blocks (blocks(9, 8)) => tiles::run::<f64, 3, 3>;
    gemm_f64_4x4(Params) threads THREADS blocks (blocks(16, 8)) => tiles::run::<f64, 4, 4>;
    gemm_f16_mma_8x8x8(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<F16, 1, 1, 1>;
    gemm_f16_mma_8x8x16(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<F16, 1, 1, 2>;
    gemm_f16_mma_8x16x8(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<F16, 1, 2, 1>;
    gemm_f16_mma_8x16x16(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<F16, 1, 2, 2>;
    gemm_f16_mma_16x8x8(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<F16, 2, 1, 1>;
    gemm_f16_mma_16x8x16(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<F16, 2, 1, 2>;
    gemm_f16_mma_16x16x8(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<F16, 2, 2, 1>;
    gemm_f16_mma_16x16x16(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<F16, 2, 2, 2>;
    gemm_bf16_mma_8x8x8(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<Bf16, 1, 1, 1>;
    gemm_bf16_mma_8x8x16(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<Bf16, 1, 1, 2>;
    gemm_bf16_mma_8x16x8(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<Bf16, 1, 2, 1>;
    gemm_bf16_mma_8x16x16(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<Bf16, 1, 2, 2>;
    gemm_bf16_mma_16x8x8(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<Bf16, 2, 1, 1>;
    gemm_bf16_mma_16x8x16(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<Bf16, 2, 1, 2>;
    gemm_bf16_mma_16x16x8(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<Bf16, 2, 2, 1>;
    gemm_bf16_mma_16x16x16(Params) threads THREADS blocks MMA_BLOCKS => tensor_core::run::<Bf16, 2, 2, 2>;
}
