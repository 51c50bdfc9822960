//! The kernels of `selvedge`: one source, compiled to PTX for the GPU and natively for the emulator.
//!
//! This crate is an implementation detail, and its interface changes without notice.
//!
//! A folder with a `kernels.rs` is a kernel family. The GPU build compiles one family at a time,
//! so that an edit rebuilds only its own; code that families share lives outside them.
#![cfg_attr(target_arch = "nvptx64", no_std)]
// A kernel is unsafe from its first line to its last, on one condition that its `# Safety` section
// states. A block around each access would repeat that condition and hide the arithmetic.
#![allow(unsafe_op_in_unsafe_fn)]

#[cfg(any(not(target_arch = "nvptx64"), family = "correlate", family = "filter"))]
pub mod carry;

#[cfg(any(not(target_arch = "nvptx64"), family = "band"))]
pub mod band;
#[cfg(any(not(target_arch = "nvptx64"), family = "border"))]
pub mod border;
#[cfg(any(not(target_arch = "nvptx64"), family = "convert"))]
pub mod convert;
#[cfg(any(not(target_arch = "nvptx64"), family = "convolve"))]
pub mod convolve;
#[cfg(any(not(target_arch = "nvptx64"), family = "copy"))]
pub mod copy;
#[cfg(any(not(target_arch = "nvptx64"), family = "correlate"))]
pub mod correlate;
#[cfg(any(not(target_arch = "nvptx64"), family = "filter"))]
pub mod filter;
#[cfg(any(not(target_arch = "nvptx64"), family = "gemm"))]
pub mod gemm;
#[cfg(any(not(target_arch = "nvptx64"), family = "gradient"))]
pub mod gradient;
#[cfg(any(not(target_arch = "nvptx64"), family = "scatter"))]
pub mod scatter;

/// Every kernel that has PTX. Only a program that names this links them all.
#[cfg(all(feature = "ptx", not(target_arch = "nvptx64")))]
pub static ALL: &[&selvedge_kernel::Entry] = include!(concat!(env!("OUT_DIR"), "/entries.rs"));

/// This build has no PTX.
#[cfg(not(any(feature = "ptx", target_arch = "nvptx64")))]
pub static ALL: &[&selvedge_kernel::Entry] = &[];
