//! What the image kernels share: addressing, borders, and tiles on their way in and out.
//!
//! Rows are dense, so a row is a run of bytes whatever its type and channels. Horizontal positions
//! count bytes.

mod border;
mod load;
mod store;

pub use border::BorderMode;
pub use load::{load_tile, split};
pub use store::store_tile;

use crate::arch::{Global, Shared, math, thread};
use core::hint::select_unpredictable;

/// Where a batch of images lies. Strides count bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Images {
    /// The first pixel of the first image.
    pub data: Global<u8>,
    /// From one row to the next.
    pub row_stride: i64,
    /// Along the outer and the inner batch axis.
    pub batch_strides: [i64; 2],
}

impl Images {
    /// The first pixel of the image at these positions of the two batch axes.
    #[inline(always)]
    pub fn image(&self, [outer, inner]: [u64; 2]) -> Global<u8> {
        self.data
            .offset(outer as i64 * self.batch_strides[0] + inner as i64 * self.batch_strides[1])
    }
}

/// The images that a filter reads, and what lies beyond their edges.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// Where they lie.
    pub images: Images,
    /// Rows in an image.
    pub height: i64,
    /// Pixels in a row.
    pub width: i64,
    /// Bytes in a pixel, at most 16.
    pub pixel_bytes: u32,
    /// How positions outside are filled.
    pub border: BorderMode,
    /// The bytes of a constant border's pixel.
    pub constant: [u64; 2],
}

/// The images that a filter writes, and the part of each that it may write.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Where they lie.
    pub images: Images,
    /// The first row to write, and the one past the last.
    pub rows: [i64; 2],
    /// The first byte of a row to write, and the one past the last.
    pub bytes: [i64; 2],
}

/// A rectangle of an image, held in shared memory.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// Its first byte, aligned to 16.
    pub shared: Shared<u8>,
    /// Bytes from one of its rows to the next, a multiple of 16.
    pub pitch: u32,
    /// How many rows it has.
    pub rows: u32,
    /// The image row of its first row. It may lie outside the image.
    pub top: i64,
    /// The place in an image row of its first byte. It may lie outside the image.
    pub left: i64,
}

/// Deals a batch's tiles out to blocks, neighbours in a row first.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// Tiles across an image.
    pub across: u64,
    /// Tiles down an image.
    pub down: u64,
    /// The lengths of the outer and the inner batch axis.
    pub batch: [u64; 2],
}

/// One block's tile.
#[derive(Clone, Copy, Debug)]
pub struct TileIndex {
    /// Tiles to its left.
    pub across: u64,
    /// Tiles above it.
    pub down: u64,
    /// Its image, for [`Images::image`].
    pub image: [u64; 2],
}

impl Tiling {
    /// Whether a tile's place can be its block's index, which spares the kernel three divisions.
    #[inline(always)]
    fn fits_grid(&self) -> bool {
        self.across >> 31 | (self.down | self.batch[1]) >> 16 | self.batch[0] >> 1 == 0
    }

    /// A grid with a block for each tile, and perhaps a few to spare.
    pub fn grid(&self) -> [u32; 3] {
        if self.fits_grid() {
            return [self.across, self.down, self.batch[0] * self.batch[1]].map(|len| len as u32);
        }
        let tiles = self.across * self.down * self.batch[0] * self.batch[1];
        let layers = tiles.div_ceil(1 << 30).max(1);
        [tiles.div_ceil(layers) as u32, layers.min(u32::MAX.into()) as u32, 1]
    }

    /// This block's tile, or `None` for a spare block.
    #[inline(always)]
    pub fn locate(&self) -> Option<TileIndex> {
        let (x, y) = (u64::from(thread::block_x()), u64::from(thread::block_y()));
        if self.fits_grid() {
            return Some(TileIndex { across: x, down: y, image: [0, thread::block_z().into()] });
        }
        let (rest, across) = divide(y * u64::from(thread::grid_x()) + x, self.across);
        let (rest, down) = divide(rest, self.down);
        let (outer, inner) = divide(rest, self.batch[1]);
        (outer < self.batch[0]).then_some(TileIndex { across, down, image: [outer, inner] })
    }
}

/// Quotient and remainder. The usual case needs no division, and `max` rules out a panic.
#[inline(always)]
fn divide(number: u64, by: u64) -> (u64, u64) {
    if number < by { (0, number) } else { (number / by.max(1), number % by.max(1)) }
}

/// The 16 bytes that start `skip` bytes into `low` and run on into `high`. `skip` is below 16.
#[inline(always)]
pub fn realign(low: [u32; 4], high: [u32; 4], skip: u32) -> [u32; 4] {
    let words = [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]];
    let mut runs = [[0; 2]; 3];
    crate::unroll!(6, |i| runs[i / 2][i % 2] =
        select_unpredictable(skip & 8 != 0, words[i + 2], words[i]));
    realign_runs(runs, skip)
}

/// The 16 bytes at `address`, given the aligned runs of 8 that hold its first, its ninth and its
/// last byte.
#[inline(always)]
fn realign_runs(runs: [[u32; 2]; 3], address: u32) -> [u32; 4] {
    let mut words = [runs[0][0], runs[0][1], runs[1][0], runs[1][1], runs[2][0], runs[2][1]];
    // Selects, since an index known only at run time would send the words to local memory.
    crate::unroll!(5, |i| words[i] =
        select_unpredictable(address & 4 != 0, words[i + 1], words[i]));
    let mut shifted = [0; 4];
    crate::unroll!(4, |i| shifted[i] = math::funnel_right(words[i], words[i + 1], address << 3));
    shifted
}
