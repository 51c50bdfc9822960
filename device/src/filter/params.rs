//! The direct kernels' parameters.

use super::{
    epilogue::Epilogue,
    policy::{PARAM_TAPS, THREADS},
};
use selvedge_kernel::{
    Global, WARP,
    block::tile::{Source, Tiling},
    thread, warp,
};

/// A launch is sound if:
///
/// - The source and the target are views of the launch that share no byte, and are not empty. Their
///   element types are a key of the kernel, as is its height where it has one.
/// - The grid is `tiling`'s, whose tiles have `THREADS` elements across and `TILE_ROWS` rows.
/// - A block has `THREADS` threads, and `direct::shared_bytes`. `reach` is less than `size`.
/// - `panel_columns` is from 1 to `size[1]`, and a halo of one pixel fewer fits in the tile's fixed pitch.
/// - `taps` is a view of the launch, aligned to 16, with taps of `size` in the order that `direct.rs`
///   describes. An unrolled kernel has them in `param_taps` instead, and they are one panel.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The input.
    pub source: Source,
    /// Where the sums go.
    pub epilogue: Epilogue,
    /// The tiles.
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
