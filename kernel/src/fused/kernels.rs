//! The kernels that a fused filter becomes.

use super::{policy::WINDOWS, rolling, stages::Signature, tile};
use crate::Kernel;

/// A fused filter's kernels, whatever its types.
#[allow(missing_docs)]
pub struct Kernels {
    pub name: &'static str,
    pub signature: Signature,
    /// One for each of [`WINDOWS`].
    pub rolling: [&'static Kernel<rolling::Params>; WINDOWS.len()],
    pub tile: &'static Kernel<tile::Params>,
}
