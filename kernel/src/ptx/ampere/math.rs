use super::super::instruction::instruction;

instruction!(max_or_nan(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32, "max.NaN.f32 {}, {}, {};");
instruction!(min_or_nan(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32, "min.NaN.f32 {}, {}, {};");
instruction!(round_pair_f16(first: f32 as reg32, second: f32 as reg32) -> u32 as reg32, "cvt.rn.f16x2.f32 {0}, {2}, {1};");
instruction!(round_pair_bf16(first: f32 as reg32, second: f32 as reg32) -> u32 as reg32, "cvt.rn.bf16x2.f32 {0}, {2}, {1};");
instruction!(f32_to_bf16(value: f32 as reg32) -> u16 as reg16, "cvt.rn.bf16.f32 {}, {};");
