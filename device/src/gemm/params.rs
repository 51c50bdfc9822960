//! What the host tells a kernel.

use super::{float::Factor, panel::Panel};
use selvedge_kernel::{
    offsets::{Divisor, OffsetCalculator},
    shared_layout,
};

shared_layout! {
    /// A block's slice of each operand. Its panel says where the matrices lie within each array.
    pub struct Storage(a_bytes: u32, b_bytes: u32, out_bytes: u32) {
        pub(super) a: [u8; a_bytes],
        pub(super) b: [u8; b_bytes],
        pub(super) out: [u8; out_bytes],
    }
}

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
    /// The block's shared memory.
    pub storage: Storage,
    /// The batch axes, but for the one that is cut into slices.
    pub outer: OffsetCalculator<3>,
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
