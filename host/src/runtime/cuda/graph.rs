//! Stream capture. The context must be bound.

use super::driver::call;
use crate::Result;
use cust::sys;
use std::ptr;

/// A stream in capture. Dropping it ends the capture, also when the captured code panics.
struct Capturing(sys::CUstream);

impl Capturing {
    fn end(&self) -> Result<Template> {
        let mut template = Template(ptr::null_mut());
        // SAFETY: the stream is live, and the out pointer is valid.
        unsafe { call!(cuStreamEndCapture(self.0, &mut template.0))? };
        Ok(template)
    }
}

impl Drop for Capturing {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

struct Template(sys::CUgraph);

impl Drop for Template {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: it is ours, and an executable graph does not need its template.
            let _ = unsafe { call!(cuGraphDestroy(self.0)) };
        }
    }
}

pub(super) fn capture(
    stream: sys::CUstream,
    work: &mut dyn FnMut() -> Result<()>,
) -> Result<sys::CUgraphExec> {
    // Stricter modes forbid loading kernels and allocating, even on other streams.
    let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the stream is live.
    unsafe { call!(cuStreamBeginCapture_v2(stream, mode))? };
    let capturing = Capturing(stream);
    work()?;
    let template = std::mem::ManuallyDrop::new(capturing).end()?;
    let mut graph = ptr::null_mut();
    // SAFETY: the template is live, and the out pointer is valid.
    unsafe { call!(cuGraphInstantiateWithFlags(&mut graph, template.0, 0))? };
    Ok(graph)
}
