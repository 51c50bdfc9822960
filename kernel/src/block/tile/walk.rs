//! A thread's places down a strip: one column of it, in every few rows.

use super::{outline::Part, thread_map::ThreadMap};
use crate::{Global, Shared, hint, unroll};

/// From the low bits: its byte of the row (12), its first row (12), and the rows to the next (8). They
/// share a register, to leave the others to the caller's sums.
#[derive(Clone, Copy, Debug)]
pub(super) struct Walk(u32);

/// The first row of an idle thread, which is past any part.
const IDLE: u32 = 0xfff;

/// A place in the image, the same in shared memory, and whether it is in the rows asked for.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub image: Global<u8>,
    pub tile: Shared<u8>,
    pub is_wanted: bool,
}

impl Walk {
    /// Shares out `columns` columns, which are at most `THREADS`. `byte` places one in a row.
    #[inline(always)]
    pub fn new<const THREADS: u32>(columns: u32, byte: impl Fn(u32) -> u32) -> Self {
        const { assert!(THREADS <= 128) };
        let map = ThreadMap::new::<THREADS>(columns);
        let row = if map.has_work() & (columns > 0) { map.first_row } else { IDLE };
        Self(map.row_step << 24 | row << 12 | byte(map.first_column) & 0xfff)
    }

    /// Its column, as a byte of the row.
    #[inline(always)]
    pub fn byte(&self) -> u32 {
        hint::pin(self.0) & 0xfff
    }

    /// Visits its places in a part, `N` at a time. The first of those is always wanted.
    #[inline(always)]
    pub fn for_each<const N: usize>(&self, part: &Part, visit: impl Fn([Place; N])) {
        let Part { ref rows, corner, stride, shared, pitch } = *part;
        let (end, packed) =
            (shared.add((rows.end - rows.start) * pitch).address(), hint::pin(self.0));
        let (row, byte) = (packed >> 12 & 0xfff, packed & 0xfff);
        let image = corner
            .offset(i64::from((rows.start + row) as i32) * i64::from(stride))
            .add(byte.into());
        let mut next = Place { image, tile: shared.add(row * pitch + byte), is_wanted: true };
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
