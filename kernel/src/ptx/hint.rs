use core::arch::asm;

#[inline(always)]
pub fn pin(mut value: u32) -> u32 {
    // SAFETY: a comment does nothing.
    unsafe { asm!("// {}", inout(reg32) value, options(nomem, nostack)) }
    value
}

#[inline(always)]
pub fn pin_i64(mut value: i64) -> i64 {
    // SAFETY: a comment does nothing.
    unsafe { asm!("// {}", inout(reg64) value, options(nomem, nostack)) }
    value
}

#[inline(always)]
pub fn keep_rolled() {
    // SAFETY: a directive to the assembler computes nothing.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) }
}
