//! Each NaN is the one that the newer instruction gives.

use super::super::instruction::instruction;

// The plain instructions also put -0 below +0, but pass over a NaN.
instruction!(max_or_nan(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32,
    "{{.reg.pred p;.reg.f32 t;setp.nan.f32 p,{1},{2};max.f32 t,{1},{2};selp.f32 {0},0f7FFFFFFF,t,p;}}");
instruction!(min_or_nan(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32,
    "{{.reg.pred p;.reg.f32 t;setp.nan.f32 p,{1},{2};min.f32 t,{1},{2};selp.f32 {0},0f7FFFFFFF,t,p;}}");
instruction!(round_pair_f16(first: f32 as reg32, second: f32 as reg32) -> u32 as reg32,
    "{{.reg.b16 a,b;cvt.rn.f16.f32 a,{1};cvt.rn.f16.f32 b,{2};mov.b32 {0},{{a,b}};}}");

// Its high half is the nearest `bf16`. Just under half a unit is added, and the rest of that half if
// the unit's own bit is odd. A carry goes on into the exponent, as far as infinity.
instruction!(round_high_half(value: f32 as reg32) -> u32 as reg32,
    "{{.reg.pred p;.reg.b32 t;bfe.u32 t,{1},16,1;add.s32 t,t,{1};add.s32 t,t,32767;setp.nan.f32 p,{1},{1};selp.b32 {0},0x7fff0000,t,p;}}");

#[inline(always)]
pub fn f32_to_bf16(value: f32) -> u16 {
    (round_high_half(value) >> 16) as u16
}

#[inline(always)]
pub fn round_pair_bf16(first: f32, second: f32) -> u32 {
    instruction!(high_halves(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32, "prmt.b32 {},{},{},0x7632;");
    high_halves(round_high_half(first), round_high_half(second))
}
