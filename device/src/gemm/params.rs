//! What the host tells a kernel.

use super::{epilogue::Epilogue, panel::Panel};
use selvedge_kernel::{
    Global,
    offsets::{Divisor, OffsetCalculator},
    shared_layout,
};

shared_layout! {
    /// A block's slice of each operand. Its panel says where the matrices lie within each array.
    pub struct Storage(a_bytes: u32, b_bytes: u32, out_bytes: u32) {
        pub(super) a: [u8; a_bytes],
        pub(super) b: [u8; b_bytes],
        pub(super) out: [u8; out_bytes],
        /// The address of the slice's first bias. In registers it would make the sums spill.
        pub(super) bias: [u64; 1],
    }
}

/// A row or a column of the results' type, which is added to each of a product's. Threads read it from
/// global memory. Distances count bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Bias {
    /// The first element.
    pub first: Global<u8>,
    /// From one product's to the next.
    pub matrix_stride: i64,
    /// From one element to the next.
    pub step: i64,
    /// Its elements.
    pub len: u32,
    /// The same for the last product on the sliced axis, which may be cut short.
    pub last_len: u32,
    /// Whether it is a row.
    pub is_row: bool,
    /// Whether it is a column. If it is neither, there is no bias.
    pub is_column: bool,
}

/// `out = activation(alpha * a * b + beta * addend)`, for each product of a batch. The addend is the
/// bias, or what `out` held.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The left operands.
    pub a: Panel,
    /// The right operands.
    pub b: Panel,
    /// The results. Their lines are rows.
    pub out: Panel,
    /// Its `matrix_stride` is along the sliced axis, as theirs are.
    pub bias: Bias,
    /// What becomes of a sum.
    pub epilogue: Epilogue,
    /// The block's shared memory.
    pub storage: Storage,
    /// The batch axes, but for the one that is cut into slices, in `a`, `b`, `bias` and `out`.
    pub outer: OffsetCalculator<4>,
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
    /// The warps that take turns at a slice's products, for one tile on tensor cores.
    pub turns: u32,
    /// The rows of a result.
    pub rows: u32,
    /// The columns of a result.
    pub columns: u32,
    /// The terms of each sum.
    pub depth: u32,
    /// Whether the addend is what `out` held.
    pub reads_out: bool,
    /// Whether the sums are the results as they are, so that one branch skips the epilogue.
    pub is_plain: bool,
}
