//! Builds a graph node by node.
//!
//! Stream capture would be shorter, but any thread that synchronises the whole device breaks it, and
//! is itself refused. Only cuBLAS's calls need it, each for a moment.

use super::{
    backend::Cuda,
    capture,
    driver::{call, handle},
    sys,
};
use crate::{
    Result,
    backend::{Backend, GemmCall, Graphs, Launch, RawCapture, RawGraph, RawStream, Work},
};
use selvedge_kernel::Geometry;
use std::{
    ptr::{self, null, null_mut},
    thread,
    time::Duration,
};

/// With pauses that double from a millisecond, these last about a second.
const CAPTURE_RETRIES: u32 = 10;

/// A graph that is not yet executable.
struct Template(sys::CUgraph);

impl Drop for Template {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: it is ours, and neither an executable graph nor a parent needs it.
            let _ = unsafe { call!(cuGraphDestroy(self.0)) };
        }
    }
}

impl Graphs for Cuda {
    unsafe fn build(&self, steps: &[Work<Launch>]) -> Result<RawGraph> {
        let _bound = self.context.bind()?;
        let (mut template, mut last, mut graph) = (Template(null_mut()), None, null_mut());
        // SAFETY: the caller's promise, and the out pointers are valid.
        unsafe {
            call!(cuGraphCreate(&mut template.0, 0))?;
            for step in steps {
                last = Some(self.add(template.0, last.as_slice(), step)?);
            }
            self.checked(call!(cuGraphInstantiateWithFlags(&mut graph, template.0, 0)))?;
        }
        Ok(RawGraph(graph.expose_provenance()))
    }

    unsafe fn replay(&self, stream: RawStream, graph: RawGraph) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        self.checked(unsafe {
            call!(cuGraphLaunch(ptr::with_exposed_provenance_mut(graph.0), handle(stream)))
        })
    }

    unsafe fn destroy(&self, graph: RawGraph) {
        let _bound = self.context.bind();
        // SAFETY: the caller gives the graph up. The driver lets its launches finish.
        let _ = unsafe { call!(cuGraphExecDestroy(ptr::with_exposed_provenance_mut(graph.0))) };
    }

    fn capture_of(&self, stream: RawStream) -> Result<Option<RawCapture>> {
        let _current = self.context.make_current()?;
        capture::of(stream)
    }

    unsafe fn on_release(
        &self,
        capture: RawCapture,
        release: Box<dyn FnOnce() + Send>,
    ) -> Result<()> {
        let _bound = self.context.bind()?;
        // SAFETY: the caller's promise.
        unsafe { capture::on_release(capture, release) }
    }
}

/// Each of these has the conditions of `build`, and needs the context bound.
impl Cuda {
    unsafe fn add(
        &self,
        graph: sys::CUgraph,
        after: &[sys::CUgraphNode],
        step: &Work<Launch>,
    ) -> Result<sys::CUgraphNode> {
        let (mut node, context) = (null_mut(), self.context.raw);
        let (after, count) = (after.first().map_or(null(), ptr::from_ref), after.len());
        // SAFETY: the caller vouches for the step, and the driver copies each description.
        unsafe {
            match *step {
                Work::Copy { to, from, bytes } => {
                    call!(cuGraphAddMemcpyNode(
                        &mut node,
                        graph,
                        after,
                        count,
                        &dense_copy(to, from, bytes),
                        context
                    ))?;
                }
                Work::Set { to, byte, bytes } => {
                    let set = sys::CUDA_MEMSET_NODE_PARAMS {
                        dst: to,
                        pitch: 0,
                        value: byte.into(),
                        elementSize: 1,
                        width: bytes,
                        height: 1,
                    };
                    call!(cuGraphAddMemsetNode(&mut node, graph, after, count, &set, context))?;
                }
                Work::Gemm(ref product) => {
                    let child = self.capture_patiently(product)?;
                    call!(cuGraphAddChildGraphNode(&mut node, graph, after, count, child.0))?;
                }
                Work::Launch(ref launch) => {
                    let Geometry { grid: [x, y, z], threads, shared_bytes, .. } = launch.geometry;
                    let mut arguments = [launch.params.cast_mut().cast()];
                    let kernel = sys::CUDA_KERNEL_NODE_PARAMS {
                        func: self.function(launch.entry)?,
                        gridDimX: x,
                        gridDimY: y,
                        gridDimZ: z,
                        blockDimX: threads,
                        blockDimY: 1,
                        blockDimZ: 1,
                        sharedMemBytes: shared_bytes,
                        kernelParams: arguments.as_mut_ptr(),
                        extra: null_mut(),
                    };
                    call!(cuGraphAddKernelNode(&mut node, graph, after, count, &kernel))?;
                }
            }
        }
        Ok(node)
    }

    /// A broken capture shows as one of several errors, so any failure is tried again.
    unsafe fn capture_patiently(&self, product: &GemmCall) -> Result<Template> {
        let stream = self.create_stream()?;
        // SAFETY: the caller vouches for the product, and the stream is ours alone.
        unsafe {
            let mut outcome = self.capture(stream, product);
            for retry in 0..CAPTURE_RETRIES {
                if outcome.is_err() {
                    thread::sleep(Duration::from_millis(1 << retry));
                    outcome = self.capture(stream, product);
                }
            }
            self.destroy_stream(stream);
            outcome
        }
    }

    unsafe fn capture(&self, stream: RawStream, product: &GemmCall) -> Result<Template> {
        // Stricter modes forbid cuBLAS to load its kernels.
        let mode = sys::CU_STREAM_CAPTURE_MODE_RELAXED;
        let mut template = Template(null_mut());
        // SAFETY: the caller's promise, and the out pointer is valid.
        unsafe {
            call!(cuStreamBeginCapture_v2(handle(stream), mode))?;
            let given = self.gemm(stream, product);
            call!(cuStreamEndCapture(handle(stream), &mut template.0)).and(given)?;
        }
        Ok(template)
    }
}

fn dense_copy(to: u64, from: u64, bytes: usize) -> sys::CUDA_MEMCPY3D {
    sys::CUDA_MEMCPY3D {
        srcMemoryType: sys::CU_MEMORYTYPE_DEVICE,
        srcDevice: from,
        dstMemoryType: sys::CU_MEMORYTYPE_DEVICE,
        dstDevice: to,
        WidthInBytes: bytes,
        Height: 1,
        Depth: 1,
        ..Default::default()
    }
}
