use crate::Global;
use core::arch::asm;

#[inline(always)]
pub fn pin(mut value: u32) -> u32 {
    // SAFETY: a comment does nothing.
    unsafe { asm!("// {}", inout(reg32) value, options(nomem, nostack)) }
    value
}

#[inline(always)]
#[doc(hidden)]
pub fn pin_i64(mut value: i64) -> i64 {
    // SAFETY: a comment does nothing.
    unsafe { asm!("// {}", inout(reg64) value, options(nomem, nostack)) }
    value
}

#[doc(hidden)]
#[inline(always)]
pub fn assign(place: &mut f32, value: f32) {
    // SAFETY: the instruction reads and writes its operand registers alone.
    unsafe { asm!("mov.b32 {},{};", inout(reg32) *place, in(reg32) value, options(nomem, nostack)) }
}

#[inline(always)]
pub fn keep_rolled() {
    // SAFETY: a directive to the assembler computes nothing.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) }
}

#[inline(always)]
pub unsafe fn prefetch_l2<T>(from: Global<T>) {
    asm!("prefetch.global.L2 [{}];", in(reg64) from.address(), options(nostack));
}
