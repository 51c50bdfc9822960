//! Padding and filling borders. `docs/kernels/border.md` explains the design.
//!
//! Both write a frame: an image with a margin on each side. Filling is padding whose image is
//! already in place.

pub mod kernels;
mod middle;
mod sides;

use crate::{
    arch::{Global, Plain, hint, thread},
    image::{BorderMode, Images, Tiling},
};

/// The threads in a block.
pub const THREADS: u32 = 256;
/// The rows that a thread of the middle writes.
pub const MIDDLE_ROWS: usize = 4;
/// The rows that a thread of the sides writes.
pub const SIDE_ROWS: usize = 8;

/// The parameters of every kernel here. Horizontal positions count bytes from a frame's left edge.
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
    /// The bytes in a pixel.
    pub pixel_bytes: u32,
    /// What the margins hold.
    pub border: BorderMode,
    /// A constant border's pixel, repeated.
    pub pattern: [[u32; 4]; 3],
    /// Whether the images lie in their frames, and so are not to be written.
    pub in_place: bool,
    /// The bytes of each row that the middle covers, as far as they form aligned runs of 16.
    pub covered: [i64; 2],
    /// The middle's threads count from an address that has these bits clear.
    pub alignment_mask: u64,
    /// The runs of 16 bytes in, above and below the image.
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
    pub rows: Span,
    /// Its columns, each as wide as one thread's store.
    pub columns: Span,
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
pub struct Span {
    /// How many there are, without the gap.
    pub count: u64,
    /// Where the gap starts.
    pub gap_start: u64,
    /// Its length.
    pub gap: u64,
}

impl Span {
    #[inline(always)]
    fn position(&self, index: u64) -> i64 {
        (if index < self.gap_start { index } else { index + self.gap }) as i64
    }
}

/// One thread's work: a column of a part, in `ROWS` of its rows.
struct Share<const ROWS: usize> {
    column: i64,
    /// The index of its first row in the part.
    first: u64,
    step: u64,
}

impl<const ROWS: usize> Share<ROWS> {
    #[inline(always)]
    fn of(part: &Part, tile: u64) -> Option<Self> {
        let (down, across) = (tile / part.across.max(1), tile % part.across.max(1));
        let column = (across << part.column_bits)
            + u64::from(thread::index() & ((1 << part.column_bits) - 1));
        let step = u64::from(THREADS >> part.column_bits);
        let first = down * step * ROWS as u64 + u64::from(thread::index() >> part.column_bits);
        (column < part.columns.count).then_some(Self {
            column: part.columns.position(column),
            first,
            step,
        })
    }

    /// Its `i`th row of the frame and the same row of the image, if the image has it. The part must
    /// have no gap in its rows.
    #[inline(always)]
    fn level_row(&self, params: &Params, i: usize) -> Option<(i64, i64)> {
        let row = (self.first + i as u64 * self.step) as i64;
        params.spans(0, row).then_some((row, row - params.corner[0]))
    }

    /// Calls `write` for each of its rows above and below the image, in a loop that stays rolled.
    #[inline(always)]
    fn for_margin_rows(&self, params: &Params, part: &Part, mut write: impl FnMut(i64)) {
        let last = self.first + (ROWS as u64 - 1) * self.step;
        if part.rows.gap == 0 && params.spans(0, self.first as i64) && params.spans(0, last as i64)
        {
            return;
        }
        let mut index = self.first;
        while index < part.rows.count.min(last + 1) {
            hint::keep_rolled();
            let row = part.rows.position(index);
            if !params.spans(0, row) {
                write(row);
            }
            index += self.step;
        }
    }
}

impl Params {
    /// Whether the image spans a row (axis 0) or a column of pixels (axis 1) of its frame.
    #[inline(always)]
    fn spans(&self, axis: usize, position: i64) -> bool {
        ((position - self.corner[axis]) as u64) < self.size[axis] as u64
    }

    /// The row of `image` that supplies a row of its frame, or `None` where the constant does.
    #[inline(always)]
    fn source_row(&self, image: Global<u8>, row: i64) -> Option<Global<u8>> {
        let row = self.border.resolve(row - self.corner[0], self.size[0])?;
        Some(image.offset(row * self.source.row_stride))
    }

    /// Whether the aligned 16 bytes from `byte` belong to the middle.
    #[inline(always)]
    fn covers(&self, byte: i64) -> bool {
        byte >= self.covered[0] && byte + 16 <= self.covered[1]
    }

    /// The 16 bytes of a constant border from byte `within` of a pixel.
    #[inline(always)]
    fn constant(&self, within: u32) -> [u32; 4] {
        let [first, second, third] = self.pattern;
        let (low, high) = if within < 16 { (first, second) } else { (second, third) };
        crate::image::realign(low, high, within % 16)
    }
}

/// # Safety
/// The parameters describe views of the launch, whose elements are `E`, and only a constant border
/// surrounds an empty image. The block has [`THREADS`] threads.
#[inline(always)]
unsafe fn run<E: Plain>(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let (image, frame) = (params.source.image(index.image), params.frames.image(index.image));
    match index.down.checked_sub(params.sides.tiles) {
        Some(tile) => middle::write(params, image, frame, tile),
        None => sides::write::<E>(params, image, frame, index.down),
    }
}
