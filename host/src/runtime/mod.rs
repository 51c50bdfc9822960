//! Devices, streams and memory, over any back end. Each part builds only on those before it:
//!
//! 1. `ordering` makes streams wait for each other, as the memory that they use requires.
//! 2. `fault` follows a bad index from the kernel that met it to the call that reports it.
//! 3. `device` and `allocation` hold the state of both, for a GPU and for a piece of its memory. A
//!    `range` is a piece that can grow.
//! 4. `recording` keeps work for a plan or a graph, ours or another library's, in place of running it.
//! 5. `stream` is the public face of them all. Its `submit` is the one way to a back end.

mod allocation;
mod allocator;
mod device;
mod fault;
mod index_check;
mod loans;
mod ordering;
mod pool;
mod range;
mod recording;
mod stream;
mod table;
mod view_index;

pub(crate) use crate::backend::{GemmCall, MAX_SIZE, Matrices, Multiprocessor, Order, Scaling};
pub(crate) use allocation::{Access, Allocation};
pub use allocator::ForeignAllocator;
pub use device::Device;
pub(crate) use index_check::IndexCheck;
pub(crate) use ordering::Usage;
pub(crate) use recording::OWN_KERNELS;
pub use stream::{Event, Graph, KernelLaunch, PinnedBuffer, Plan, PlanStep, Stream, Transfer};
pub(crate) use table::{Table, TableCache};
