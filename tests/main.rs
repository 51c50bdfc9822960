//! The integration tests. With `cuda` or `cuda-dynamic` they run on GPU 0, and otherwise on the emulator.

mod border;
mod cards;
mod convolve;
mod correlate;
mod erased;
mod filter;
mod fused;
mod gemm;
mod grouping;
mod host;
mod launch;
mod layers;
mod manual;
mod map;
#[cfg(all(feature = "nvtx", target_os = "linux"))]
mod profiler;
#[cfg(feature = "ptx")]
mod ptx;
mod runtime;
mod scatter;
mod stress;
mod support;
mod tensor;
