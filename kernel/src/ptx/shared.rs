use crate::Shared;
use core::arch::asm;

pub use super::generation::copies::{commit_copies, copy_async, wait_copies};
#[doc(hidden)]
pub use super::generation::copies::{copy_or_zero, copy_with_line};

#[inline(always)]
pub fn base<T>() -> Shared<T> {
    let address: u32;
    // SAFETY: this only takes the address of the array that `selvedge-build` declares in every module.
    unsafe { asm!("mov.u32 {}, shared_memory;", out(reg32) address, options(pure, nomem, nostack)) }
    Shared::at(address)
}
