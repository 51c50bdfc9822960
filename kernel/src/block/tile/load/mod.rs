//! Brings a tile into shared memory, borders included.
//!
//! ```text
//!           left edge of the image
//!         +-----+---------------------------+
//!         |  E  |             R             |   V  vectors by `cp.async`, or shifted into line
//! top edge+-----+---------------------------+      through registers where they are not aligned
//!         |     |                           |   R  vectors of the rows that the border repeats
//!         |  E  |             V             |   E  single elements, each with its border resolved.
//!         |     |                           |      R is written so too, under a constant border.
//!         +-----+---------------------------+
//! ```
//!
//! [`InputTile::load`] takes any tile in that way. The other load is for kernels that have an
//! element across for each thread. It lets the tile start at any element, and has a shortcut for
//! interior tiles. Every load commits one group of asynchronous copies, so the tile is there after
//! `shared::wait_copies` and a barrier.
//!
//! [`InputStrip`] is for a block that loads one part after another down an image.
//!
//! A load may read the rest of an aligned vector that holds a byte of the image.

mod elements;
mod input;
mod interior;
mod strip;
mod vectors;

pub use input::InputTile;
pub use strip::{INPUT_NOTES_BYTES, InputStrip};

use super::thread_map::ThreadMap;
use super::{border::BorderMode, image::Tile};
use crate::{Global, Plain, Shared, hint, shared};
use core::ops::Range;
use interior::Aligned;
use vectors::Column;

impl InputTile<'_> {
    /// Starts to fill the bytes `needed` of each row, with elements of type `E`. Other bytes of the
    /// same vectors may be filled too. It is fastest when every row starts at a multiple of 16.
    ///
    /// # Safety
    /// - The block has `THREADS` threads, which all call it alike.
    /// - The image lies in a view of the launch, and nothing in the launch writes it.
    /// - The tile lies in shared memory that no thread is using, and `needed` lies in its pitch.
    /// - The ends of `needed`, and the tile's `left`, are multiples of the size of `E`.
    #[inline(always)]
    pub unsafe fn load<E: Plain, const THREADS: u32>(&self, needed: Range<u32>) {
        let (first, end) = (needed.start / 16, (needed.end + 15) >> 4);
        if self.columns_inside() & self.rows_inside() & self.is_aligned() & (end - first <= THREADS)
        {
            // Most tiles come this way, and their first load should not wait for the set-up of the rest.
            let map @ ThreadMap { first_row, row_step, .. } =
                ThreadMap::new::<THREADS>(end - first);
            if map.has_work() & (first < end) {
                Column { vector: first + map.first_column, first_row, row_step }.copy(self);
            }
            return shared::commit_copies();
        }
        let vectors = self.between_edges(&needed);
        vectors::load::<THREADS>(self, vectors.clone());
        shared::commit_copies();
        self.load_borders::<E, THREADS>(needed, vectors);
    }

    /// The vectors of `needed` that lie between the left and the right edge.
    #[inline(always)]
    fn between_edges(&self, needed: &Range<u32>) -> Range<u32> {
        let tile = &self.tile;
        let in_tile = |place: i64| (place - tile.left).max(0).min(tile.pitch.into()) as u32;
        let first = (needed.start / 16).max((in_tile(0) + 15) >> 4);
        first..((needed.end + 15) >> 4).min(in_tile(self.row_bytes()) / 16).max(first)
    }

    /// Fills what loading those `vectors` leaves of `needed`.
    #[inline(always)]
    unsafe fn load_borders<E: Plain, const THREADS: u32>(
        &self,
        needed: Range<u32>,
        vectors: Range<u32>,
    ) {
        let start = (vectors.start * 16).max(needed.start).min(needed.end);
        let covered = start..(vectors.end * 16).min(needed.end).max(start);
        if covered != needed {
            elements::load_sides::<E, THREADS, 4>(self, needed, covered.clone());
        }
        if (self.source.border == BorderMode::Constant) & !self.rows_inside() {
            elements::fill_rows::<E, THREADS>(self, covered);
        }
    }

    /// Starts to load `width` elements and then `halo` bytes of each row, for threads that read down
    /// columns. Returns where the first element lands, which is up to 15 bytes into the tile. The
    /// shortcut takes tiles of at least `ROWS` rows.
    ///
    /// # Safety
    /// As [`load`](Self::load), and:
    /// - `width` is at most `THREADS`, and the tile has at most `THREADS / 2` rows.
    /// - The pitch holds `THREADS` elements, the halo and 15 bytes.
    /// - `halo` is a multiple of the size of `E`.
    #[inline(always)]
    pub unsafe fn load_for_columns<E: Plain, const THREADS: u32, const ROWS: u32>(
        &self,
        width: u32,
        halo: u32,
    ) -> Shared<E> {
        let aligned = Aligned::<THREADS, ROWS>::new(self, halo);
        let corner = aligned.corner();
        let extra_vectors = aligned.extra_vectors();
        let is_interior = aligned.is_interior::<E>(extra_vectors);
        if is_interior & (self.stride() % 16 == 0) {
            aligned.copy_vectors::<E>(corner, extra_vectors);
        } else if is_interior & (size_of::<E>() == 4) {
            aligned.copy_words(corner);
        } else {
            load_without_shortcut::<E, THREADS, ROWS>(&aligned, width);
        }
        self.tile.shared.add(aligned.misalignment).cast()
    }
}

/// Its inputs are pinned. Otherwise the compiler hoists the set-up of this rare path out of the
/// caller's loop, and the caller's sums spill.
#[inline(always)]
unsafe fn load_without_shortcut<E: Plain, const THREADS: u32, const ROWS: u32>(
    aligned: &Aligned<'_, THREADS, ROWS>,
    width: u32,
) {
    let InputTile { source, image, tile } = aligned.input;
    let [start, rows, width] =
        [hint::pin(aligned.misalignment), hint::pin(tile.rows), hint::pin(width)];
    let tile = Tile { left: hint::pin_i64(tile.left), rows, ..tile };
    let image = Global::at(hint::pin_i64(image.address() as i64) as u64);
    let needed = start..start + width * size_of::<E>() as u32 + aligned.halo;
    InputTile { source, image, tile }.load::<E, THREADS>(needed);
}
