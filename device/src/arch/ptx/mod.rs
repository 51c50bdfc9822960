//! The GPU half. Barriers and warp-wide instructions are LLVM intrinsics, which the optimiser knows
//! not to copy into divergent branches; it has no such knowledge of `asm!`.
#![allow(missing_docs, clippy::missing_safety_doc)]

pub mod atomic;
pub mod hint;
mod intrinsics;
pub mod math;
pub(super) mod memory;
pub mod mma;
pub mod param;
pub mod shared;
pub mod thread;
pub mod warp;

use core::arch::asm;

/// Leaves a comment that `build.rs` turns into `.maxntid` and `.minnctapersm`: Rust has no
/// attribute for them.
#[inline(always)]
pub fn launch_bounds<const THREADS: u32, const BLOCKS: u32>() {
    // SAFETY: a comment does nothing.
    unsafe { asm!("// launch_bounds {} {}", const THREADS, const BLOCKS, options(nomem, nostack)) }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: `trap` ends the kernel. A test of the PTX shows that no kernel reaches this.
    unsafe { asm!("trap;", options(noreturn, nostack)) }
}
