use core::arch::asm;

#[inline(always)]
pub unsafe fn m16n8k32_u8_s8(sums: &mut [i32; 4], a: [u32; 4], b: [u32; 2]) {
    asm!(
        "mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {{{0},{1},{2},{3}}},{{{4},{5},{6},{7}}},{{{8},{9}}},{{{0},{1},{2},{3}}};",
        inout(reg32) sums[0], inout(reg32) sums[1], inout(reg32) sums[2], inout(reg32) sums[3],
        in(reg32) a[0], in(reg32) a[1], in(reg32) a[2], in(reg32) a[3],
        in(reg32) b[0], in(reg32) b[1],
        options(nomem, nostack),
    );
}

macro_rules! float_multiply_add {
    ($name:ident, $shape:literal, $type:literal) => {
        #[inline(always)]
        pub unsafe fn $name(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
            asm!(
                concat!(
                    "mma.sync.aligned.", $shape, ".row.col.f32.", $type, ".", $type,
                    ".f32 {{{0},{1},{2},{3}}},{{{4},{5},{6},{7}}},{{{8},{9}}},{{{10},{11},{12},{13}}};",
                ),
                out(reg32) sums[0], out(reg32) sums[1], out(reg32) sums[2], out(reg32) sums[3],
                in(reg32) a[0], in(reg32) a[1], in(reg32) a[2], in(reg32) a[3],
                in(reg32) b[0], in(reg32) b[1],
                in(reg32) sums[0], in(reg32) sums[1], in(reg32) sums[2], in(reg32) sums[3],
                options(nomem, nostack),
            );
        }
    };
}
float_multiply_add!(m16n8k16_f16, "m16n8k16", "f16");
float_multiply_add!(m16n8k16_bf16, "m16n8k16", "bf16");
float_multiply_add!(m16n8k8_tf32, "m16n8k8", "tf32");
