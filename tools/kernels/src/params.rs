//! What most kernels here take.

use selvedge_kernel::Global;

/// An input and an output.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// One word for each thread.
    pub input: Global<u32>,
    /// One word for each thread.
    pub output: Global<u32>,
}
