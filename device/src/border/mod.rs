//! Padding and filling borders.
//!
//! Both write a *frame*: an image with a margin on each side. Filling is padding whose image is
//! already in place. One launch has two kinds of block, and uses no shared memory:
//!
//! ```text
//!   margin          image's columns          margin
//! +--------+--+--------------------------+--+--------+
//! |        :  |                          |  :        |   top margin
//! +--------+--+--------------------------+--+--------+
//! |  sides :  |          middle          |  : sides  |   image's rows
//! +--------+--+--------------------------+--+--------+
//! |        :  |                          |  :        |   bottom margin
//! +--------+--+--------------------------+--+--------+
//!             ^ multiples of 16 bytes    ^
//! ```
//!
//! The *middle* goes in aligned vectors of 16 bytes, and the *sides* by the element. Every border
//! reads only the image, so no thread depends on another.
//!
//! Small images would leave those blocks mostly idle. `packed.rs` pads them, and `margins.rs` fills them.
//!
//! # Safety
//! Every function here is unsafe on the conditions that [`Params`] states.

pub mod kernels;
mod margins;
mod middle;
mod packed;
mod params;
pub mod policy;
mod sides;
mod thread_map;

pub use margins::Margins;
pub use params::{Params, Part, Positions};
