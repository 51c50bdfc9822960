use super::instruction::instruction;
use core::arch::asm;

pub use super::generation::math::{
    f32_to_bf16, max_or_nan, min_or_nan, round_pair_bf16, round_pair_f16,
};

instruction!(fma(a: f32 as reg32, b: f32 as reg32, c: f32 as reg32) -> f32 as reg32, "fma.rn.f32 {}, {}, {}, {};");
instruction!(fma_f64(a: f64 as reg64, b: f64 as reg64, c: f64 as reg64) -> f64 as reg64, "fma.rn.f64 {}, {}, {}, {};");
instruction!(approximate_exp2(value: f32 as reg32) -> f32 as reg32, "ex2.approx.ftz.f32 {}, {};");
instruction!(approximate_reciprocal(value: f32 as reg32) -> f32 as reg32, "rcp.approx.ftz.f32 {}, {};");
instruction!(approximate_sqrt(value: f32 as reg32) -> f32 as reg32, "sqrt.approx.ftz.f32 {}, {};");
instruction!(negate(value: f32 as reg32) -> f32 as reg32, "neg.f32 {}, {};");
instruction!(mul_clamped(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32, "mul.rn.sat.f32 {}, {}, {};");
instruction!(mul_down_clamped(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32, "mul.rz.sat.f32 {}, {}, {};");
instruction!(mul_high(a: i32 as reg32, b: i32 as reg32) -> i32 as reg32, "mul.hi.s32 {}, {}, {};");
instruction!(mul_high_u32(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32, "mul.hi.u32 {}, {}, {};");
instruction!(mul_high_u64(a: u64 as reg64, b: u64 as reg64) -> u64 as reg64, "mul.hi.u64 {}, {}, {};");
instruction!(permute_bytes(low: u32 as reg32, high: u32 as reg32, selector: u32 as reg32) -> u32 as reg32, "prmt.b32 {}, {}, {}, {};");
instruction!(funnel_right(low: u32 as reg32, high: u32 as reg32, bits: u32 as reg32) -> u32 as reg32, "shf.r.wrap.b32 {}, {}, {}, {};");
instruction!(dot_bytes(unsigned: u32 as reg32, signed: u32 as reg32, sum: i32 as reg32) -> i32 as reg32, "dp4a.u32.s32 {}, {}, {}, {};");
instruction!(pack_u8(first: i32 as reg32, second: i32 as reg32, above: u32 as reg32) -> u32 as reg32, "cvt.pack.sat.u8.s32.b32 {0}, {2}, {1}, {3};");
instruction!(pack_i16(first: i32 as reg32, second: i32 as reg32) -> u32 as reg32, "cvt.pack.sat.s16.s32 {0}, {2}, {1};");
instruction!(round_to_i32(value: f32 as reg32) -> i32 as reg32, "cvt.rni.s32.f32 {}, {};");
instruction!(round_to_i64(value: f64 as reg64) -> i64 as reg64, "cvt.rni.s64.f64 {}, {};");
instruction!(round_to_u16(value: f32 as reg32) -> u16 as reg16, "cvt.rni.u16.f32 {}, {};");
instruction!(round_to_i16(value: f32 as reg32) -> i16 as reg16, "cvt.rni.s16.f32 {}, {};");
instruction!(i32_to_f32(value: i32 as reg32) -> f32 as reg32, "cvt.rn.f32.s32 {}, {};");
instruction!(f16_to_f32(bits: u16 as reg16) -> f32 as reg32, "cvt.f32.f16 {}, {};");
instruction!(f32_to_f16(value: f32 as reg32) -> u16 as reg16, "cvt.rn.f16.f32 {}, {};");
instruction!(subtract_pair_f16(a: u32 as reg32, b: u32 as reg32) -> u32 as reg32, "sub.rn.f16x2 {}, {}, {};");

#[inline(always)]
pub fn bf16_to_f32(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

#[inline(always)]
pub fn divide_small(a: u32, b: u32) -> u32 {
    instruction!(quotient(a: f32 as reg32, b: f32 as reg32) -> f32 as reg32, "div.approx.ftz.f32 {}, {}, {};");
    instruction!(truncate(value: f32 as reg32) -> u32 as reg32, "cvt.rzi.u32.f32 {}, {};");
    // The half keeps the quotient further from a whole number than the division's error.
    truncate(quotient(a as f32 + 0.5, b as f32))
}

#[inline(always)]
pub fn round_to_u8(value: f32) -> u8 {
    let wide: u32;
    // SAFETY: the instruction touches its operands alone, and it saturates.
    unsafe {
        asm!("cvt.rni.u8.f32 {}, {};", out(reg32) wide, in(reg32) value, options(pure, nomem, nostack));
        core::hint::assert_unchecked(wide < 256);
    }
    wide as u8
}

#[inline(always)]
pub fn byte_of(word: u32, nth: u32) -> u8 {
    instruction!(field(word: u32 as reg32, first: u32 as reg32) -> u32 as reg32, "bfe.u32 {}, {}, {}, 8;");
    let wide = field(word, 8 * nth);
    // SAFETY: the field has 8 bits.
    unsafe { core::hint::assert_unchecked(wide < 256) };
    wide as u8
}

#[inline(always)]
pub fn add_product(sum: &mut f32, a: f32, b: f32) {
    // SAFETY: the instruction reads and writes its operand registers alone.
    unsafe {
        asm!("fma.rn.f32 {0},{1},{2},{0};", inout(reg32) *sum, in(reg32) a, in(reg32) b, options(pure, nomem, nostack));
    }
}

pub trait Exact {
    fn fma(a: Self, b: Self, c: Self) -> Self;
    fn sqrt(x: Self) -> Self;
    fn floor(x: Self) -> Self;
    fn ceil(x: Self) -> Self;
    fn trunc(x: Self) -> Self;
    fn round_ties_even(x: Self) -> Self;
}

macro_rules! exact {
    ($type:ty as $class:ident, $fma:ident: $($name:ident $text:literal)*) => {
        impl Exact for $type {
            #[inline(always)]
            fn fma(a: Self, b: Self, c: Self) -> Self {
                $fma(a, b, c)
            }
            $(
                #[inline(always)]
                fn $name(x: Self) -> Self {
                    instruction!($name(x: $type as $class) -> $type as $class, $text);
                    $name(x)
                }
            )*
        }
    };
}
exact!(f32 as reg32, fma:
    sqrt "sqrt.rn.f32 {}, {};"
    floor "cvt.rmi.f32.f32 {}, {};"
    ceil "cvt.rpi.f32.f32 {}, {};"
    trunc "cvt.rzi.f32.f32 {}, {};"
    round_ties_even "cvt.rni.f32.f32 {}, {};"
);
exact!(f64 as reg64, fma_f64:
    sqrt "sqrt.rn.f64 {}, {};"
    floor "cvt.rmi.f64.f64 {}, {};"
    ceil "cvt.rpi.f64.f64 {}, {};"
    trunc "cvt.rzi.f64.f64 {}, {};"
    round_ties_even "cvt.rni.f64.f64 {}, {};"
);
