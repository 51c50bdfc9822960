//! The parameters of the second pass.

use super::output::Output;
use selvedge_kernel::block::tile::{Source, Tiling};

/// A launch is sound if:
///
/// - The source, the sums and the target are views of the launch, of which the last shares no byte with
///   the others. The first pass has written the sums, for integers with a spacing of `strip_rows`.
/// - A row has fewer than `u32::MAX` elements. `reach` is less than `size`.
/// - A block has whole warps and its kernel's `Storage`. `block_channels` is 1 or `channels`. For each of those
///   it has threads whose runs hold `segment_pixels + size[1] - 1` pixels.
/// - The grid is `tiling`'s, with a block across for each `block_channels` of each segment, and one down
///   for each `strip_rows`, which are at most 32.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The input.
    pub source: Source,
    /// The sums of its columns. Their constant is that of a constant column.
    pub sums: Source,
    /// Where the totals go.
    pub output: Output,
    /// The segments and strips.
    pub tiling: Tiling,
    /// The height and width of the box.
    pub size: [u32; 2],
    /// The rows above and the pixels left of an output pixel that it covers.
    pub reach: [u32; 2],
    /// The channels of the image.
    pub channels: u32,
    /// The channels that one block takes.
    pub block_channels: u32,
    /// The output pixels across a block.
    pub segment_pixels: u32,
    /// The output rows of a block.
    pub strip_rows: u32,
    /// A power of two that multiplies each float.
    pub weight: f32,
}
