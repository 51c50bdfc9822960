//! Kernels that test the compiler and the emulator rather than compute anything useful.

#[cfg(not(target_arch = "nvptx64"))]
pub mod broken;
mod divergence;
pub mod evict;
pub mod kernels;

use crate::arch::Global;

/// The parameters of every kernel here.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// One word for each thread.
    pub input: Global<u32>,
    /// One word for each thread.
    pub output: Global<u32>,
}
