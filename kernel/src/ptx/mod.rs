//! The GPU half. Barriers and warp-wide instructions are LLVM intrinsics, which the optimiser knows
//! not to copy into divergent branches; it has no such knowledge of `asm!`.
#![allow(missing_docs, clippy::missing_safety_doc)]

pub mod atomic;
pub(crate) mod float16;
pub mod hint;
mod intrinsics;
pub mod math;
pub(crate) mod memory;
pub mod mma;
pub mod param;
pub mod shared;
pub mod thread;
pub mod warp;

use core::arch::asm;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: `trap` ends the kernel. The build refuses a kernel that could reach this.
    unsafe { asm!("trap;", options(noreturn, nostack)) }
}
