//! Memory from another library's allocator.

use super::{
    device::Device,
    ordering::{Timeline, Usage, Users},
};
use crate::{Error, Result};
use std::{ffi::c_void, ptr, sync::Arc};

/// What the pool gives, and so what kernels and cuBLAS count on.
const ALIGNMENT: u64 = 256;

/// Another library's allocator, from which a stream takes its outputs and scratch in place of the
/// device's pool. See [`Stream::with_allocator`](crate::Stream::with_allocator).
///
/// Both methods get that stream's `CUstream`, and may be called on any thread, with the device's
/// context current. A block that other streams have used is freed only after that stream has been
/// made to wait for them. So an allocator that keeps blocks for each stream, as PyTorch's and CuPy's
/// do, needs no `record_stream`.
///
/// # Safety
/// A block is memory of the stream's device, or of the host on the emulator. All of its `bytes` are
/// valid for work that is put on the stream after `allocate`, until the stream has finished the work
/// put on it before `free`. Nothing else touches it in that time. Neither method calls selvedge.
pub unsafe trait ForeignAllocator: Send + Sync + 'static {
    /// The address of an uninitialised block, or `None` if there is no room. It must be a multiple
    /// of 256, or the operation fails. `bytes` is not zero, and includes the padding that kernels
    /// may read: it is a multiple of 16.
    fn allocate(&self, bytes: usize, stream: *mut c_void) -> Option<u64>;

    /// Takes a block back. The stream may still have work on it: only later work on that stream can
    /// have the memory at once, as after `cuMemFreeAsync`.
    ///
    /// # Safety
    /// `allocate` gave this address for this size and stream, and it has not been freed.
    unsafe fn free(&self, address: u64, bytes: usize, stream: *mut c_void);
}

/// An allocator, with the stream in whose order it works.
#[derive(Clone)]
pub(super) struct StreamAllocator {
    pub allocator: Arc<dyn ForeignAllocator>,
    pub timeline: Arc<Timeline>,
}

impl StreamAllocator {
    /// `bytes` are padded, and not zero.
    pub fn allocate(&self, device: &Device, bytes: usize) -> Result<u64> {
        let attempt = || {
            let mut address = None;
            self.call(device, |stream| address = self.allocator.allocate(bytes, stream))?;
            Ok::<_, Error>(address)
        };
        // What our pool keeps may be what it lacks.
        let address = match attempt()? {
            None => device.context().reclaim().and_then(|()| attempt())?,
            address => address,
        };
        match address {
            None => Err(Error::out_of_memory_in("the stream's allocator", bytes)),
            Some(address) if address != 0 && address.is_multiple_of(ALIGNMENT) => Ok(address),
            Some(address) => {
                // SAFETY: it is new, and nothing has used it.
                unsafe { self.free(device, &Users::default(), address, bytes) };
                let needs = format!("a multiple of {ALIGNMENT}, and not null");
                Err(Error::argument("ForeignAllocator", "address", format!("{address:#x}"), needs))
            }
        }
    }

    /// # Safety
    /// It came from `allocate` with this size, and has no other users than these, now or later.
    pub unsafe fn free(&self, device: &Device, users: &Users, address: u64, bytes: usize) {
        // Where the order cannot be made certain, a leak is the safe outcome.
        if users.order(&self.timeline, Usage::Write).is_ok() {
            // SAFETY: the caller's promise.
            let _ =
                self.call(device, |stream| unsafe { self.allocator.free(address, bytes, stream) });
        }
    }

    fn call(&self, device: &Device, mut work: impl FnMut(*mut c_void)) -> Result<()> {
        let stream = self.timeline.raw;
        device
            .backend()
            .call_allocator(stream, &mut || work(ptr::with_exposed_provenance_mut(stream.0)))
    }
}
