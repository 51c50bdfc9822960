//! Working inside another library: on its stream, under its captures, and with its allocator.

use super::queue::Stream;
use crate::{
    Result,
    backend::RawStream,
    runtime::{
        allocator::{ForeignAllocator, StreamAllocator},
        device::Device,
        recording::ForeignGraph,
    },
};
use std::{ffi::c_void, sync::Arc};

impl Device {
    /// Gives work to another library's `CUstream`, in order with that library's own. Null is the
    /// legacy default stream. The emulator ignores the handle.
    ///
    /// The stream is never destroyed. Tensors and events may need it after the returned value is
    /// dropped, so `owner` is kept until the last of them is gone. Pass the other library's handle,
    /// or `()` for a stream that outlives them all. What is dropped during a capture lasts until a
    /// later call on the device.
    ///
    /// The other library may capture the stream. Operations then become part of its graph, which
    /// keeps all their memory alive, and new tensors hold zeros until it is launched. Waits, events,
    /// transfers, replays and resizing fail with [`Argument`](crate::Error::Argument), and leave the
    /// capture whole. This value reports the bad indices of the graph's launches.
    ///
    /// # Safety
    /// - The stream is live until `owner` is dropped.
    /// - No capture of it begins or ends while another thread is in a call of selvedge, or is
    ///   dropping one of its values.
    /// - selvedge does not see a captured graph's launches. You order them against other streams'
    ///   work on the graph's tensors, and against the borrows of those that it writes. A launch on
    ///   this stream is in order with the work that is given to this value.
    ///
    /// # Errors
    /// [`Argument`](crate::Error::Argument) if it is not of this device's primary context, or is
    /// `CU_STREAM_PER_THREAD`; [`Driver`](crate::Error::Driver) if the driver fails.
    pub unsafe fn adopt_stream(
        &self,
        stream: *mut c_void,
        owner: impl Send + Sync + 'static,
    ) -> Result<Stream> {
        // SAFETY: the caller's promise.
        let raw = unsafe { self.backend().adopt_stream(RawStream(stream.expose_provenance()))? };
        Ok(Stream::new(self.clone(), raw, Some(Box::new(owner))))
    }
}

impl Stream {
    /// Takes the memory of this stream's new tensors and scratch from `allocator`, which is kept
    /// until the last of them is freed.
    ///
    /// Tables of taps and the records of index checks, which are small, stay in the device's pool.
    /// So does what is made while another library captures the stream.
    #[must_use]
    pub fn with_allocator(mut self, allocator: impl ForeignAllocator) -> Self {
        let (allocator, timeline) = (Arc::new(allocator), self.timeline.clone());
        self.allocator = Some(StreamAllocator { allocator, timeline });
        self
    }

    /// The graph that another library is capturing from this stream. Work asks this before it takes
    /// any lock, so it also refuses a forked process.
    #[inline]
    pub(super) fn foreign_graph(&self) -> Result<Option<Arc<ForeignGraph>>> {
        let device = self.device();
        device.check_process()?;
        let Some((graphs, capture)) = self.timeline.capture()? else { return Ok(None) };
        // SAFETY: whoever adopted the stream promised that the capture does not end during our call.
        unsafe { ForeignGraph::of(device, graphs, capture) }.map(Some)
    }
}
