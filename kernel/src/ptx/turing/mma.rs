//! Turing's tensor cores take smaller shapes, whose fragments are parts of the larger ones', and no `bf16`.

use super::super::{hint, instruction::instruction, warp};
use crate::unroll;
use core::arch::asm;

/// Two halves of the depth, for each half of the rows.
#[inline(always)]
pub unsafe fn m16n8k32_u8_s8(sums: &mut [i32; 4], a: [u32; 4], b: [u32; 2]) {
    unroll!(4, |i| {
        let [mut left, mut right] = [sums[i % 2 * 2], sums[i % 2 * 2 + 1]];
        asm!(
            "mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {{{0},{1}}},{{{2}}},{{{3}}},{{{0},{1}}};",
            inout(reg32) left, inout(reg32) right, in(reg32) a[i], in(reg32) b[i / 2],
            options(nomem, nostack),
        );
        [sums[i % 2 * 2], sums[i % 2 * 2 + 1]] = [left, right];
    });
}

#[inline(always)]
pub unsafe fn m16n8k16_f16(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
    unroll!(2, |half| asm!(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {{{0},{1},{2},{3}}},{{{4},{5}}},{{{6}}},{{{0},{1},{2},{3}}};",
        inout(reg32) sums[0], inout(reg32) sums[1], inout(reg32) sums[2], inout(reg32) sums[3],
        in(reg32) a[2 * half], in(reg32) a[2 * half + 1], in(reg32) b[half],
        options(nomem, nostack),
    ));
}

/// Four lanes hold each of a lane's two rows, and four each of its two columns. It visits them in turn.
#[inline(always)]
pub unsafe fn m16n8k16_bf16(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
    instruction!(fma(a: u32 as reg32, b: u32 as reg32, c: f32 as reg32) -> f32 as reg32, "fma.rn.f32 {},{},{},{};");
    let (lane, mut products) = (warp::lane(), [0.0; 4]);
    // The pin keeps the loop rolled.
    for holder in 0..hint::pin(4) {
        unroll!(2, |half| {
            let row = |row: usize| warp::shuffle(a[2 * half + row], lane / 4 * 4 + holder);
            let column = |column: u32| warp::shuffle(b[half], (lane % 4 * 2 + column) * 4 + holder);
            let (rows, columns) = ([row(0), row(1)], [column(0), column(1)]);
            unroll!(8, |step| {
                let term = |word: u32| if step < 4 { word << 16 } else { word & 0xffff_0000 };
                let (left, right) = (term(rows[step / 2 % 2]), term(columns[step % 2]));
                products[step % 4] = fma(left, right, products[step % 4]);
            });
        });
    }
    unroll!(4, |i| sums[i] += products[i]);
}

/// Only for a kernel that `needs sm_80`, of which the build for Turing keeps nothing. The assembler
/// would refuse any other.
#[inline(always)]
pub unsafe fn m16n8k8_tf32(_: &mut [f32; 4], _: [u32; 4], _: [u32; 2]) {
    asm!("tf32_needs_sm_80;", options(noreturn, nostack));
}
