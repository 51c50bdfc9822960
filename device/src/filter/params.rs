//! The kernels' parameters.

use super::{
    epilogue::Epilogue,
    policy::{PARAM_TAPS, THREADS},
};
use selvedge_kernel::{
    ElementType, Global, WARP,
    block::tile::{Source, Tiling},
    thread, warp,
};

/// The parameters of every kernel here. A launch is sound if:
///
/// - The source and the target are views of the launch that share no byte, and are not empty. Their
///   element types are a key of the kernel, as are its channels or height where it has those.
/// - The grid is `tiling`'s, whose tiles have `THREADS` elements across, and `TILE_ROWS` rows for a
///   direct kernel or `strip_rows` for a separable one.
/// - A block has `THREADS` threads, and the shared memory that its kernel's module lays out for
///   `size`, `panel_columns` and `pitch`. `reach` is less than `size`.
/// - `panel_columns` is from 1 to `size[1]`. A direct kernel's halo, of `panel_columns - 1` pixels,
///   fits in its fixed pitch. A separable kernel's `pitch` is a multiple of 16 that holds `THREADS`
///   elements, the halo and 16 bytes more, and a panel that is not the last is a multiple of four.
/// - `taps` is a view of the launch, aligned to 16, with taps of `size` in the order that the module
///   describes. An unrolled kernel has them in `param_taps` instead, and they are one panel.
/// - For a separable kernel, `strip_rows + size[0] - 1` is a multiple of `TILE_ROWS`, so that strips
///   do not overlap.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The input.
    pub source: Source,
    /// The type of its elements.
    pub input: ElementType,
    /// Where the sums go.
    pub epilogue: Epilogue,
    /// The tiles of the direct kernels, or the strips of the separable ones.
    pub tiling: Tiling,
    /// The elements in a row of the output, which may be wider than the input.
    pub row_elements: i64,
    /// The table of taps.
    pub taps: Global<f32>,
    /// The height and width of the taps.
    pub size: [u32; 2],
    /// The rows above and the pixels left of an output pixel that its window covers.
    pub reach: [u32; 2],
    /// The most columns in a *panel*: a rectangle of the taps that one tile of input serves.
    pub panel_columns: u32,
    /// The bytes from one row of that tile to the next, in the separable kernels.
    pub pitch: u32,
    /// The output rows of a strip, in the separable kernels.
    pub strip_rows: u32,
    /// The table again, for the unrolled kernels.
    pub param_taps: [f32; PARAM_TAPS],
}

impl Params {
    /// How many of a tile's elements across, from element `left`, lie in the output.
    #[inline(always)]
    pub(super) fn tile_width(&self, left: i64) -> u32 {
        (self.row_elements - left).min(THREADS.into()) as u32
    }

    /// The columns of the panel that starts at column `first` of the taps.
    #[inline(always)]
    pub(super) fn columns_from(&self, first: u32) -> u32 {
        (self.size[1] - first).min(self.panel_columns)
    }
}

/// This warp's place in its block. The shuffle shows the assembler that the lanes agree, so that
/// what depends on it stays on the uniform data path.
#[inline(always)]
pub(super) unsafe fn warp_index() -> u32 {
    warp::shuffle(thread::index() / WARP, 0)
}
