//! What the tile kernel is told.

use super::super::{frame::Frame, policy::TILE_GROUP as V};
use crate::{Global, Shared, block::tile::slide::spread, hint, offsets::Divisor, thread};

/// A launch is sound if the frame's conditions hold, the grid has a block for each tile of each image, the
/// tiles cover the region, and each set's taps lie within the halo. The arrays are aligned to 16, lie in the
/// storage's floats, and lie apart, but the last set's sums may take the place of the planes if it has factors.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The images.
    pub frame: Frame,
    /// The tiles down an image, and across it.
    pub tiles: [Divisor; 2],
    /// The row and the column of the first tile. The column is a multiple of 4.
    pub origin: [u32; 2],
    /// The rows of halo above a tile, and the columns to its left, which are a multiple of 4.
    pub reach: [u32; 2],
    /// A tile's groups of 8 rows, and of 8 columns.
    pub cells: [Divisor; 2],
    /// The tile of planes.
    pub input: Area,
    /// The tile of sums.
    pub output: Area,
    /// A [`Set`] for each, and then their taps. One more float follows those.
    pub table: Global<f32>,
    /// The floats of that table, which is copied to the start of the storage's.
    pub table_len: u32,
    /// Where the arrays start among those: the planes, the column sums, and the sums of the first set.
    pub arrays: [u32; 3],
    /// Where the sums of the last set do.
    pub last_sums: u32,
}

/// One plane of a tile, which is dense.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Area {
    /// Its rows.
    pub rows: u32,
    /// The groups in one.
    pub groups: Divisor,
    /// The threads that share a column of groups.
    pub parts: u32,
}

/// A set of taps, as the table has it.
#[derive(Clone, Copy, Debug)]
pub struct Set {
    /// Its height and width.
    pub size: [u32; 2],
    /// Where its first tap lies in the tile of planes, for the tile's first output.
    pub corner: [u32; 2],
    /// Where its taps start in the table: the column's and then the row's, or the columns of a matrix.
    pub first: u32,
    /// Whether it is a matrix.
    pub is_matrix: bool,
}

impl Set {
    /// Those that it takes in the table.
    pub const WORDS: usize = 8;

    /// As it lies there.
    pub fn to_words(self) -> [u32; Self::WORDS] {
        let Self { size: [height, width], corner: [top, left], first, is_matrix } = self;
        [height, width, top, left, first, is_matrix.into(), 0, 0]
    }

    #[inline(always)]
    pub(super) unsafe fn load(table: Shared<f32>, nth: u32) -> Self {
        let from = table.add(nth * Self::WORDS as u32).cast::<[u32; 4]>();
        let ([height, width, top, left], [first, is_matrix, ..]) =
            (from.load(), from.add(1).load());
        Self { size: [height, width], corner: [top, left], first, is_matrix: is_matrix != 0 }
    }
}

impl Area {
    /// The floats from one row to the next.
    #[inline(always)]
    pub fn pitch(&self) -> u32 {
        V as u32 * self.groups.get()
    }

    /// Those of a plane.
    #[inline(always)]
    pub fn floats(&self) -> u32 {
        self.rows * self.pitch()
    }

    /// The floats from one quad of rows to the next, once it is transposed.
    #[inline(always)]
    pub fn transposed_pitch(&self) -> u32 {
        4 * spread(self.pitch())
    }

    /// Visits this thread's columns of groups, each with the first of its rows there.
    #[inline(always)]
    pub(super) fn share_out(&self, mut visit: impl FnMut(u32, u32)) {
        share_out(
            self.groups.get() * self.parts,
            #[inline(always)]
            |nth| {
                let (row, group) = self.groups.split(nth);
                visit(V as u32 * group, row);
            },
        );
    }
}

/// Visits this thread's part of `0..count`.
#[inline(always)]
pub(super) fn share_out(count: u32, mut visit: impl FnMut(u32)) {
    let mut nth = thread::index();
    while nth < count {
        hint::keep_rolled();
        visit(nth);
        nth += thread::block_size();
    }
}
