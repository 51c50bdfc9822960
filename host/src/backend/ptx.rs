//! The PTX that `build.rs` made: one module for each kernel.

use crate::{Error, Result};
use selvedge_device::kernel::Entry;

/// Names and modules, sorted by name.
pub(crate) static MODULES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/modules.rs"));

/// The name and PTX of every kernel, sorted by name.
#[cfg(feature = "internals")]
pub fn ptx_modules() -> &'static [(&'static str, &'static str)] {
    MODULES
}

/// The kernel's place in [`MODULES`].
pub(crate) fn index_of(entry: &'static Entry) -> Result<usize> {
    let search = || MODULES.binary_search_by_key(&entry.name, |(name, _)| name).ok();
    let index = *entry.ptx_index.get_or_init(search);
    index.ok_or_else(|| Error::Kernel { kernel: entry.name, reason: "it has no PTX".into() })
}
