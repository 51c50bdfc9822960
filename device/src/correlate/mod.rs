//! Filters in their general form: with a stride, taps on the device, any number of channels, any pair
//! of types, and either layout on each side.
//!
//! # Safety
//! Every function here is unsafe on the conditions that its kernel's parameters state.

pub mod kernels;
mod operand;
pub mod plain;
pub mod policy;
pub mod tile;
mod window;

pub use operand::Operand;
pub use window::Window;
