use core::arch::asm;

pub use super::generation::mma::{m16n8k8_tf32, m16n8k16_bf16, m16n8k16_f16, m16n8k32_u8_s8};

#[inline(always)]
pub unsafe fn m16n8k8_f16(sums: &mut [f32; 4], a: [u32; 2], b: u32) {
    asm!(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {{{0},{1},{2},{3}}},{{{4},{5}}},{{{6}}},{{{7},{8},{9},{10}}};",
        out(reg32) sums[0], out(reg32) sums[1], out(reg32) sums[2], out(reg32) sums[3],
        in(reg32) a[0], in(reg32) a[1], in(reg32) b,
        in(reg32) sums[0], in(reg32) sums[1], in(reg32) sums[2], in(reg32) sums[3],
        options(nomem, nostack),
    );
}
