//! Adopted streams under another library's capture. `cudarc` is that library.
//!
//! Each test has a process to itself, where no kernel is loaded and nothing else synchronises the
//! device. Each captures in the global mode, which is the strictest.

mod faults;
mod memory;
mod ordering;

use crate::support;
use cudarc::driver::{
    CudaContext, CudaGraph, CudaStream,
    sys::{CUgraphInstantiate_flags, CUstreamCaptureMode},
};
use selvedge::{Device, Result, Stream};
use std::{sync::Arc, thread, time::Duration};

/// One of their streams, and ours for it.
struct Adopted {
    theirs: Arc<CudaStream>,
    stream: Stream,
}

impl Adopted {
    fn new(device: &Device) -> Self {
        let theirs = CudaContext::new(0).unwrap().new_stream().unwrap();
        Self { stream: adopt(device, &theirs), theirs }
    }

    /// Fails if `work` breaks the capture.
    #[track_caller]
    fn capture<R>(&self, work: impl FnOnce(&Stream) -> Result<R>) -> (CudaGraph, R) {
        capture(&self.theirs, || work(&self.stream))
    }
}

fn adopt(device: &Device, theirs: &Arc<CudaStream>) -> Stream {
    // SAFETY: the owner keeps the stream alive, and each test orders its graphs' launches.
    unsafe { device.adopt_stream(theirs.cu_stream().cast(), theirs.clone()) }.unwrap()
}

#[track_caller]
fn capture<R>(theirs: &Arc<CudaStream>, work: impl FnOnce() -> Result<R>) -> (CudaGraph, R) {
    theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    let result = work().unwrap();
    (theirs.end_capture(CUgraphInstantiate_flags(0)).unwrap().unwrap(), result)
}

/// Runs the test in a process of its own, with the device's memory pools and then without.
fn with_adopted(test: impl FnOnce(&Device, Adopted) -> Result<()>) {
    if support::is_own_process(&[]) || support::is_own_process(&[("SELVEDGE_NO_POOLS", "1")]) {
        let device = support::device();
        test(&device, Adopted::new(&device)).unwrap();
    }
}

/// The driver lets go of what a graph kept on a thread of its own, a little after the graph's end.
#[track_caller]
fn assert_soon(mut condition: impl FnMut() -> bool) {
    let mut pause = || {
        thread::sleep(Duration::from_millis(10));
        condition()
    };
    assert!((0..1000).any(|_| pause()));
}
