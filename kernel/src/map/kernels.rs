//! The kernels that a closure becomes.

use super::{closure::Types, elementwise, reduce};
use crate::Kernel;

/// A closure's kernels, whatever its types. Of each pair, the first takes single elements and the
/// second takes groups.
#[allow(missing_docs)]
pub struct Kernels {
    pub name: &'static str,
    pub types: Types,
    pub map: [&'static Kernel<elementwise::Params>; 2],
    pub reduce: [&'static Kernel<reduce::Params>; 2],
    pub reduce_partials: &'static Kernel<reduce::Params>,
}
