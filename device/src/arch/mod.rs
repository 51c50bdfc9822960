//! Everything that differs between the GPU and the emulator, behind one interface.
//!
//! `ptx` and `emulated` hold the same modules with the same signatures. The emulated half carries
//! the documentation, since it spells out what each instruction does.

mod pointer;
mod unroll;

#[cfg(not(target_arch = "nvptx64"))]
mod emulated;
#[cfg(target_arch = "nvptx64")]
mod ptx;

#[cfg(not(target_arch = "nvptx64"))]
pub use emulated::*;
pub use pointer::{Global, Plain, Shared};
#[cfg(target_arch = "nvptx64")]
pub use ptx::*;
pub use unroll::{unrolled, unrolled_up_to};

/// The threads in a warp.
pub const WARP: u32 = 32;
