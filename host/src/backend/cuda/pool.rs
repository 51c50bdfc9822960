//! The driver's stream-ordered allocator.

use super::{
    allocator::Allocator,
    driver::{call, handle},
};
use crate::{Result, backend::RawStream};
use cust::sys::{self, CUmemPool_attribute::*};
use std::ptr;

/// Our own, so that the settings of the default pool stay as other libraries left them.
pub(super) struct Pool(sys::CUmemoryPool);

// SAFETY: the driver lets any thread use a pool, and this is only its handle.
unsafe impl Send for Pool {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pool {}

impl Pool {
    /// It keeps up to `kept_bytes` of freed memory across waits. The context must be bound.
    pub fn new(device: sys::CUdevice, mut kept_bytes: u64) -> Result<Self> {
        let properties = sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: device,
            },
            win32SecurityAttributes: ptr::null_mut(),
            reserved: [0; 64],
        };
        let (mut pool, threshold) = (ptr::null_mut(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
        // SAFETY: the pointers are valid, and the threshold is a 64-bit number.
        unsafe {
            call!(cuMemPoolCreate(&mut pool, &properties))?;
            call!(cuMemPoolSetAttribute(pool, threshold, (&raw mut kept_bytes).cast()))?;
        }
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

    fn bytes_in_use(&self) -> Result<u64> {
        let (mut bytes, used) = (0u64, CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
        // SAFETY: the pool is live, and the attribute is a 64-bit number.
        unsafe { call!(cuMemPoolGetAttribute(self.0, used, (&raw mut bytes).cast()))? };
        Ok(bytes)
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
