//! What the kernel is given, and the sums that its phases share.

use super::super::scale::Scale;
use selvedge_kernel::{
    block::pack::{CELL_ROWS, Phases, QUAD},
    mma::FragmentC,
};

/// The words of taps that fit in the parameters. A rule of thumb, since every launch copies them. The
/// limit is 256, since the sum of a row factor must fit in an `i32`.
pub const MAX_WORDS: usize = 240;

/// Where they start, in bytes.
pub(super) const WORDS: u32 = core::mem::offset_of!(Params, words) as u32;

/// The quads of a cell's left column, and those of its right.
pub(super) type Sums = [FragmentC<i32>; 2 * CELL_ROWS / QUAD];

/// A launch is sound on the conditions of [`Phases`], for planes of bytes in the buffers that the
/// [module](super) draws, if the input is `u8`, the output is as `is_signed` says, and the halo is
/// that of the taps.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The images, and how they are summed.
    pub phases: Phases,
    /// The scale.
    pub divisor: Scale,
    /// Whether the output is `i16`, and not `u8`.
    pub is_signed: bool,
    /// Whether the taps are factors.
    pub is_separable: bool,
    /// Whether their sums may reach [`Scale::LIMIT_32`]. Those of a matrix must not.
    pub is_wide: bool,
    /// The digits of a matrix, the taps' rows in quads, and their columns.
    pub size: [u32; 3],
    /// A matrix in that order, from the highest digit. Or a word for each tap of the row factor, and then
    /// of the column. Rows past the last are zero.
    pub words: [u32; MAX_WORDS],
}
