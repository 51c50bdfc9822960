//! `selvedge._native`: the run-time-typed API, on arrays that come and go by DLPack. The package in
//! `selvedge/` gives it keyword arguments and docstrings, and knows the frameworks.
//!
//! No lock here is kept across a call to Python or to selvedge. selvedge is given work only while the
//! GIL is released, since a framework's allocator takes that.
#![cfg(feature = "wheel")]

mod arguments;
mod array;
mod call;
mod callback;
mod devices;
mod element;
mod error;
mod export;
mod framework;
mod import;
mod ops;
mod queue;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::{
        call::as_operator,
        devices::{device_name, forget_devices, gpus, set_default_device, synchronize},
        export::Array,
        framework::Methods,
        ops::{
            border::{Pad, fill_border},
            depthwise::Depthwise,
            filter::Stencil,
            gemm::matmul,
            group::Grouping,
            scatter::{gather, scatter},
        },
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
