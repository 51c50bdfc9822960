//! The kernels' parameters.

use selvedge_kernel::{
    Global,
    block::tile::{BorderMode, Images, Tiling, realign},
};

/// The parameters of every kernel here. Horizontal positions count bytes from a frame's left edge.
/// A launch is sound if:
///
/// - `source` and `frames` are views of the launch, with elements of the kernel's size. They share no
///   byte, unless `in_place`, when each image is the inside of its frame.
/// - The parts' rows and columns lie in a frame, and `covered` in the image's columns. In place it
///   keeps 16 bytes from each side, so that no aligned load touches a margin that is being written.
/// - An empty image has a constant border.
/// - The grid is `tiling`'s, and a block has `THREADS` threads.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The images.
    pub source: Images,
    /// Their frames.
    pub frames: Images,
    /// The height and width of an image, in pixels.
    pub size: [i64; 2],
    /// The rows above an image, and the pixels to its left.
    pub corner: [i64; 2],
    /// The bytes in a pixel. Under a constant border it has at most four channels.
    pub pixel_bytes: i64,
    /// What the margins hold.
    pub border: BorderMode,
    /// A constant border's pixel, repeated.
    pub pattern: [[u32; 4]; 3],
    /// Whether the images lie in their frames, and so are not to be written.
    pub in_place: bool,
    /// The bytes of each row that the middle covers, as far as they form aligned vectors.
    pub covered: [i64; 2],
    /// The middle's threads count from an address that has these bits clear.
    pub alignment_mask: u64,
    /// The vectors in, above and below the image.
    pub middle: Part,
    /// The elements left over.
    pub sides: Part,
    /// One column of tiles for each frame: those of the sides, then those of the middle.
    pub tiling: Tiling,
}

/// Some rows and columns of a frame, cut into tiles.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// Its rows.
    pub rows: Positions,
    /// Its columns, each as wide as one thread's store.
    pub columns: Positions,
    /// A tile is two to this power columns wide.
    pub column_bits: u32,
    /// Tiles across.
    pub across: u64,
    /// Tiles in all.
    pub tiles: u64,
}

/// Positions from 0, with one gap.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Positions {
    /// How many there are, without the gap.
    pub count: u64,
    /// Where the gap starts.
    pub gap_start: u64,
    /// Its length.
    pub gap: u64,
}

impl Positions {
    #[inline(always)]
    pub(super) fn position(&self, index: u64) -> i64 {
        (if index < self.gap_start { index } else { index + self.gap }) as i64
    }
}

impl Params {
    /// Whether the image spans a row (axis 0) or a column of pixels (axis 1) of its frame.
    #[inline(always)]
    pub(super) fn spans(&self, axis: usize, position: i64) -> bool {
        ((position - self.corner[axis]) as u64) < self.size[axis] as u64
    }

    /// The row of `image` that supplies a row of its frame, or `None` where the constant does.
    #[inline(always)]
    pub(super) fn source_row(&self, image: Global<u8>, row: i64) -> Option<Global<u8>> {
        let row = self.border.resolve(row - self.corner[0], self.size[0])?;
        Some(image.offset(row * self.source.row_stride))
    }

    /// Whether the aligned 16 bytes from `byte` belong to the middle.
    #[inline(always)]
    pub(super) fn covers(&self, byte: i64) -> bool {
        byte >= self.covered[0] && byte + 16 <= self.covered[1]
    }

    /// The 16 bytes of a constant border from byte `within` of a pixel.
    #[inline(always)]
    pub(super) fn constant(&self, within: u32) -> [u32; 4] {
        let [first, second, third] = self.pattern;
        let (low, high) = if within < 16 { (first, second) } else { (second, third) };
        realign(low, high, within % 16)
    }
}
