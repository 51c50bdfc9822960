//! Which block takes which tile.

use super::arithmetic::divide;
use crate::thread;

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
    /// Its image, for `Images::image`.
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
