//! The driver's stream-ordered allocator.

use super::{
    allocator::Allocator,
    driver::{call, handle},
    sys,
};
use crate::{
    Error, Result,
    backend::{MemoryUsage, RawStream},
};
use std::ptr;

/// Our own, so that the settings of the default pool stay as other libraries left them.
pub(super) struct Pool(sys::CUmemoryPool);

// SAFETY: the driver lets any thread use a pool, and this is only its handle.
unsafe impl Send for Pool {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pool {}

impl Pool {
    /// The context must be bound.
    pub fn new(device: sys::CUdevice) -> Result<Self> {
        let properties = sys::CUmemPoolProps {
            allocType: sys::CU_MEM_ALLOCATION_TYPE_PINNED,
            location: sys::CUmemLocation { type_: sys::CU_MEM_LOCATION_TYPE_DEVICE, id: device },
            ..Default::default()
        };
        let mut pool = ptr::null_mut();
        // SAFETY: the pointers are valid.
        unsafe { call!(cuMemPoolCreate(&mut pool, &properties))? };
        Ok(Self(pool))
    }
}

impl Allocator for Pool {
    fn allocate(&self, stream: RawStream, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the pool and the stream are live, and the out pointer is valid.
        unsafe { call!(cuMemAllocFromPoolAsync(&mut address, bytes, self.0, handle(stream)))? };
        Ok(address)
    }

    unsafe fn free(&self, stream: RawStream, address: u64, _: usize) {
        // SAFETY: the caller's promise.
        let _ = unsafe { call!(cuMemFreeAsync(address, handle(stream))) };
    }

    fn usage(&self) -> Result<MemoryUsage> {
        let count = |attribute| {
            let mut bytes = 0u64;
            // SAFETY: the pool is live, and both attributes are 64-bit numbers.
            unsafe { call!(cuMemPoolGetAttribute(self.0, attribute, (&raw mut bytes).cast()))? };
            Ok::<_, Error>(bytes)
        };
        Ok(MemoryUsage {
            in_use: count(sys::CU_MEMPOOL_ATTR_USED_MEM_CURRENT)?,
            held: count(sys::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)?,
        })
    }

    fn set_limit(&self, mut bytes: u64) -> Result<()> {
        let threshold = sys::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: the pool is live, and the threshold is a 64-bit number.
        unsafe {
            call!(cuMemPoolSetAttribute(self.0, threshold, (&raw mut bytes).cast()))?;
            call!(cuMemPoolTrimTo(self.0, bytes as usize))
        }
    }

    fn release_unused(&self) {
        // SAFETY: the pool is live.
        let _ = unsafe { call!(cuMemPoolTrimTo(self.0, 0)) };
    }

    unsafe fn close(&self) {
        // SAFETY: the caller's promise.
        let _ = unsafe { call!(cuMemPoolDestroy(self.0)) };
    }
}
