//! Batches of products of tiny matrices.
//!
//! A block copies its share of the batch to shared memory as it lies, computes there, and writes
//! the results back in whole chunks.

pub mod kernels;
mod number;
mod panel;
mod tensor_core;
mod tiles;

pub use number::Factor;
pub use panel::Panel;

use crate::{
    arch::{Plain, shared, thread},
    walk::{Divisor, Walk},
};
use panel::Slice;

/// The threads in a block.
pub const THREADS: u32 = 128;

/// The terms of a sum that are loaded together.
pub const DEPTH_STEP: usize = 4;

/// The side of the pieces that tensor cores take a matrix in.
pub const FRAGMENT: usize = 8;

/// The products that a warp has in flight on tensor cores.
pub const PRODUCTS_PER_WARP: usize = 2;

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

/// Brings the block's slices of `a`, `b` and `out` in, has `compute` work on that many products,
/// and writes `out` back.
///
/// # Safety
/// Every matrix lies in its view, and each panel's part of shared memory holds a slice.
#[inline(always)]
unsafe fn with_slices<T: Plain>(params: &Params, compute: impl FnOnce(&[Slice<'_>; 3], u32)) {
    let (slice, outer) = params.outer_len.split(thread::block_x());
    let start = slice * params.slice;
    let products = params.slice.min(params.batch - start);
    let offsets = params.outer.offsets(outer);
    let a = Slice::new(&params.a, offsets[0], start, products);
    let b = Slice::new(&params.b, offsets[1], start, products);
    let out = Slice::new(&params.out, offsets[2], start, products);

    a.read();
    b.read();
    if params.reads_out {
        out.read_exactly::<T>();
    }
    shared::commit_copies();
    shared::wait_copies::<0>();
    thread::sync_threads();

    compute(&[a, b, out], products);
    thread::sync_threads();
    out.write::<T>();
}
