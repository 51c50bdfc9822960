//! Casts between element types, and `beta * out + alpha * x`.
//!
//! The types are run-time values. Every branch on one is the same for all threads, and is taken
//! once for all of a thread's elements.
//!
//! `tiles` has the kernels that also change the layout. The others use no shared memory, and each of
//! their threads takes a few *groups*, striped over its block. A group is one element or, in the kernels
//! whose names end in `_quads`, four aligned neighbours.
//!
//! ```text
//! group    0 1 .. 255 | 256 .. 511 | 512 .. 767 | 768 .. 1023 | the next block's
//! thread   0 1 .. 255 |   0 .. 255 |   0 .. 255 |   0 ..  255 |
//!
//!          1 load            2 decode                3 encode          4 store
//! from --> bits, by size --> i32, f32, i64 or f64 --> bits, rounded --> by size --> to
//! ```

mod access;
mod axpby;
mod cast;
pub mod kernels;
mod params;
pub mod policy;
mod tiles;
mod values;

pub use cast::Via;
pub use params::{Operand, Params, QUAD};
pub use tiles::TiledParams;
