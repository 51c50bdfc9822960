//! Writes a tile out of shared memory, in aligned 16-byte pieces wherever a row has them.

use super::{Target, Tile, realign_runs};
use crate::arch::{Global, Shared, hint};

/// Writes the first `width` bytes of each row of `tile` to `image`, clipped to what `target` allows.
///
/// The work is shared by `members` threads, 32 times a power of two, of which this one is `member`.
/// `width` is 16 times a power of two that divides `members`.
///
/// # Safety
/// All members call it alike, after a barrier that follows the writes to the tile. `image` is one
/// of `target`, and no other thread writes this part of it.
#[inline(always)]
pub unsafe fn store_tile(
    target: &Target,
    image: Global<u8>,
    tile: &Tile,
    width: u32,
    member: u32,
    members: u32,
) {
    let stride = target.images.row_stride;
    let corner = image.offset(tile.top * stride + tile.left);
    let share = |member| Share { tile, corner, stride, width, member, members };
    let whole = (tile.top >= target.rows[0])
        & (tile.top + i64::from(tile.rows) <= target.rows[1])
        & (tile.left >= target.bytes[0])
        & (tile.left + i64::from(width) <= target.bytes[1])
        & (tile.rows & (share(member).row_step() - 1) == 0);
    if whole & share(member).is_aligned() {
        share(member).store_aligned();
    } else if whole & (width >= 256) {
        share(hint::pin(member)).store_unaligned();
    } else {
        let clip = |place: i64, limit: u32| place.max(0).min(limit.into()) as u32;
        let (top, left) = (hint::pin_i64(tile.top), hint::pin_i64(tile.left));
        let rows = [clip(target.rows[0] - top, tile.rows), clip(target.rows[1] - top, tile.rows)];
        let bytes = [clip(target.bytes[0] - left, width), clip(target.bytes[1] - left, width)];
        share(hint::pin(member)).store_clipped(rows, bytes);
    }
}

/// One thread's part of a tile: a run of 16 bytes in every `row_step`th row.
struct Share<'a> {
    tile: &'a Tile,
    /// Where the tile's first byte goes.
    corner: Global<u8>,
    stride: i64,
    width: u32,
    member: u32,
    members: u32,
}

/// A row of the tile, and where it goes.
struct Row {
    from: Shared<u8>,
    to: Global<u8>,
}

impl Share<'_> {
    #[inline(always)]
    fn row_step(&self) -> u32 {
        self.members >> (self.width / 16).trailing_zeros()
    }

    #[inline(always)]
    fn first_row(&self) -> u32 {
        self.member >> (self.width / 16).trailing_zeros()
    }

    #[inline(always)]
    fn column(&self) -> u32 {
        (self.member * 16) & (self.width - 1)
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

    #[inline(always)]
    unsafe fn store_aligned(&self) {
        self.for_each_row(
            #[inline(always)]
            |row| row.store::<[u32; 4]>(self.column()),
        );
    }

    /// A row's last run of 16 is split between its two ends, and goes a byte at a time.
    #[inline(always)]
    unsafe fn store_unaligned(&self) {
        let (column, spare) = (self.column(), self.column() / 16);
        self.for_each_row(
            #[inline(always)]
            |row| {
                if column < self.width - 16 {
                    row.store_realigned(column + row.lead());
                }
                if spare < 16 {
                    row.store::<u8>(if spare < row.lead() {
                        spare
                    } else {
                        self.width - 16 + spare
                    });
                }
            },
        );
    }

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
                let byte = column + row.lead();
                if (byte >= start) & (byte + 16 <= end) {
                    row.store_realigned(byte);
                }
            },
        );
        // Under 16 bytes are left at each end of a row: half a warp takes each.
        self.for_rows(
            first_row + self.member / 32,
            end_row,
            self.members / 32,
            #[inline(always)]
            |row| {
                let head_end = (start + row.lead().wrapping_sub(start) % 16).min(end);
                let tail_start = end - (end - head_end) % 16;
                let (byte, limit) =
                    if self.member % 32 < 16 { (start, head_end) } else { (tail_start, end) };
                if byte + self.member % 16 < limit {
                    row.store::<u8>(byte + self.member % 16);
                }
            },
        );
    }
}

impl Row {
    /// Bytes from its start to its first aligned address in the image.
    #[inline(always)]
    fn lead(&self) -> u32 {
        (self.to.address() as u32).wrapping_neg() % 16
    }

    #[inline(always)]
    unsafe fn store<T: crate::arch::Plain>(&self, byte: u32) {
        self.to.add(byte.into()).cast::<T>().store(self.from.add(byte).cast().load());
    }

    /// Stores 16 bytes that are aligned in the image, but not in the tile.
    #[inline(always)]
    unsafe fn store_realigned(&self, byte: u32) {
        let run = |byte: u32| self.from.add(byte & !7).cast::<[u32; 2]>();
        let runs = [run(byte).load(), run(byte).add(1).load(), run(byte + 15).load()];
        self.to.add(byte.into()).cast::<[u32; 4]>().store(realign_runs(runs, byte));
    }
}
