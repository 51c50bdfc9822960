//! What runs work: CUDA, or the emulator. A back end knows addresses and raw handles, and leaves
//! lifetimes and the order between streams to the runtime.

// Outside `cuda`, so that its tests run without a driver.
#[cfg(any(cuda, test))]
mod cublas_library;
#[cfg(cuda)]
mod cuda;
mod emulator;
pub(crate) mod fork;
mod gemm;
mod info;
mod interface;
#[cfg(feature = "internals")]
mod launch_log;
#[cfg(all(cuda, feature = "internals"))]
mod pose;
mod work;

#[cfg(all(cuda, feature = "internals"))]
pub use cuda::compile_ptx;
#[cfg(cuda)]
pub(crate) use cuda::{Cuda, list_gpus, start_driver};
pub(crate) use emulator::Emulated;
#[cfg(test)]
pub(crate) use emulator::trace;
pub use emulator::{Emulator, Generation};
pub use gemm::Activation;
pub(crate) use gemm::{GemmCall, MAX_SIZE, Matrices, Order, Scaling};
pub use info::DeviceInfo;
pub(crate) use info::Multiprocessor;
pub(crate) use interface::{
    Backend, Graphs, MemoryUsage, Ranges, RawCapture, RawEvent, RawGraph, RawRange, RawStream,
    Timing,
};
pub(crate) use work::{Launch, OwnedLaunch, Views, Work};
