//! Page-locked host memory, and transfers that own it while the device uses it.

use super::{event::Event, queue::Stream, submit::Task};
use crate::{
    Element, Error, Result,
    backend::Timing,
    runtime::{
        allocation::Access,
        device::Device,
        fault::{PendingTaints, Taint},
    },
};
use std::{
    fmt, mem,
    ops::{Deref, DerefMut},
    ptr::{self, NonNull},
    slice,
    sync::Arc,
};

/// Page-locked host memory, from [`Device::pinned`]. It dereferences to a slice, and the device
/// can copy it at full speed while the host does other work.
///
/// Making and dropping one is slow, and may wait for the device: keep a few, and use them again.
pub struct PinnedBuffer<T: Element> {
    device: Device,
    elements: NonNull<T>,
    len: usize,
}

// SAFETY: it owns its elements, as a `Box<[T]>` does.
unsafe impl<T: Element> Send for PinnedBuffer<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Element> Sync for PinnedBuffer<T> {}

/// An upload or download in flight, which holds its buffer until [`wait`](Self::wait). Dropping it
/// waits too.
#[must_use = "dropping a transfer waits for it, and frees its buffer"]
pub struct Transfer<T: Element> {
    flight: Flight<T>,
    /// For a download: the taint of its data, and those of its stream.
    taints: Option<(Option<Taint>, Arc<PendingTaints>)>,
}

/// A buffer that the device may be using until `done`.
struct Flight<T: Element> {
    buffer: Option<PinnedBuffer<T>>,
    done: Event,
}

impl Device {
    /// `len` zeros in page-locked host memory.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the size overflows; [`OutOfMemory`](Error::OutOfMemory).
    pub fn pinned<T: Element>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let bytes = std::alloc::Layout::array::<T>(len)
            .map_err(|_| Error::shape("pinned", "len", len, "below 2^63 bytes"))?
            .size();
        let address = if len == 0 { 0 } else { self.backend().allocate_pinned(bytes)? };
        let elements = NonNull::new(ptr::with_exposed_provenance_mut(address as usize));
        let elements = elements.unwrap_or(NonNull::<T>::dangling());
        // SAFETY: the memory is new and this large, and zero is a value of every element type.
        unsafe { elements.write_bytes(0, len) };
        Ok(PinnedBuffer { device: self.clone(), elements, len })
    }
}

impl Stream {
    /// Starts copying the start of a buffer to the device.
    ///
    /// # Safety
    /// `to` is a dense, exclusively borrowed view that is no larger.
    pub(crate) unsafe fn upload_pinned<T: Element>(
        &self,
        buffer: PinnedBuffer<T>,
        to: Access<'_>,
    ) -> Result<Transfer<T>> {
        let (from, bytes) = (buffer.elements.as_ptr().cast(), to.dense_bytes());
        // SAFETY: the caller's promise, and the task copies from the buffer.
        let (flight, _) = unsafe {
            self.start_transfer(buffer, to, Task::Upload { to: to.address, from, bytes })?
        };
        Ok(Transfer { flight, taints: None })
    }

    /// Starts copying from the device to the start of a buffer.
    ///
    /// # Safety
    /// `from` is a dense view that is no larger.
    pub(crate) unsafe fn download_pinned<T: Element>(
        &self,
        from: Access<'_>,
        buffer: PinnedBuffer<T>,
    ) -> Result<Transfer<T>> {
        let (to, bytes) = (buffer.elements.as_ptr().cast(), from.dense_bytes());
        // SAFETY: the caller's promise, and the task copies to the buffer.
        let (flight, taint) = unsafe {
            self.start_transfer(buffer, from, Task::Download { to, from: from.address, bytes })?
        };
        Ok(Transfer { flight, taints: Some((taint, self.taints.clone())) })
    }

    /// # Safety
    /// `copy` is between the buffer and the view, which is borrowed exclusively if written.
    unsafe fn start_transfer<T: Element>(
        &self,
        buffer: PinnedBuffer<T>,
        view: Access<'_>,
        copy: Task<'_>,
    ) -> Result<(Flight<T>, Option<Taint>)> {
        // SAFETY: the caller's promise, and the flight keeps the buffer.
        let started = unsafe { self.submit(&[view], copy) };
        match Event::new(self, Timing::Off) {
            Ok(done) => {
                let flight = Flight { buffer: Some(buffer), done };
                Ok((flight, started?))
            }
            Err(error) => {
                // Nothing will tell when the device is done with it.
                mem::forget(buffer);
                Err(error)
            }
        }
    }
}

impl<T: Element> Transfer<T> {
    /// Whether [`wait`](Self::wait) would return at once.
    ///
    /// # Errors
    /// [`Driver`](Error::Driver) if the device failed.
    pub fn is_finished(&self) -> Result<bool> {
        self.flight.done.is_finished()
    }

    /// Waits for the copy, but not for later work on its stream, and gives the buffer back.
    ///
    /// # Errors
    /// For a download, [`Index`](Error::Index) as [`Stream::download`] gives it.
    /// [`Driver`](Error::Driver) if the device failed. The buffer is then freed.
    pub fn wait(mut self) -> Result<PinnedBuffer<T>> {
        self.flight.done.synchronize()?;
        if let Some((taint, pending)) = &self.taints {
            pending.report(self.flight.done.timeline(), taint.as_ref())?;
        }
        Ok(self.flight.buffer.take().expect("only this takes the buffer"))
    }
}

impl<T: Element> Drop for Flight<T> {
    fn drop(&mut self) {
        if self.buffer.is_some() && self.done.synchronize().is_err() {
            mem::forget(self.buffer.take());
        }
    }
}

impl<T: Element> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are initialised, and a transfer hides the buffer while it runs.
        unsafe { slice::from_raw_parts(self.elements.as_ptr(), self.len) }
    }
}

impl<T: Element> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and the buffer is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.elements.as_ptr(), self.len) }
    }
}

impl<T: Element> Drop for PinnedBuffer<T> {
    fn drop(&mut self) {
        if self.len > 0 {
            let address = self.elements.as_ptr().expose_provenance() as u64;
            // SAFETY: `pinned` allocated this size, and a transfer lets go only when it is done.
            unsafe { self.device.backend().free_pinned(address, self.len * size_of::<T>()) };
        }
    }
}

impl<T: Element> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PinnedBuffer<{}>({})", T::TYPE, self.len)
    }
}

impl<T: Element> fmt::Debug for Transfer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Transfer<{}>", T::TYPE)
    }
}
