//! Where device memory comes from.

use crate::{
    Result,
    backend::{MemoryUsage, RawStream},
};

/// The context is bound for each method. The first five are those of
/// [`Backend`](crate::backend::Backend).
pub(super) trait Allocator: Send + Sync {
    fn allocate(&self, stream: RawStream, bytes: usize) -> Result<u64>;
    unsafe fn free(&self, stream: RawStream, address: u64, bytes: usize);
    fn usage(&self) -> Result<MemoryUsage>;
    fn set_limit(&self, bytes: u64) -> Result<()>;
    fn release_unused(&self);

    /// The host has waited for a stream, so more of what was freed may be idle.
    fn after_wait(&self) {}

    /// # Safety
    /// Everything has been freed, and it is not used again.
    unsafe fn close(&self);
}
