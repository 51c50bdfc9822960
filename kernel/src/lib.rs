//! What a GPU kernel is written with. One source is compiled to PTX for the GPU, by `selvedge-build`,
//! and natively for `selvedge`'s emulator, which checks its bounds, races and barriers.
//!
//! | For | See |
//! |---|---|
//! | A safe function of each element | [`map!`] |
//! | Safe functions before and after a filter | [`fused!`] |
//! | A whole kernel, or a group of them | [`kernels!`], [`variants!`] |
//! | Memory | [`Global`], [`Shared`], [`shared_layout!`], [`shared`], [`atomic`] |
//! | Threads, warps and tensor cores | [`thread`], [`warp`], [`mma`] |
//! | Prefix sums, and the ranks of a radix sort | [`block`] |
//! | Numbers | [`math`], [`Number`], [`ElementType`] |
//! | Keeping arrays in registers | [`unroll!`], [`hint`] |
//!
//! Items that this reference does not show are for `selvedge` itself, and may change in any release.
#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(allow_internal_unstable, asm_experimental_arch, link_llvm_intrinsics),
    allow(internal_features)
)]
#![cfg_attr(all(target_arch = "nvptx64", intrinsic_abi = "unadjusted"), feature(abi_unadjusted))]
// Kernel code is unsafe from its first line to its last, on one condition that its `# Safety` section
// states. A block around each access would repeat that condition and hide the arithmetic.
#![allow(unsafe_op_in_unsafe_fn)]

// The instructions have two halves, with the same modules and signatures. The emulated half carries
// the documentation, since it spells out what each instruction does.
#[cfg(not(target_arch = "nvptx64"))]
mod emulated;
#[cfg(target_arch = "nvptx64")]
mod ptx;
#[cfg(not(target_arch = "nvptx64"))]
use emulated as arch;
#[cfg(target_arch = "nvptx64")]
use ptx as arch;

mod access;
pub mod block;
mod declare;
mod element;
#[cfg(not(target_arch = "nvptx64"))]
mod element_name;
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod fault;
#[cfg(not(target_arch = "nvptx64"))]
mod footprint;
#[doc(hidden)]
pub mod fused;
#[cfg(not(target_arch = "nvptx64"))]
mod fused_handle;
mod fused_macro;
#[cfg(not(target_arch = "nvptx64"))]
mod handle;
#[doc(hidden)]
pub mod interface;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod map;
#[cfg(not(target_arch = "nvptx64"))]
mod map_handle;
mod map_macro;
pub mod math;
pub mod mma;
#[doc(hidden)]
pub mod offsets;
mod pointer;
mod unroll;

pub use arch::{
    atomic,
    float16::{bf16, f16},
    hint, shared, thread, warp,
};
#[doc(hidden)]
pub use arch::{card, param};
#[doc(hidden)]
pub use element::Class;
pub use element::{ElementType, Number};
#[cfg(not(target_arch = "nvptx64"))]
pub use element_name::ParseElementTypeError;
#[cfg(not(target_arch = "nvptx64"))]
pub use fused_handle::Fused;
#[cfg(not(target_arch = "nvptx64"))]
pub use handle::{Geometry, Kernel, NoVariant, Variants};
#[cfg(not(target_arch = "nvptx64"))]
pub use map_handle::Map;
pub use pointer::{Global, Plain, Shared};
#[doc(hidden)]
pub use unroll::{unrolled, unrolled_up_to};
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
pub use {
    footprint::Footprint,
    handle::{Compiled, Entry},
};

/// The threads in a warp.
pub const WARP: u32 = 32;
