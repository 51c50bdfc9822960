//! What a back end provides. Ordering and lifetimes are the caller's business.

use super::{
    gemm::GemmCall,
    work::{Launch, Views, Work},
};
use crate::Result;
use selvedge_kernel::{Entry, Global};
use std::time::Duration;

/// A back end's own name for a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RawStream(pub usize);

/// A back end's own name for an event.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawEvent(pub u64);

/// A back end's own name for a graph.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(cuda), expect(dead_code))]
pub(crate) struct RawGraph(pub usize);

/// Another library's capture of one or more streams.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(cuda), expect(dead_code))]
pub(crate) struct RawCapture {
    /// Unique in the process.
    pub id: u64,
    /// The graph that it is making.
    pub graph: usize,
}

/// In bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MemoryUsage {
    /// What has been given out, and not freed.
    pub in_use: u64,
    /// That, and what is kept for later.
    pub held: u64,
}

/// Addresses from [`Ranges::reserve`], of which the first have memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawRange {
    pub address: u64,
    pub reserved: usize,
    pub mapped: usize,
}

/// Whether an event takes the time, which costs a little.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    On,
    Off,
}

/// Every raw handle passed in is a live one of this back end. In the unsafe methods, every device
/// address range is also allocated, and ordered against other streams' work on it.
pub(crate) trait Backend: Send + Sync {
    /// Fails in a process that has inherited it by a `fork`, and cannot use it.
    fn check_process(&self) -> Result<()> {
        Ok(())
    }

    fn create_stream(&self) -> Result<RawStream>;

    /// Checks that another library's stream can serve this device.
    ///
    /// # Safety
    /// It is a live stream.
    unsafe fn adopt_stream(&self, stream: RawStream) -> Result<RawStream>;

    /// # Safety
    /// The stream is not used again.
    unsafe fn destroy_stream(&self, stream: RawStream);

    fn synchronize(&self, stream: RawStream) -> Result<()>;

    /// Whether all of the stream's work has finished.
    fn is_idle(&self, stream: RawStream) -> bool;

    /// Runs another library's code, which may give work to the stream.
    fn lend(&self, stream: RawStream, work: &mut dyn FnMut()) -> Result<()>;

    /// Runs another library's allocator, for memory in the stream's order.
    fn call_allocator(&self, stream: RawStream, work: &mut dyn FnMut()) -> Result<()>;

    /// A new event that follows all work so far on the stream.
    fn record_event(&self, stream: RawStream, timing: Timing) -> Result<RawEvent>;

    /// # Safety
    /// The event is not used again.
    unsafe fn destroy_event(&self, event: RawEvent);

    /// Makes later work on `waiter` follow the event.
    fn wait_event(&self, waiter: RawStream, event: RawEvent) -> Result<()>;

    fn synchronize_event(&self, event: RawEvent) -> Result<()>;

    fn has_happened(&self, event: RawEvent) -> Result<bool>;

    /// Between two timed events that have happened; zero if they are in the other order.
    fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration>;

    /// Memory aligned to 256 bytes, usable in the stream's order. `bytes` is not zero.
    fn allocate(&self, stream: RawStream, bytes: usize) -> Result<u64>;

    /// # Safety
    /// It came from `allocate` with this size, and `stream` follows all work that uses it.
    unsafe fn free(&self, stream: RawStream, address: u64, bytes: usize);

    /// Gives the driver back the freed memory that it keeps for later.
    fn release_unused(&self) {}

    /// That of `allocate` and its [`Ranges`].
    fn usage(&self) -> Result<MemoryUsage>;

    /// From now on, keeps freed memory across waits only while it holds no more than this.
    fn set_limit(&self, _bytes: u64) -> Result<()> {
        Ok(())
    }

    /// Uninitialised host memory, aligned to 256 bytes, that the device reaches at the same
    /// address. `bytes` is not zero.
    fn allocate_pinned(&self, bytes: usize) -> Result<u64>;

    /// # Safety
    /// It came from `allocate_pinned` with this size, and all work on it has finished.
    unsafe fn free_pinned(&self, address: u64, bytes: usize);

    /// Whether a word that a kernel may be setting is other than zero.
    ///
    /// # Safety
    /// It is in pinned memory.
    unsafe fn is_raised(&self, flag: Global<u32>) -> bool;

