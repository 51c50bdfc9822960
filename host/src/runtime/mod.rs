//! Devices, streams and memory, over two back ends: CUDA and the emulator.

mod allocation;
mod backend;
#[cfg(feature = "cuda")]
mod cuda;
mod device;
mod emulator;
mod event;
mod fault;
mod graph;
mod info;
#[cfg(feature = "internals")]
mod launch_log;
mod pinned;
mod plan;
#[cfg(feature = "ptx")]
mod ptx;
mod reclaim;
mod recording;
mod stream;
mod table;
#[cfg(test)]
mod tests;
mod timeline;
mod view_index;

pub(crate) use allocation::{Access, Allocation, Usage};
pub(crate) use backend::{Work, host_out_of_memory};
#[cfg(all(feature = "cuda", feature = "internals"))]
pub use cuda::compile_ptx;
pub use device::Device;
pub use emulator::Emulator;
pub use event::Event;
pub(crate) use fault::IndexCheck;
pub use graph::Graph;
pub use info::DeviceInfo;
pub(crate) use info::Multiprocessor;
pub use pinned::{PinnedBuffer, Transfer};
pub use plan::{KernelLaunch, Plan};
#[cfg(all(feature = "ptx", feature = "internals"))]
pub use ptx::ptx_modules;
pub(crate) use selvedge_device::kernel::{Geometry, Kernel};
pub use stream::Stream;
pub(crate) use table::TableCache;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here guards an invariant that a panic could leave half-made.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
