//! The family's entry points: one for each type, and for each tile of rows by columns.

use super::{
    Params, THREADS,
    number::{Bf16, F16},
    product::run,
};

crate::kernels! {
    gemm_f16_1x1(Params) threads THREADS blocks 8 => run::<F16, 1, 1>;
    gemm_f16_1x4(Params) threads THREADS blocks 8 => run::<F16, 1, 4>;
    gemm_f16_2x2(Params) threads THREADS blocks 8 => run::<F16, 2, 2>;
    gemm_f16_3x3(Params) threads THREADS blocks 8 => run::<F16, 3, 3>;
    gemm_f16_4x4(Params) threads THREADS blocks 6 => run::<F16, 4, 4>;
    gemm_bf16_1x1(Params) threads THREADS blocks 8 => run::<Bf16, 1, 1>;
    gemm_bf16_1x4(Params) threads THREADS blocks 8 => run::<Bf16, 1, 4>;
    gemm_bf16_2x2(Params) threads THREADS blocks 8 => run::<Bf16, 2, 2>;
    gemm_bf16_3x3(Params) threads THREADS blocks 8 => run::<Bf16, 3, 3>;
    gemm_bf16_4x4(Params) threads THREADS blocks 6 => run::<Bf16, 4, 4>;
    gemm_f32_1x1(Params) threads THREADS blocks 8 => run::<f32, 1, 1>;
    gemm_f32_1x4(Params) threads THREADS blocks 8 => run::<f32, 1, 4>;
    gemm_f32_2x2(Params) threads THREADS blocks 8 => run::<f32, 2, 2>;
    gemm_f32_3x3(Params) threads THREADS blocks 8 => run::<f32, 3, 3>;
    gemm_f32_4x4(Params) threads THREADS blocks 6 => run::<f32, 4, 4>;
    gemm_f64_1x1(Params) threads THREADS blocks 4 => run::<f64, 1, 1>;
    gemm_f64_1x4(Params) threads THREADS blocks 4 => run::<f64, 1, 4>;
    gemm_f64_2x2(Params) threads THREADS blocks 4 => run::<f64, 2, 2>;
    gemm_f64_3x3(Params) threads THREADS blocks 4 => run::<f64, 3, 3>;
    gemm_f64_4x4(Params) threads THREADS blocks 3 => run::<f64, 4, 4>;
}