    /// # Safety
    /// `from` stays valid and unchanged until the stream has finished the copy.
    unsafe fn upload(
        &self,
        stream: RawStream,
        to: u64,
        from: *const u8,
        bytes: usize,
    ) -> Result<()>;

    /// # Safety
    /// `to` stays valid and untouched until the stream has finished the copy.
    unsafe fn download(
        &self,
        stream: RawStream,
        to: *mut u8,
        from: u64,
        bytes: usize,
    ) -> Result<()>;

    /// # Safety
    /// The two ranges do not overlap.
    unsafe fn copy(&self, stream: RawStream, to: u64, from: u64, bytes: usize) -> Result<()>;

    /// # Safety
    /// See the trait.
    unsafe fn set(&self, stream: RawStream, to: u64, byte: u8, bytes: usize) -> Result<()>;

    /// Makes `gemm` ready, and gives the bytes of workspace that it needs.
    fn prepare_blas(&self) -> Result<usize>;

    /// Whether `gemm` can take a call that has a bias or an activation.
    fn has_epilogue(&self, call: &GemmCall) -> Result<bool>;

    /// # Safety
    /// See the trait.
    unsafe fn gemm(&self, stream: RawStream, call: &GemmCall) -> Result<()>;

    /// # Safety
    /// The parameters are the kernel's, and make it touch only the views.
    unsafe fn launch(&self, stream: RawStream, launch: &Launch, views: Views<'_>) -> Result<()>;

    /// # Safety
    /// As the method for that kind of work.
    unsafe fn perform(
        &self,
        stream: RawStream,
        work: &Work<Launch>,
        views: Views<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match *work {
                Work::Copy { to, from, bytes } => self.copy(stream, to, from, bytes),
                Work::Set { to, byte, bytes } => self.set(stream, to, byte, bytes),
                Work::Gemm(ref call) => self.gemm(stream, call),
                Work::Launch(ref launch) => self.launch(stream, launch, views),
            }
        }
    }

    /// Does now what the kernel's first launch would otherwise have to.
    fn load(&self, _: &'static Entry) -> Result<()> {
        Ok(())
    }

    /// Its graphs, if they are any faster than performing each step.
    fn graphs(&self) -> Option<&dyn Graphs> {
        None
    }

    /// Its memory that can grow, if it has such.
    fn ranges(&self) -> Option<&dyn Ranges> {
        None
    }
}

/// Memory that grows without moving. Sizes are whole pages, and not zero.
pub(crate) trait Ranges {
    fn page_bytes(&self) -> usize;

    /// Addresses with no memory yet, aligned to 256 bytes, unless they have run out.
    fn reserve(&self, bytes: usize) -> Option<u64>;

    /// Puts uninitialised memory at these addresses, for any stream to use at once.
    ///
    /// # Safety
    /// They are the first of a reservation that have none.
    unsafe fn map(&self, address: u64, bytes: usize) -> Result<()>;

    /// Frees the memory and the addresses, in the stream's order.
    ///
    /// # Safety
    /// The range is just as it was reserved and mapped, and `stream` follows all work that uses it.
    unsafe fn release(&self, stream: RawStream, range: RawRange);
}

/// Sequences of work that one call launches.
pub(crate) trait Graphs {
    /// # Safety
    /// Each step's memory is allocated, and each launch has its kernel's parameters.
    unsafe fn build(&self, steps: &[Work<Launch>]) -> Result<RawGraph>;

    /// # Safety
    /// As `Backend::perform` of each step, and no other thread is launching the graph.
    unsafe fn replay(&self, stream: RawStream, graph: RawGraph) -> Result<()>;

    /// # Safety
    /// The graph is not used again. Launches in flight still finish.
    unsafe fn destroy(&self, graph: RawGraph);

    /// The capture that an adopted stream is under. It fails if the stream can take no work.
    fn capture_of(&self, stream: RawStream) -> Result<Option<RawCapture>>;

    /// Calls `release`, on any thread, once the captured graph and all that were made from it are
    /// destroyed, and their launches have finished.
    ///
    /// # Safety
    /// The capture has not ended. `release` does not call the back end.
    unsafe fn on_release(
        &self,
        capture: RawCapture,
        release: Box<dyn FnOnce() + Send>,
    ) -> Result<()>;
}
