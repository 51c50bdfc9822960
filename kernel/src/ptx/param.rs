use core::arch::asm;

#[inline(always)]
pub unsafe fn load_f32<P>(_params: &P, offset: u32) -> f32 {
    let (base, value): (u64, f32);
    // `selvedge-build` gives each kernel's parameter this name.
    asm!("mov.b64 {}, own_params;", out(reg64) base, options(pure, nomem, nostack));
    asm!("ld.param.b32 {}, [{}];", out(reg32) value, in(reg64) base + u64::from(offset), options(pure, nomem, nostack));
    value
}
