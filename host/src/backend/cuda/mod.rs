//! The CUDA back end: the driver, and cuBLAS.

mod allocator;
mod backend;
mod cache;
mod capture;
mod context;
mod cublas;
mod cublas_call;
mod cublas_lt;
mod declare;
mod driver;
mod event;
mod graph;
mod module;
mod out_of_memory;
mod pool;
mod sys;
mod virtual_memory;

pub(crate) use backend::Cuda;
pub(crate) use context::{list_gpus, start_driver};
#[cfg(feature = "internals")]
pub use module::compile_ptx;
