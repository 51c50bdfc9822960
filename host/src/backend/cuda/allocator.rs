//! Where device memory comes from.

use crate::{Result, backend::RawStream};

/// The context is bound for each method. `allocate`, `free`, `bytes_in_use` and `release_unused` are
/// those of [`Backend`](crate::backend::Backend).
pub(super) trait Allocator: Send + Sync {
    fn allocate(&self, stream: RawStream, bytes: usize) -> Result<u64>;
    unsafe fn free(&self, stream: RawStream, address: u64, bytes: usize);
    fn bytes_in_use(&self) -> Result<u64>;
    fn release_unused(&self);

    /// The host has waited for a stream, so more of what was freed may be idle.
    fn after_wait(&self) {}

    /// # Safety
    /// Everything has been freed, and it is not used again.
    unsafe fn close(&self);
}
