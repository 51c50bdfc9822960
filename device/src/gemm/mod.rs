//! Batches of products of tiny matrices.
//!
//! A block copies its share of the batch to shared memory as it lies, computes there with a small
//! tile of sums for each thread, and writes the results back in whole chunks.

pub mod kernels;
mod number;
mod panel;
mod product;

pub use number::Factor;
pub use panel::Panel;

use crate::walk::{Divisor, Walk};

/// The threads in a block.
pub const THREADS: u32 = 128;

/// The terms of a sum that are loaded together.
pub const DEPTH_STEP: usize = 4;

/// `out = alpha * a * b + beta * out`, for each product of a batch.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The left operands.
    pub a: Panel,
    /// The right operands.
    pub b: Panel,
    /// The results. Their lines are rows.
    pub out: Panel,
    /// The batch axes but one, which a block takes a slice of.
    pub outer: Walk<3>,
    /// The positions on those axes.
    pub outer_len: Divisor,
    /// The length of the sliced axis.
    pub batch: u32,
    /// The products in a whole slice.
    pub slice: u32,
    /// The tiles in a result.
    pub tiles: Divisor,
    /// The tiles across a result.
    pub tiles_across: Divisor,
    /// The rows of a result.
    pub rows: u32,
    /// The columns of a result.
    pub columns: u32,
    /// The terms of each sum.
    pub depth: u32,
    /// Whether `beta` is other than zero.
    pub reads_out: bool,
    /// The factor of the product.
    pub alpha: Factor,
    /// The factor of what `out` held.
    pub beta: Factor,
}
