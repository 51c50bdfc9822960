//! Gathers a lane's part of the fragments for tensor cores, from lines of any pitch and either order.

use super::{
    panel::{Panel, Slice},
    policy::PIECE_SIDE,
};
use selvedge_kernel::{Shared, math, unroll};

/// A lane's word of each piece of an operand: by rows or columns, then by depth.
pub(super) type Words = [[u32; 2]; 4];

const ELEMENT: i32 = size_of::<u16>() as i32;

/// Where a lane finds its terms of an operand that has `LEN` pieces of rows, or of columns.
///
/// It stays within the matrix's lines, but not within their length, so that distances along a line
/// are constants.
pub(super) struct Reader<const LEN: usize> {
    /// In bytes from a matrix's start, of the lane's row or column in each piece.
    starts: [i32; LEN],
    /// The first of its two terms in a piece.
    term: u32,
}

impl<const LEN: usize> Reader<LEN> {
    /// The lane has row or column `own` of the first piece. The operand has `len` of them.
    #[inline(always)]
    pub fn new(panel: &Panel, [own, term]: [u32; 2], len: u32) -> Self {
        let (across, _) = panel.steps(size_of::<u16>());
        let mut starts = [0; LEN];
        unroll!(LEN, |i| starts[i] = (own + (i * PIECE_SIDE) as u32).min(len - 1) as i32 * across);
        Self { starts, term }
    }

    /// The lane's words of `DEPTH` pieces after the terms that are `done`, for so many `PRODUCTS`.
    ///
    /// # Safety
    /// The slice's array holds those products, from number `first`, and a tile's side after each line.
    #[inline(always)]
    pub unsafe fn load<const DEPTH: usize, const PRODUCTS: usize>(
        &self,
        slice: &Slice<'_>,
        first: u32,
        done: u32,
        depth: u32,
    ) -> [Words; PRODUCTS] {
        let (panel, term) = (slice.panel, done + self.term);
        let half = |at: Shared<u8>| u32::from(at.cast::<u16>().load());
        let piece = |number: usize| (number * PIECE_SIDE) as i32 * ELEMENT;
        let along = |matrix: Shared<u8>, i: usize, d| {
            matrix.byte_offset(self.starts[i] + term as i32 * ELEMENT).byte_offset(piece(d))
        };
        let across = |matrix: Shared<u8>, i, later: usize| {
            let line = (term + later as u32).min(depth - 1) * panel.line_pitch;
            matrix.byte_offset(self.starts[0] + line as i32).byte_offset(piece(i))
        };
        let left = depth as i32 - term as i32;
        if panel.aligned {
            Self::gather::<DEPTH, PRODUCTS>(slice, first, left, 0x32, |matrix, i, d| {
                [along(matrix, i, d).cast().load(), 0]
            })
        } else if panel.along_depth {
            Self::gather::<DEPTH, PRODUCTS>(slice, first, left, 0x54, |matrix, i, d| {
                [half(along(matrix, i, d)), half(along(matrix, i, d).byte_offset(ELEMENT))]
            })
        } else {
            Self::gather::<DEPTH, PRODUCTS>(slice, first, left, 0x54, |matrix, i, d| {
                [
                    half(across(matrix, i, d * PIECE_SIDE)),
                    half(across(matrix, i, d * PIECE_SIDE + 1)),
                ]
            })
        }
    }

    /// So many terms are `left`, from the lane's first. `pair` gives two words for a piece of a matrix.
    /// Of their eight bytes, the lowest two are its first term, the digits of `second` number its
    /// second, and byte 6 is zero.
    #[inline(always)]
    fn gather<const DEPTH: usize, const PRODUCTS: usize>(
        slice: &Slice<'_>,
        first: u32,
        left: i32,
        second: u32,
        pair: impl Fn(Shared<u8>, usize, usize) -> [u32; 2],
    ) -> [Words; PRODUCTS] {
        let mut words = [[[0; 2]; 4]; PRODUCTS];
        unroll!(DEPTH, |d| {
            // One instruction packs the terms, and clears those past the end of the sum.
            let before = (d * PIECE_SIDE) as i32;
            let low = if left > before { 0x10 } else { 0x66 };
            let bytes = low | if left > before + 1 { second << 8 } else { 0x6600 };
            unroll!(PRODUCTS, |p| unroll!(LEN, |i| {
                let [low, high] = pair(slice.matrix(first + p as u32), i, d);
                words[p][i][d] = math::permute_bytes(low, high, bytes);
            }));
        });
        words
    }
}
