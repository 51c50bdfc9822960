//! Another library's stream capture. For each function the context must be current.

use super::{
    driver::{call, handle, has_code},
    sys,
};
use crate::{
    Error, Result,
    backend::{RawCapture, RawStream},
};
use std::{ffi::c_void, ptr};

type Release = Box<dyn FnOnce() + Send>;

/// The stream is live.
pub(super) fn of(stream: RawStream) -> Result<Option<RawCapture>> {
    let (mut status, mut id, mut graph) = (0, 0, ptr::null_mut());
    // SAFETY: the stream is live, and each out pointer is valid or may be null.
    let outcome = unsafe {
        let (nodes, count) = (ptr::null_mut(), ptr::null_mut());
        call!(cuStreamGetCaptureInfo_v2(
            handle(stream),
            &mut status,
            &mut id,
            &mut graph,
            nodes,
            count
        ))
    };
    let refusal =
        |got| Err(Error::argument("adopt_stream", "stream", got, "one that can take work"));
    match (outcome, status) {
        (Ok(()), sys::CU_STREAM_CAPTURE_STATUS_NONE) => Ok(None),
        (Ok(()), sys::CU_STREAM_CAPTURE_STATUS_ACTIVE) => {
            Ok(Some(RawCapture { id, graph: graph.expose_provenance() }))
        }
        (Ok(()), _) => refusal("under a capture that has already failed"),
        (Err(error), _) if has_code(&error, sys::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) => {
            refusal("the legacy default stream, whose work would break a blocking stream's capture")
        }
        (Err(error), _) => Err(error),
    }
}

/// As [`Graphs::on_release`](crate::backend::Graphs::on_release).
pub(super) unsafe fn on_release(capture: RawCapture, release: Release) -> Result<()> {
    unsafe extern "C" fn destroy(release: *mut c_void) {
        // SAFETY: it is the box below, and is destroyed once.
        unsafe { Box::from_raw(release.cast::<Release>())() }
    }

    let (mut object, release) = (ptr::null_mut(), Box::into_raw(Box::new(release)).cast());
    let graph = ptr::with_exposed_provenance_mut(capture.graph);
    // SAFETY: the caller vouches for the graph. The one reference goes to it, or is given up.
    unsafe {
        let flags = sys::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC;
        call!(cuUserObjectCreate(&mut object, release, Some(destroy), 1, flags))
            .inspect_err(|_| destroy(release))?;
        call!(cuGraphRetainUserObject(graph, object, 1, sys::CU_GRAPH_USER_OBJECT_MOVE))
            .inspect_err(|_| {
                let _ = call!(cuUserObjectRelease(object, 1));
            })
    }
}
