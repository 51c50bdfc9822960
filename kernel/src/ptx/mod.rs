//! The GPU half. Barriers and warp-wide instructions are LLVM intrinsics, which the optimiser knows
//! not to copy into divergent branches; it has no such knowledge of `asm!`.
#![allow(missing_docs, clippy::missing_safety_doc)]

#[cfg(not(for_turing))]
mod ampere;
pub mod atomic;
pub mod card;
pub(crate) mod float16;
pub mod hint;
mod instruction;
mod intrinsics;
pub mod math;
pub(crate) mod memory;
pub mod mma;
pub mod param;
pub mod shared;
pub mod thread;
#[cfg(for_turing)]
mod turing;
pub mod warp;

#[cfg(not(for_turing))]
use ampere as generation;
use core::arch::asm;
#[cfg(for_turing)]
use turing as generation;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: `trap` ends the kernel. The build refuses a kernel that could reach this.
    unsafe { asm!("trap;", options(noreturn, nostack)) }
}
