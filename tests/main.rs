//! The integration tests. With the `cuda` feature they run on GPU 0, without it on the emulator.

mod border;
mod cards;
mod convolve;
mod correlate;
mod erased;
mod filter;
mod fused;
mod gemm;
mod grouping;
mod launch;
mod layers;
mod manual;
mod map;
#[cfg(feature = "ptx")]
mod ptx;
mod runtime;
mod scatter;
mod stress;
mod support;
mod tensor;
