//! Arithmetic.

pub use crate::arch::math::{
    add_product, bf16_to_f32, divide_small, f16_to_f32, f32_to_bf16, f32_to_f16, fma, fma_f64,
    funnel_right, i32_to_f32, max_or_nan, min_or_nan, mul_clamped, mul_down_clamped, mul_high,
    mul_high_u32, mul_high_u64, pack_i16, pack_u8, pack_u16, permute_bytes, round_pair_bf16,
    round_pair_f16, round_to_i16, round_to_i32, round_to_i64, round_to_u8, round_to_u16,
};
