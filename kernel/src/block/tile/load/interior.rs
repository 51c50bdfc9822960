//! Copies a tile that is clear of every border, and has an element across for each thread.
//!
//! With that width a constant, dealing out the copies takes no division.
//!
//! ```text
//! tile.left
//! |<- misalignment ->|<------- THREADS elements ------->|<- halo ->|
//! |  extra vectors |  whole cache lines, in a fixed pattern  | extra vectors |
//! ```

use super::{super::image::Tile, input::InputTile};
use crate::{Global, Shared, hint, shared, thread, unroll};

/// A tile whose left edge is moved back to a multiple of 16 in global memory.
pub(super) struct Aligned<'a, const THREADS: u32, const ROWS: u32> {
    pub input: InputTile<'a>,
    /// The bytes by which it was moved, reckoned in the image's first row.
    pub misalignment: u32,
    /// The bytes of a row beyond the threads' own elements.
    pub halo: u32,
}

impl<'a, const THREADS: u32, const ROWS: u32> Aligned<'a, THREADS, ROWS> {
    #[inline(always)]
    pub fn new(input: &InputTile<'a>, halo: u32) -> Self {
        let misalignment = input.image.offset(input.tile.left).address() as u32 % 16;
        let tile = Tile { left: input.tile.left - i64::from(misalignment), ..input.tile };
        Self { input: InputTile { tile, ..*input }, misalignment, halo }
    }

    /// The first byte that was asked for.
    #[inline(always)]
    pub fn corner(&self) -> Global<u8> {
        self.input.address_of(0, self.misalignment)
    }

    /// The vectors that a row needs beyond those of `THREADS` elements.
    #[inline(always)]
    pub fn extra_vectors(&self) -> u32 {
        (self.misalignment + self.halo + 15) >> 4
    }

    /// Whether the tile has at least `ROWS` rows, and is clear of every border.
    #[inline(always)]
    pub fn is_interior<E>(&self, extra_vectors: u32) -> bool {
        let Tile { rows, top, left, .. } = self.input.tile;
        let bytes = self.misalignment + THREADS * size_of::<E>() as u32 + extra_vectors * 16;
        (rows >= ROWS)
            & (top | left >= 0)
            & (top + i64::from(rows) <= self.input.source.height)
            & (left + i64::from(bytes) <= self.input.row_bytes())
    }

    /// Copies each row from the aligned address at or before its first element.
    ///
    /// # Safety
    /// As `InputTile::load_for_columns`, the tile [is interior](Self::is_interior), and the stride is a
    /// multiple of 16.
    #[inline(always)]
    pub unsafe fn copy_vectors<E>(&self, corner: Global<u8>, extra_vectors: u32) {
        let (Tile { shared: tile, pitch, rows, .. }, stride) =
            (self.input.tile, self.input.stride());
        let across = THREADS * size_of::<E>() as u32 / 16;
        let corner = Global::<u8>::at(corner.address() & !15);
        // The vectors before the first line of 128 bytes.
        let before = ((corner.address() as u32 / 16).wrapping_neg() % 8).min(extra_vectors);
        let place = |row: u32, vector: u32| {
            (
                tile.add(row * pitch + vector * 16),
                corner.offset(i64::from(row) * stride + i64::from(vector * 16)),
            )
        };
        let copy = |(to, from): (Shared<u8>, Global<u8>)| {
            shared::copy_with_line::<[u32; 4]>(to.cast(), from.cast());
        };

        // The fixed pattern: unrolled for the first `ROWS` rows, which every tile has.
        let (thread, row_step) = (hint::pin(thread::index()), THREADS / across);
        let mut next = place(thread / across, before + thread % across);
        let mut copy_next = || {
            copy(next);
            next = (next.0.add(row_step * pitch), next.1.offset(i64::from(row_step) * stride));
        };
        const { assert!(ROWS.is_multiple_of(16) && ROWS as usize * size_of::<E>() <= 8 * 16) };
        unroll!(8, |i| if i as u32 * row_step < ROWS {
            copy_next();
        });
        let mut row = ROWS + thread / across;
        while row < rows {
            hint::keep_rolled();
            copy_next();
            row += row_step;
        }

        // The extra vectors on either side: two threads a row.
        let mut vector = thread % 2;
        while (vector < extra_vectors) & (thread / 2 < rows) {
            hint::keep_rolled();
            copy(place(thread / 2, if vector < before { vector } else { vector + across }));
            vector += 2;
        }
        shared::commit_copies();
    }

    /// Copies elements of 4 bytes one by one, which lines up rows of any stride.
    ///
    /// # Safety
    /// As `InputTile::load_for_columns`, and the tile [is interior](Self::is_interior).
    #[inline(always)]
    pub unsafe fn copy_words(&self, corner: Global<u8>) {
        let (Tile { shared: tile, pitch, rows, .. }, stride) =
            (self.input.tile, self.input.stride());
        let thread = hint::pin(thread::index());
        let place = |row: u32, byte: u32| {
            let from = corner.offset(i64::from(row) * stride + i64::from(byte));
            (tile.add(row * pitch + self.misalignment + byte).cast::<u32>(), from.cast::<u32>())
        };
        // Each thread's own column.
        let (mut to, mut from) = place(0, thread * 4);
        for _ in 0..rows {
            shared::copy_async(to, from);
            (to, from) = (to.byte_offset(pitch as i32), from.byte_offset(stride));
        }
        // The halo: two threads a row.
        let mut byte = thread % 2 * 4;
        while (byte < self.halo) & (thread / 2 < rows) {
            hint::keep_rolled();
            let (to, from) = place(thread / 2, THREADS * 4 + byte);
            shared::copy_async(to, from);
            byte += 8;
        }
        shared::commit_copies();
    }
}
