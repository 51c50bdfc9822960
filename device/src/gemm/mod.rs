//! Batches of products of small matrices, and products with a vector.
//!
//! A block takes a *slice* of the batch: as many whole products as fit in its shared memory. The host
//! presents a long thin product as a batch of *chunks* of its long side.
//!
//! ```text
//!  global    a:  .. |A0|A1|A2|A3| ..    b:  .. |B0|B1|B2|B3| ..    out:  .. |C0|C1|C2|C3| ..
//!                         | 1. load                  | 1. load                    ^ 3. store
//!                         v                          v                            |
//!  shared           |A0|A1|A2|A3|       x      |B0|B1|B2|B3|  2. multiply ->  |C0|C1|C2|C3|
//! ```
//!
//! `block` has those three phases, and `panel` the first and the last. The second is `tiles`, with a
//! tile of sums for each thread, or `tensor_core`, with one for each warp. Both end in `results`.
//!
//! Two kernels use no slices: `dots`, for products with a long vector, and `pass`, for an `epilogue`
//! that follows cuBLAS.
//!
//! | Word | Meaning |
//! |---|---|
//! | depth | The terms of each sum: `k` |
//! | epilogue | What becomes of a sum: its factor, what is added to it, and an activation |
//! | line | A row or a column, whichever is dense in memory |
//! | panel | How one of `a`, `b` and `out` lies in global and in shared memory |
//! | stride, pitch | A distance in global memory, and one in shared memory |
//! | vector | An aligned 16 bytes, which is what a thread moves at once |
//! | run | Bytes that are moved as one range: a whole slice, a matrix or a line |

mod block;
mod dots;
mod epilogue;
mod float;
mod fragments;
pub mod kernels;
mod panel;
mod params;
mod pass;
pub mod policy;
mod results;
mod tensor_core;
mod tiles;

pub use dots::{DotsParams, DotsStorage};
pub use epilogue::Epilogue;
pub use float::Factor;
pub use panel::{PADDED_LINES, Panel, VECTOR_BYTES};
pub use params::{Bias, Params, Storage};
pub use pass::PassParams;
