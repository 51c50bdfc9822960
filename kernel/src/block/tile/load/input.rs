//! A tile, and the image that it is loaded from.

use super::super::image::{Source, Tile};
use crate::Global;
use core::ops::Range;

/// A tile to be loaded.
#[derive(Clone, Copy, Debug)]
pub struct InputTile<'a> {
    /// The images, and their border.
    pub source: &'a Source,
    /// The first pixel of one of them, which is not empty.
    pub image: Global<u8>,
    /// The part of that image, and where it goes.
    pub tile: Tile,
}

impl InputTile<'_> {
    /// The bytes from one row of the image to the next.
    #[inline(always)]
    pub(super) fn stride(&self) -> i64 {
        self.source.images.row_stride
    }

    /// The bytes in a row of the image.
    #[inline(always)]
    pub(super) fn row_bytes(&self) -> i64 {
        self.source.width * i64::from(self.source.pixel_bytes)
    }

    /// Where a byte of the tile lies in the image, if it is clear of the border.
    #[inline(always)]
    pub(super) fn address_of(&self, row: u32, byte: u32) -> Global<u8> {
        let Tile { top, left, .. } = self.tile;
        self.image.offset((top + i64::from(row)) * self.stride() + left + i64::from(byte))
    }

    /// The row of the image that supplies a row of the tile, or `None` where the constant does.
    #[inline(always)]
    pub(super) fn source_row(&self, row: u32) -> Option<i64> {
        self.source.border.resolve(self.tile.top + i64::from(row), self.source.height)
    }

    #[inline(always)]
    pub(super) fn rows_inside(&self) -> bool {
        (self.tile.top >= 0) & (self.tile.top + i64::from(self.tile.rows) <= self.source.height)
    }

    #[inline(always)]
    pub(super) fn columns_inside(&self) -> bool {
        (self.tile.left >= 0) & (self.tile.left + i64::from(self.tile.pitch) <= self.row_bytes())
    }

    /// The rows of the tile that are level with the image.
    #[inline(always)]
    pub(super) fn level_rows(&self) -> Range<u32> {
        let in_tile = |row: i64| (row - self.tile.top).max(0).min(self.tile.rows.into()) as u32;
        in_tile(0)..in_tile(self.source.height)
    }

    /// Whether every row of the tile starts at a multiple of 16 in global memory.
    #[inline(always)]
    pub(super) fn is_aligned(&self) -> bool {
        (self.image.offset(self.tile.left).address() as u32 | self.stride() as u32) & 15 == 0
    }
}
