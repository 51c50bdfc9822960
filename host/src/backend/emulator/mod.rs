//! The back end that runs the kernels' own source on the CPU.

mod backend;
mod gemm;
mod generation;
#[cfg(feature = "internals")]
mod hooks;
mod machine;
mod queue;
mod settings;
pub(crate) mod trace;

pub(crate) use backend::Emulated;
pub use generation::Generation;
pub use settings::Emulator;
