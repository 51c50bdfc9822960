//! Ranges of addresses that are given memory piece by piece.
//!
//! The driver unmaps memory at once, in no stream's order. So a released range is kept, with an event
//! that follows its last use, until a wait of the host's finds that the event has happened.

use super::{context::Context, driver::call, event, sys};
use crate::{
    Result,
    backend::{RawEvent, RawRange, RawStream, Timing},
    sync::lock,
};
use std::{collections::BTreeMap, sync::Mutex};

/// The context is bound for each method. Those of [`Ranges`](crate::backend::Ranges) have its
/// conditions.
pub(super) struct VirtualMemory {
    device: sys::CUdevice,
    /// Zero if the device has no such memory.
    pub page_bytes: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    released: Vec<(RawRange, RawEvent)>,
    /// The size of the piece that is mapped at each address.
    pieces: BTreeMap<u64, usize>,
}

fn properties(device: sys::CUdevice) -> sys::CUmemAllocationProp {
    sys::CUmemAllocationProp {
        type_: sys::CU_MEM_ALLOCATION_TYPE_PINNED,
        location: sys::CUmemLocation { type_: sys::CU_MEM_LOCATION_TYPE_DEVICE, id: device },
        ..Default::default()
    }
}

impl VirtualMemory {
    pub fn new(context: &Context) -> Self {
        let least = sys::CU_MEM_ALLOC_GRANULARITY_MINIMUM;
        let (mut page_bytes, properties) = (0, properties(context.device));
        if context.has_virtual_memory().unwrap_or(false) {
            // SAFETY: the pointers are valid.
            let _ = unsafe {
                call!(cuMemGetAllocationGranularity(&mut page_bytes, &properties, least))
            };
        }
        Self { device: context.device, page_bytes, state: Mutex::default() }
    }

    pub fn reserve(&self, bytes: usize) -> Option<u64> {
        let mut address = 0;
        // SAFETY: the out pointer is valid.
        unsafe { call!(cuMemAddressReserve(&mut address, bytes, 0, 0, 0)) }.ok().map(|()| address)
    }

    pub unsafe fn map(&self, address: u64, bytes: usize) -> Result<()> {
        let (mut memory, properties) = (0, properties(self.device));
        let flags = sys::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
        let access = sys::CUmemAccessDesc { location: properties.location, flags };
        // SAFETY: the caller vouches for the addresses, and the pointers are valid. A mapping keeps
        // its memory, whose handle is then not needed.
        unsafe {
            call!(cuMemCreate(&mut memory, bytes, &properties, 0))?;
            let mapped = call!(cuMemMap(address, bytes, 0, memory, 0));
            let _ = call!(cuMemRelease(memory));
            mapped?;
            call!(cuMemSetAccess(address, bytes, &access, 1)).inspect_err(|_| {
                let _ = call!(cuMemUnmap(address, bytes));
            })?;
        }
        lock(&self.state).pieces.insert(address, bytes);
        Ok(())
    }

    pub unsafe fn release(&self, stream: RawStream, range: RawRange) {
        // Where the order cannot be made certain, a leak is the safe outcome.
        let Ok(last_use) = event::record(stream, Timing::Off) else { return };
        lock(&self.state).released.push((range, last_use));
    }

    pub fn bytes_in_use(&self) -> u64 {
        lock(&self.state).pieces.values().map(|&bytes| bytes as u64).sum()
    }

    /// Gives the driver back the released ranges whose work has finished. It holds the lock to the
    /// end, so that when it returns no other thread is still freeing one.
    pub fn unmap_idle(&self) {
        let State { released, pieces } = &mut *lock(&self.state);
        let is_idle = |&mut (_, last_use): &mut _| event::has_happened(last_use).unwrap_or(false);
        for (RawRange { address, reserved, mapped }, last_use) in released.extract_if(.., is_idle) {
            // SAFETY: the range's last use has finished, and nothing holds it or its event.
            unsafe {
                event::destroy(last_use);
                // One by one, as they were mapped.
                let own = address..address + mapped as u64;
                for (piece, bytes) in pieces.extract_if(own, |_, _| true) {
                    let _ = call!(cuMemUnmap(piece, bytes));
                }
                let _ = call!(cuMemAddressFree(address, reserved));
            }
        }
    }

    /// Waits for the released ranges, and gives them all back.
    pub fn close(&self) {
        for &(_, last_use) in &lock(&self.state).released {
            let _ = event::synchronize(last_use);
        }
        self.unmap_idle();
    }
}
