//! Writes a tile whose rows may start anywhere in global memory.
//!
//! ```text
//! a row in the tile    |<------------------- width ------------------->|
//! in global memory     | head |  vector  |  vector  |  vector  | tail  |
//!                             ^ a multiple of 16
//! ```
//!
//! A thread writes one vector of a row, shifted into line. The head and the tail go by the byte.

use super::super::{
    image::{Target, Tile},
    realign::load_unaligned,
};
use crate::{Global, Plain, Shared, WARP, hint};

/// A tile to be stored.
#[derive(Clone, Copy, Debug)]
pub struct OutputTile<'a> {
    /// The images, and the part of each that may be written.
    pub target: &'a Target,
    /// The first pixel of one of them.
    pub image: Global<u8>,
    /// The results, and their place in that image.
    pub tile: Tile,
}

impl OutputTile<'_> {
    /// Writes the first `width` bytes of each row, as far as they lie in the target. The work is
    /// shared by `threads` threads, of which this is number `thread`.
    ///
    /// # Safety
    /// - All those threads call it alike, after a barrier that follows the writes to the tile.
    /// - `threads` is 32 times a power of two, and `width / 16` is a power of two that divides it.
    /// - The target lies in a view of the launch, and no other thread touches this part of it.
    #[inline(always)]
    pub unsafe fn store(&self, width: u32, thread: u32, threads: u32) {
        let Self { target, image, ref tile } = *self;
        let stride = target.images.row_stride;
        let corner = image.offset(tile.top * stride + tile.left);
        let map = |thread| ThreadMap { tile, corner, stride, width, thread, threads };
        let whole = (tile.top >= target.rows[0])
            & (tile.top + i64::from(tile.rows) <= target.rows[1])
            & (tile.left >= target.bytes[0])
            & (tile.left + i64::from(width) <= target.bytes[1])
            & (tile.rows & (map(thread).row_step() - 1) == 0);
        // The rarer paths pin their inputs, so that their set-up stays out of the caller's loop.
        if whole & map(thread).is_aligned() {
            map(thread).store_aligned();
        } else if whole & (width >= 256) {
            map(hint::pin(thread)).store_unaligned();
        } else {
            let clip = |place: i64, limit: u32| place.max(0).min(limit.into()) as u32;
            let (top, left) = (hint::pin_i64(tile.top), hint::pin_i64(tile.left));
            let rows =
                [clip(target.rows[0] - top, tile.rows), clip(target.rows[1] - top, tile.rows)];
            let bytes = [clip(target.bytes[0] - left, width), clip(target.bytes[1] - left, width)];
            map(hint::pin(thread)).store_clipped(rows, bytes);
        }
    }
}

/// One thread's part of a tile: a vector in every `row_step`th row.
struct ThreadMap<'a> {
    tile: &'a Tile,
    /// Where the tile's first byte goes.
    corner: Global<u8>,
    stride: i64,
    width: u32,
    thread: u32,
    threads: u32,
}

/// A row of the tile, and where it goes.
struct Row {
    from: Shared<u8>,
    to: Global<u8>,
}

impl ThreadMap<'_> {
    #[inline(always)]
    fn row_step(&self) -> u32 {
        self.threads >> (self.width / 16).trailing_zeros()
    }

    #[inline(always)]
    fn first_row(&self) -> u32 {
        self.thread >> (self.width / 16).trailing_zeros()
    }

    #[inline(always)]
    fn column(&self) -> u32 {
        (self.thread * 16) & (self.width - 1)
    }

    #[inline(always)]
    fn is_aligned(&self) -> bool {
        (self.corner.address() as u32 | self.stride as u32) & 15 == 0
    }

    #[inline(always)]
    fn row(&self, number: u32) -> Row {
        Row {
            from: self.tile.shared.add(number * self.tile.pitch),
            to: self.corner.offset(i64::from(number) * self.stride),
        }
    }

    #[inline(always)]
    fn advance(&self, row: &mut Row, rows: u32) {
        *row = Row {
            from: row.from.add(rows * self.tile.pitch),
            to: row.to.offset(i64::from(rows) * self.stride),
        };
    }

    /// For a whole tile whose rows divide evenly among the threads.
    #[inline(always)]
    fn for_each_row(&self, store: impl Fn(&Row)) {
        let mut row = self.row(self.first_row());
        for _ in 0..self.tile.rows >> self.row_step().trailing_zeros() {
            store(&row);
            self.advance(&mut row, self.row_step());
        }
    }

    #[inline(always)]
    fn for_rows(&self, mut number: u32, end: u32, step: u32, store: impl Fn(&Row)) {
        let mut row = self.row(number);
        while number < end {
            hint::keep_rolled();
            store(&row);
            self.advance(&mut row, step);
            number += step;
        }
    }

    /// For a whole tile whose rows start at multiples of 16.
    #[inline(always)]
    unsafe fn store_aligned(&self) {
        self.for_each_row(
            #[inline(always)]
            |row| row.store::<[u32; 4]>(self.column()),
        );
    }

    /// For a whole tile of at least 16 vectors across. A row's head and tail have 16 bytes between
    /// them, and its first 16 threads each write one of those.
    #[inline(always)]
    unsafe fn store_unaligned(&self) {
        let (column, nth) = (self.column(), self.column() / 16);
        self.for_each_row(
            #[inline(always)]
            |row| {
                if column < self.width - 16 {
                    row.store_realigned(column + row.head());
                }
                if nth < 16 {
                    let byte = if nth < row.head() { nth } else { self.width - 16 + nth };
                    row.store::<u8>(byte);
                }
            },
        );
    }

    /// For any range of the tile's rows, and of their bytes.
    #[inline(always)]
    unsafe fn store_clipped(&self, [first_row, end_row]: [u32; 2], [start, end]: [u32; 2]) {
        let (column, first, step) = (self.column(), first_row + self.first_row(), self.row_step());
        if self.is_aligned() & ((start | end) & 15 == 0) {
            if (column >= start) & (column < end) {
                self.for_rows(
                    first,
                    end_row,
                    step,
                    #[inline(always)]
                    |row| row.store::<[u32; 4]>(column),
                );
            }
            return;
        }
        self.for_rows(
            first,
            end_row,
            step,
            #[inline(always)]
            |row| {
                let byte = column + row.head();
                if (byte >= start) & (byte + 16 <= end) {
                    row.store_realigned(byte);
                }
            },
        );
        // Under 16 bytes are left at each end of a row: half a warp takes each.
        self.for_rows(
            first_row + self.thread / WARP,
            end_row,
            self.threads / WARP,
            #[inline(always)]
            |row| {
                let head_end = (start + row.head().wrapping_sub(start) % 16).min(end);
                let tail_start = end - (end - head_end) % 16;
                let (byte, limit) =
                    if self.thread % WARP < 16 { (start, head_end) } else { (tail_start, end) };
                if byte + self.thread % 16 < limit {
                    row.store::<u8>(byte + self.thread % 16);
                }
            },
        );
    }
}

impl Row {
    /// The bytes before its first aligned address in the image.
    #[inline(always)]
    fn head(&self) -> u32 {
        (self.to.address() as u32).wrapping_neg() % 16
    }

    #[inline(always)]
    unsafe fn store<T: Plain>(&self, byte: u32) {
        self.to.add(byte.into()).cast::<T>().store(self.from.add(byte).cast().load());
    }

    /// Stores 16 bytes that are aligned in the image, but not in the tile.
    #[inline(always)]
    unsafe fn store_realigned(&self, byte: u32) {
        self.to.add(byte.into()).cast().store(load_unaligned(self.from.add(byte)));
    }
}
