//! A thread's places down a strip: one column of it, in every few rows.

use super::thread_map::ThreadMap;
use crate::{Global, Shared, hint, unroll};
use core::ops::Range;

/// The rows of a strip are fewer bytes apart than this, so that a walk's steps fit in 32 bits.
pub const MAX_STRIP_STRIDE: u64 = 1 << 24;

#[derive(Clone, Copy, Debug)]
pub(super) struct Walk {
    /// The first place in the image.
    first: Global<u8>,
    /// From the low bits: its byte of the row (12), its row (12), and the rows to the next (8). They
    /// share a register, to leave the others to the caller's sums.
    packed: u32,
}

/// The first row of an idle thread, which is past any part.
const IDLE: u32 = 0xfff;

/// A place in the image, the same in shared memory, and whether it is in the rows asked for.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub image: Global<u8>,
    pub tile: Shared<u8>,
    pub is_wanted: bool,
}

/// Fewer than 4095 rows of a strip, and where the first lies in shared memory.
#[derive(Clone)]
pub(super) struct Part {
    pub rows: Range<u32>,
    pub shared: Shared<u8>,
    pub pitch: u32,
    pub stride: i64,
}

impl Walk {
    /// Shares out `columns` columns, which are at most `THREADS`. `byte` places one in a row.
    #[inline(always)]
    pub fn new<const THREADS: u32>(
        (corner, stride): (Global<u8>, i64),
        pitch: u32,
        columns: u32,
        byte: impl Fn(u32) -> u32,
    ) -> Self {
        const { assert!(THREADS <= 128) };
        let map = ThreadMap::new::<THREADS>(columns);
        let byte = byte(map.first_column);
        let row = if map.has_work() & (columns > 0) { map.first_row } else { IDLE };
        Self {
            first: corner.offset(i64::from(map.first_row) * stride + i64::from(byte)),
            packed: map.row_step << 24 | row << 12 | byte & 0xfff,
        }
    }

    /// Its column, as a byte of the row.
    #[inline(always)]
    pub fn byte(&self) -> u32 {
        hint::pin(self.packed) & 0xfff
    }

    /// Visits its places in a part, `N` at a time. The first of those is always wanted.
    #[inline(always)]
    pub fn for_each<const N: usize>(&self, part: &Part, visit: impl Fn([Place; N])) {
        let Part { ref rows, shared, pitch, stride } = *part;
        let end = shared.add((rows.end - rows.start) * pitch).address();
        let packed = hint::pin(self.packed);
        let offset = (packed >> 12 & 0xfff) * pitch + (packed & 0xfff);
        let skipped = i64::from(hint::pin(rows.start) as i32) * i64::from(stride as i32);
        let mut next =
            Place { image: self.first.offset(skipped), tile: shared.add(offset), is_wanted: true };
        while next.tile.address() < end {
            hint::keep_rolled();
            // The pins keep each address to one multiply-add, with no register of its own.
            let step = |bytes: u32| hint::pin((packed >> 24).wrapping_mul(bytes)) as i32;
            let (far, near) = (step(stride as u32), step(pitch));
            let place = |i: usize| {
                let image =
                    next.image.offset(i64::from(hint::pin(i as u32) as i32) * i64::from(far));
                let tile = next.tile.offset(i as i32 * near);
                Place { image, tile, is_wanted: tile.address() < end }
            };
            let mut batch = [next; N];
            unroll!(N, |i| if i > 0 {
                batch[i] = place(i);
            });
            visit(batch);
            next = Place { is_wanted: true, ..place(N) };
        }
    }

    /// Has `read` make a value for each of its places, and `write` put it away. A batch is all read
    /// before any is written, so that the reads overlap.
    #[inline(always)]
    pub fn transfer<T: Copy, const N: usize>(
        &self,
        part: &Part,
        read: impl Fn(Place) -> T,
        write: impl Fn(Place, T),
    ) {
        self.for_each::<N>(
            part,
            #[inline(always)]
            |batch| {
                let mut values = [read(batch[0]); N];
                unroll!(N, |i| if i > 0 {
                    // One that is not wanted reads the first again, which costs less than a branch.
                    let tile = core::hint::select_unpredictable(
                        batch[i].is_wanted,
                        batch[i].tile,
                        batch[0].tile,
                    );
                    values[i] = read(Place { tile, ..batch[i] });
                });
                unroll!(N, |i| if batch[i].is_wanted {
                    write(batch[i], values[i]);
                });
            },
        );
    }
}

impl Place {
    /// How far it lies past a multiple of 16 in the image.
    #[inline(always)]
    pub fn misalignment(&self) -> u32 {
        self.image.address() as u32 % 16
    }
}
