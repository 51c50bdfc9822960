//! Devices, streams and memory, over two back ends: CUDA and the emulator.

mod allocation;
mod device;
mod event;
mod fault;
mod gemm;
mod graph;
mod move_reports;
mod pinned;
mod plan;
mod reclaim;
mod recording;
mod stream;
mod table;
#[cfg(test)]
mod tests;
mod timeline;
mod view_index;

pub(crate) use allocation::{Access, Allocation, Usage};
pub use device::Device;
pub use event::Event;
pub(crate) use fault::IndexCheck;
pub use graph::Graph;
pub use pinned::{PinnedBuffer, Transfer};
pub use plan::{KernelLaunch, Plan};
pub(crate) use selvedge_kernel::{Geometry, Kernel};
pub use stream::Stream;
pub(crate) use table::TableCache;

pub(crate) use crate::backend::{GemmCall, MAX_SIZE, Matrices, Multiprocessor, Order, Scaling};
use crate::{
    backend::{self, DeviceInfo, Emulator, Work},
    sync::lock,
};

/// Those that the runtime launches by itself.
pub(crate) static OWN_KERNELS: &[&selvedge_kernel::Entry] =
    &[&move_reports::replay_move_reports.entry];
