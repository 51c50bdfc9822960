//! The parameters of the kernels for factors.

use super::super::{
    epilogue::Epilogue,
    policy::{LINE_TAPS, MAX_SEPARABLE_TAPS},
};
use selvedge_kernel::{
    ElementType,
    block::tile::{Source, Target, Tiling},
    param,
};

pub(super) const SEPARABLE_TAPS: usize = 2 * MAX_SEPARABLE_TAPS as usize;

/// For a separable kernel.
pub type SeparableParams = Params<SEPARABLE_TAPS>;
/// For a row or a column kernel.
pub type LineParams = Params<LINE_TAPS>;

/// A launch is sound if:
///
/// - The source and the target are views of the launch that share no byte, and are not empty. Their
///   element types are a key of the kernel. `earlier` is the target, or a view that is only read.
/// - A block has `planes::threads`, or `THREADS` in the column kernel, and the shared memory that its
///   kernel's module lays out. `pitch` is that module's, for the taps of a panel.
/// - The grid is `tiling`'s. A tile has an element across for each thread, and `TILE_ROWS` rows, or
///   `strip_rows` in a separable kernel. In the column kernel it is 32 across and `THREADS` down.
/// - `taps` holds those of `size`. A panel that is not the last is a multiple of `RUN_TAPS`.
/// - For a separable kernel, `strip_rows + size[0] - 1` is a multiple of `TILE_ROWS`, so that strips
///   do not overlap.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params<const TAPS: usize> {
    /// The input.
    pub source: Source,
    /// The type of its elements.
    pub input: ElementType,
    /// Where the sums go.
    pub epilogue: Epilogue,
    /// The `f32` sums of the taps before these, in a line too long for one launch. Else it has no rows.
    pub earlier: Target,
    /// The tiles or the strips.
    pub tiling: Tiling,
    /// The elements in a row of the output.
    pub row_elements: i64,
    /// The height and width of the taps.
    pub size: [u32; 2],
    /// How far above and left of an output pixel the first tap lies.
    pub reach: [i32; 2],
    /// The most taps of a line that one tile of input serves.
    pub panel_taps: u32,
    /// The floats from one line of that tile to the next.
    pub pitch: u32,
    /// The output rows of a strip, in the separable kernels.
    pub strip_rows: u32,
    /// What `planes::skew` gives, or 0.
    pub skew: u32,
    /// Whether it gives any.
    pub takes_vectors: bool,
    /// One line of taps, or the column's and then the row's.
    pub taps: [f32; TAPS],
}

impl<const TAPS: usize> Params<TAPS> {
    /// The channels of the input, whose elements are `E`s.
    #[inline(always)]
    pub(super) fn channels<E>(&self) -> u32 {
        self.source.pixel_bytes / size_of::<E>() as u32
    }

    /// The tap `offset` after tap `first`, which may have wrapped below 0. It goes to a uniform register, if
    /// `first` is known to be the same in every lane.
    #[inline(always)]
    pub(super) unsafe fn tap(&self, first: u32, offset: usize) -> f32 {
        let start = core::mem::offset_of!(Self, taps) + offset * 4;
        param::load_f32(self, (start as u32).wrapping_add(first.wrapping_mul(4)))
    }
}
