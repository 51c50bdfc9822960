//! Every kernel of this crate.

use crate::{Device, Result, runtime::OWN_KERNELS};
use selvedge_kernel::Entry;

fn all_kernels() -> impl Iterator<Item = &'static Entry> {
    selvedge_device::ALL.iter().chain(OWN_KERNELS).copied()
}

impl Device {
    /// Has the driver compile every kernel of this crate now. Until the driver has cached them, that
    /// takes tens of seconds; [`Plan::load`](crate::Plan::load) compiles only those that a program
    /// needs. A program that calls this links them all.
    ///
    /// # Errors
    /// [`Driver`](crate::Error::Driver), with the compiler's log, if the driver rejects one.
    pub fn load_all_kernels(&self) -> Result<()> {
        let runs_here = |kernel: &&Entry| kernel.needs <= self.info().compute_capability();
        all_kernels().filter(runs_here).try_for_each(|kernel| self.load(kernel))
    }
}

/// The name and PTX of every kernel, sorted by name. They are those for Turing if this compute
/// capability is, and otherwise all the others, whatever card they need.
#[cfg(all(feature = "ptx", feature = "internals"))]
pub fn ptx_modules(compute_capability: (u32, u32)) -> Vec<(&'static str, &'static str)> {
    let module = |kernel: &Entry| Some((kernel.name, kernel.ptx_for(compute_capability)?));
    let mut modules = Vec::from_iter(all_kernels().filter_map(module));
    modules.sort_unstable();
    modules
}
