//! Where a *strip* lies: a tall tile that a block moves a part at a time.
//!
//! The block keeps that in shared memory, and reads it afresh for each part. In registers it would
//! crowd out the caller's sums, and so would all that the compiler works out from it beforehand.

use crate::{Global, Shared, thread};
use core::ops::Range;

/// The rows of a strip are fewer bytes apart than this, so that a walk's steps fit in 32 bits.
pub const MAX_STRIP_STRIDE: u64 = 1 << 24;

/// The shared memory that holds one.
pub const OUTLINE_BYTES: u32 = 32;

pub(super) struct Outline {
    /// The place in the image of the strip's first byte.
    pub corner: Global<u8>,
    /// The rows that are moved as they lie, and the bytes of each.
    pub rows: Range<u32>,
    pub bytes: Range<u32>,
    /// Whether those are moved in aligned vectors, with no shift.
    pub is_aligned: bool,
}

/// Fewer than 4095 rows of a strip, and where the first of them lies in shared memory.
#[derive(Clone)]
pub(super) struct Part {
    pub rows: Range<u32>,
    pub corner: Global<u8>,
    pub stride: i32,
    pub shared: Shared<u8>,
    pub pitch: u32,
}

impl Outline {
    /// # Safety
    /// The whole block calls it alike, and passes a barrier before it reads these two vectors.
    #[inline(always)]
    pub unsafe fn write(&self, notes: Shared<[u32; 4]>) {
        if thread::index() == 0 {
            let corner = self.corner.address();
            notes.store([self.rows.start, self.rows.end, self.bytes.start, self.bytes.end]);
            notes.add(1).store([corner as u32, (corner >> 32) as u32, self.is_aligned.into(), 0]);
        }
    }

    /// # Safety
    /// The notes have been [written](Self::write).
    #[inline(always)]
    pub unsafe fn read(notes: Shared<[u32; 4]>) -> Self {
        let ([top, bottom, left, right], [low, high, is_aligned, _]) =
            (notes.load(), notes.add(1).load());
        let corner = Global::at(u64::from(high) << 32 | u64::from(low));
        Self { corner, rows: top..bottom, bytes: left..right, is_aligned: is_aligned != 0 }
    }

    /// Those of some `rows` that it has. The first of all is at `shared`.
    #[inline(always)]
    pub fn part(&self, rows: Range<i32>, stride: i64, shared: Shared<u8>, pitch: u32) -> Part {
        let start = rows.start.max(self.rows.start as i32);
        Part {
            rows: start as u32..rows.end.min(self.rows.end as i32).max(start) as u32,
            corner: self.corner,
            stride: stride as i32,
            shared: shared.add((start - rows.start) as u32 * pitch),
            pitch,
        }
    }
}
