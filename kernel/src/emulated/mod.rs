//! The emulator's half: each instruction spelled out in plain Rust, with its rules checked.

pub mod atomic;
pub mod card;
pub(crate) mod float16;
pub mod hint;
pub mod math;
pub(crate) mod memory;
pub mod mma;
pub mod param;
pub mod shared;
pub mod thread;
pub mod warp;
