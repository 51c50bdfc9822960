//! What the kernels are given.

use selvedge_kernel::{
    ElementType,
    block::pack::{CELL_ROWS, CURSOR_ROWS, Phases},
    block::tile::Linear,
};

/// The taps that fit in the parameters. A sum of no more than these keeps a flat `u16` image flat.
pub const MAX_TAPS: usize = 240;

/// The most rows of taps with no gather. With more, reading each pixel several times costs more.
pub const MAX_UNGATHERED_HEIGHT: u32 = (CURSOR_ROWS - CELL_ROWS + 1) as u32;

/// A launch is sound on the conditions of [`Phases`], for planes of `f32` in the buffers that the
/// [module](super) draws, if the types are those of its images, and its halo is one less than `size`.
/// The `ungathered` kernels need a matrix of at most [`MAX_UNGATHERED_HEIGHT`] rows, and images that
/// are staged whole if the border wraps.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The images, and how they are summed.
    pub phases: Phases,
    /// The types of the input and the output.
    pub types: [ElementType; 2],
    /// What each sum is first divided by, and its reciprocal. Zeros leave that out.
    pub divisor: [f32; 2],
    /// The gain and the delta.
    pub linear: Linear,
    /// The height and width of the taps.
    pub size: [u32; 2],
    /// Whether they are factors.
    pub is_separable: bool,
    /// One column of the matrix after another, or the column factor and then the row.
    pub taps: [f32; MAX_TAPS],
}
