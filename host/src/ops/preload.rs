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

/// The name and PTX of every kernel, sorted by name.
#[cfg(all(feature = "ptx", feature = "internals"))]
pub fn ptx_modules() -> &'static [(&'static str, &'static str)] {
    static MODULES: std::sync::LazyLock<Vec<(&str, &str)>> = std::sync::LazyLock::new(|| {
        let mut modules =
            Vec::from_iter(all_kernels().filter_map(|kernel| Some((kernel.name, kernel.ptx?))));
        modules.sort_unstable();
        modules
    });
    &MODULES
}
