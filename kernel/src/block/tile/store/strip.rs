//! Stores a strip a part at a time, and works out what the parts share only once.
//!
//! Where rows are not aligned, each vector is shifted into line as in `tile.rs`.

use super::{
    super::{
        outline::{Outline, Part},
        realign::load_unaligned,
        walk::{Place, Walk},
    },
    tile::OutputTile,
};
use crate::{Shared, WARP, hint, thread};
use core::ops::Range;

/// A strip, for a block of `THREADS` threads.
pub struct OutputStrip<const THREADS: u32> {
    pitch: u32,
    stride: i64,
    /// Its outline: what of it lies in the target.
    notes: Shared<[u32; 4]>,
    vectors: Walk,
}

impl<const THREADS: u32> OutputStrip<THREADS> {
    /// For the first `width` bytes of each row of `whole`, whose own shared memory is `OUTLINE_BYTES` for
    /// the strip's notes.
    ///
    /// # Safety
    /// - The whole block calls it and [`store`](Self::store) alike, with a barrier between them.
    /// - `width` is at most `THREADS` vectors, and the pitch has one more.
    /// - The stride is below `MAX_STRIP_STRIDE` in size.
    #[inline(always)]
    pub unsafe fn new(whole: OutputTile<'_>, width: u32) -> Self {
        let OutputTile { target, image, tile } = whole;
        let (stride, notes) = (target.images.row_stride, tile.shared.cast::<[u32; 4]>());
        let corner = image.offset(tile.top * stride + tile.left);
        let clip = |[start, end]: [i64; 2], origin: i64, limit: u32| {
            let clip = |place: i64| (place - origin).max(0).min(limit.into()) as u32;
            clip(start)..clip(end)
        };
        let (rows, bytes) =
            (clip(target.rows, tile.top, tile.rows), clip(target.bytes, tile.left, width));
        let is_aligned =
            (corner.address() as u32 | stride as u32 | bytes.start | bytes.end) & 15 == 0;
        let (first, end) = (bytes.start / 16, bytes.end.div_ceil(16));
        Outline { corner, rows, bytes, is_aligned }.write(notes);
        let vectors = Walk::new::<THREADS>(end - first, |i| (first + i) * 16);
        Self { pitch: tile.pitch, stride, notes, vectors }
    }

    /// Writes `count` rows from `shared`, as far as they lie in the strip and in the target. The
    /// first is row `first` of the strip.
    ///
    /// # Safety
    /// A barrier follows the writes to those rows. The target lies in a view of the launch, and no
    /// other block touches this part of it.
    #[inline(always)]
    pub unsafe fn store(&self, first: i32, count: u32, shared: Shared<u8>) {
        let outline = Outline::read(self.notes);
        let part = outline.part(first..first + count as i32, self.stride, shared, self.pitch);
        let Outline { bytes, is_aligned, .. } = outline;
        if is_aligned {
            let write = |place: Place, vector: [u32; 4]| place.image.cast().store(vector);
            return self.vectors.transfer::<_, 4>(&part, |place| place.tile.cast().load(), write);
        }
        // Each thread takes the first aligned vector that starts after its own byte.
        let ahead = |place: Place| 16 - place.misalignment();
        self.vectors.transfer::<_, 3>(
            &part,
            #[inline(always)]
            |place| load_unaligned(place.tile.add(ahead(place))),
            #[inline(always)]
            |place, vector| {
                let byte = self.vectors.byte() + ahead(place);
                if (byte > bytes.start) & (byte + 16 <= bytes.end) {
                    place.image.add(ahead(place).into()).cast().store(vector);
                }
            },
        );
        self.store_ends(&part, bytes);
    }

    /// That leaves the aligned vectors that hold each end of a row. Half a warp writes each by the byte.
    #[inline(always)]
    unsafe fn store_ends(&self, part: &Part, bytes: Range<u32>) {
        let thread = hint::pin(thread::index());
        // The last is left out where it is also the first.
        let (edge, after) =
            if thread % WARP < 16 { (bytes.start, -16) } else { (bytes.end, bytes.start as i32) };
        let (mut row, step) = (part.rows.start + thread / WARP, THREADS / WARP);
        let stride = i64::from(part.stride);
        let mut to = part.corner.offset(i64::from(row) * stride);
        let mut from = part.shared.add(thread / WARP * part.pitch);
        while row < part.rows.end {
            hint::keep_rolled();
            let vector = edge as i32 - ((to.address() as u32).wrapping_add(edge) % 16) as i32;
            let byte = (vector as u32).wrapping_add(thread % 16);
            if (vector > after) & (byte.wrapping_sub(bytes.start) < bytes.end - bytes.start) {
                to.add(byte.into()).store(from.add(byte).load());
            }
            (row, to, from) =
                (row + step, to.offset(i64::from(step) * stride), from.add(step * part.pitch));
        }
    }
}
