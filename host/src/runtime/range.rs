//! Device memory that grows without moving.

use super::device::Device;
use crate::{
    Result,
    backend::{RawRange, RawStream},
    sync::lock,
};
use std::sync::Mutex;

/// Each method takes the device that it was reserved on.
pub(super) struct Range(Mutex<RawRange>);

impl Range {
    /// Addresses for `bytes`, with no memory yet, if the device has them to give.
    pub fn reserve(device: &Device, bytes: usize) -> Option<Self> {
        let ranges = device.backend().ranges()?;
        let reserved =
            bytes.checked_next_multiple_of(ranges.page_bytes()).filter(|&all| all > 0)?;
        let address = ranges.reserve(reserved)?;
        Some(Self(Mutex::new(RawRange { address, reserved, mapped: 0 })))
    }

    pub fn raw(&self) -> RawRange {
        *lock(&self.0)
    }

    /// Adds pages of zeros until it has `bytes`, or all that it reserved. No stream need wait for
    /// them.
    pub fn grow(&self, device: &Device, bytes: usize) -> Result<()> {
        let (backend, service) = (device.backend(), device.service_stream());
        let mut range = lock(&self.0);
        let missing = bytes.min(range.reserved).saturating_sub(range.mapped);
        let Some(ranges) = backend.ranges().filter(|_| missing > 0) else { return Ok(()) };
        let end = range.address + range.mapped as u64;
        let added = missing.next_multiple_of(ranges.page_bytes());
        // SAFETY: these are the first pages of the reservation that have no memory.
        device.with_room(|| unsafe { ranges.map(end, added) })?;
        range.mapped += added;
        // SAFETY: the memory is new and this large.
        unsafe { backend.set(service, end, 0, added)? };
        backend.synchronize(service)
    }

    /// # Safety
    /// `stream` follows all work that uses it, and it is not used again.
    pub unsafe fn release(&self, device: &Device, stream: RawStream) {
        if let Some(ranges) = device.backend().ranges() {
            // SAFETY: the caller's promise, and `grow` notes all that it maps.
            unsafe { ranges.release(stream, self.raw()) };
        }
    }
}
