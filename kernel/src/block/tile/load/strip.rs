//! Loads a strip a part at a time, with all its loads asynchronous.
//!
//! Each row is copied in aligned vectors, as it lies. Once it has arrived, the rest is done within
//! shared memory: rows that were not aligned are shifted into line, and the side borders are filled
//! from the pixels beside them.

use super::{
    super::{
        arithmetic::pixel_and_byte,
        border::BorderMode,
        image::{Source, Tile},
        outline::{Outline, Part},
        realign::load_unaligned,
        thread_map::ThreadMap,
        walk::{Place, Walk},
    },
    elements,
    input::InputTile,
};
use crate::{Global, Plain, Shared, hint, shared, thread, unroll};
use core::{marker::PhantomData, ops::Range};

/// A strip of elements `E`, for a block of `THREADS` threads.
pub struct InputStrip<'a, E, const THREADS: u32> {
    source: &'a Source,
    pitch: u32,
    /// Its outline, which is what of it is needed and in the image, and then the vectors below.
    notes: Shared<[u32; 4]>,
    vectors: Walk,
    /// This thread's column of the sides, and the constant for it or the bytes to its source.
    side: (Walk, u32),
    element: PhantomData<E>,
}

/// The shared memory that an [`InputStrip`] keeps its notes in.
pub const INPUT_NOTES_BYTES: u32 = 6 * 16;
/// The bytes needed of a row, and where the sides come from.
const NEEDED: u32 = 2;
/// The first row and byte, the image's height and width, and its address.
const CORNER: u32 = 3;
const EXTENT: u32 = 4;
const IMAGE: u32 = 5;

/// Where the side borders come from.
mod sides {
    pub const NONE: u32 = 0;
    pub const CONSTANT: u32 = 1;
    pub const TILE: u32 = 2;
    /// Their pixels are not all in the tile, or are too many for a column a thread.
    pub const IMAGE: u32 = 3;
}

impl<'a, E: Plain, const THREADS: u32> InputStrip<'a, E, THREADS> {
    /// For the bytes `needed` of each row of `whole`, whose own shared memory is for the notes.
    ///
    /// # Safety
    /// - The whole block calls it and every other method alike, and passes a barrier after it.
    /// - As [`InputTile::load`], and `needed` holds a byte of the image. `E` has at most 4 bytes.
    /// - The pitch has a vector to spare past `needed`, and at most `THREADS` of them.
    /// - The stride is below `MAX_STRIP_STRIDE` in size.
    #[inline(always)]
    pub unsafe fn new(whole: InputTile<'a>, needed: Range<u32>) -> Self {
        let InputTile { source, image, tile } = whole;
        let clip =
            |place: i64| (place - tile.left).max(needed.start.into()).min(needed.end.into()) as u32;
        let outline = Outline {
            corner: whole.address_of(0, 0),
            rows: whole.level_rows(),
            bytes: clip(0)..clip(whole.row_bytes()),
            is_aligned: whole.is_aligned(),
        };
        let (inside, vectors) = (&outline.bytes, Self::vectors(&outline));
        let vectors =
            Walk::new::<THREADS>(vectors.end - vectors.start, |i| (vectors.start + i) * 16);

        let (size, width) = (size_of::<E>() as u32, inside.end - inside.start);
        let (left, right) = (inside.start - needed.start, needed.end - inside.end);
        let is_near = (left.max(right) + 2 * source.pixel_bytes <= width)
            & ((source.border != BorderMode::Wrap) | (i64::from(width) == whole.row_bytes()));
        let sides = match (left + right) / size {
            0 => sides::NONE,
            columns if columns > THREADS => sides::IMAGE,
            _ if source.border == BorderMode::Constant => sides::CONSTANT,
            _ if is_near => sides::TILE,
            _ => sides::IMAGE,
        };
        let mut side = (vectors, 0);
        if matches!(sides, sides::CONSTANT | sides::TILE) {
            let byte = |i: u32| needed.start + i * size + if i * size < left { 0 } else { width };
            side.0 = Walk::new::<THREADS>((left + right) / size, byte);
            let (pixel, within) =
                pixel_and_byte(tile.left + i64::from(side.0.byte()), source.pixel_bytes);
            side.1 = match source.border.resolve(pixel, source.width) {
                Some(x) => ((x - pixel) as u32).wrapping_mul(source.pixel_bytes),
                None => source.constant_at(within),
            };
        }

        let notes = tile.shared.cast::<[u32; 4]>();
        outline.write(notes);
        if thread::index() == 0 {
            notes.add(NEEDED).store([needed.start, needed.end, sides, 0]);
            notes.add(CORNER).cast().store([tile.top, tile.left]);
            notes.add(EXTENT).cast().store([source.height, source.width]);
            notes.add(IMAGE).cast().store(image.address());
        }
        Self { source, pitch: tile.pitch, notes, vectors, side, element: PhantomData }
    }

    /// Starts to copy some `rows` into `arriving`, and commits that as a group.
    ///
    /// # Safety
    /// Those rows of shared memory are not in use.
    #[inline(always)]
    pub unsafe fn start(&self, rows: Range<u32>, arriving: Shared<u8>) {
        let outline = Outline::read(self.notes);
        let (inside, level) = (&outline.bytes, self.level_part(&outline, &rows, arriving));
        let copy_unaligned = |place: Place| {
            // Only a vector that holds a byte of the image may be read.
            let last = (self.vectors.byte() + 15).wrapping_sub(inside.start + place.misalignment());
            if place.is_wanted & (last < inside.end - inside.start + 15) {
                shared::copy_with_line::<[u32; 4]>(
                    place.tile.cast(),
                    Global::at(place.image.address() & !15),
                );
            }
        };
        let copy = |place: Place| {
            if place.is_wanted {
                shared::copy_with_line::<[u32; 4]>(place.tile.cast(), place.image.cast());
            }
        };
        if outline.is_aligned {
            self.vectors.for_each::<5>(&level, |batch| unroll!(5, |i| copy(batch[i])));
        } else {
            self.vectors.for_each::<5>(&level, |batch| unroll!(5, |i| copy_unaligned(batch[i])));
        }
        if level.rows != rows {
            self.for_each_beyond(rows, arriving, copy_unaligned);
        }
        shared::commit_copies();
    }

    /// Waits for the `rows` that were started last, which are arriving in the first of two
    /// buffers. They are complete in the second when it returns, and the first is free.
    ///
    /// # Safety
    /// The second buffer is not in use.
    #[inline(always)]
    pub unsafe fn finish(&self, rows: Range<u32>, buffers: &mut [Shared<u8>; 2]) {
        shared::wait_copies::<0>();
        thread::sync_threads();
        let ([arrived, spare], outline) = (*buffers, Outline::read(self.notes));
        let level = self.level_part(&outline, &rows, arrived);
        let is_level = level.rows == rows;
        if outline.is_aligned {
            *buffers = [spare, arrived];
        } else {
            let apart = spare.address().wrapping_sub(arrived.address()) as i32;
            let read = |place: Place| load_unaligned(place.tile.add(place.misalignment()));
            let write =
                |place: Place, vector: [u32; 4]| place.tile.offset(apart).cast().store(vector);
            // A row's last vector only feeds the one before it.
            if self.vectors.byte() < outline.bytes.end {
                self.vectors.transfer::<_, 3>(&level, read, write);
                if !is_level {
                    self.for_each_beyond(rows.clone(), arrived, |place| write(place, read(place)));
                }
            }
            thread::sync_threads();
        }
        self.fill_borders(&Part { rows, shared: buffers[1], ..level }, outline.bytes, is_level);
    }

    /// Fills what lies beside the bytes `inside`, and the rows of a constant border.
    #[inline(always)]
    unsafe fn fill_borders(&self, part: &Part, inside: Range<u32>, is_level: bool) {
        let [start, end, sides, _] = self.notes.add(NEEDED).load();
        let has_constant_rows = !is_level & (self.source.border == BorderMode::Constant);
        if (sides == sides::NONE) & !has_constant_rows {
            return;
        }
        if (sides == sides::IMAGE) | has_constant_rows {
            let source = self.noted_source();
            let input = &self.tile(&source, part.rows.clone(), part.shared);
            if sides == sides::IMAGE {
                elements::load_sides::<E, THREADS, 2>(input, start..end, inside.clone());
            }
            if has_constant_rows {
                elements::fill_rows::<E, THREADS>(input, inside);
            }
        }
        let (side, value) = (self.side.0, hint::pin(self.side.1));
        let write = |place: Place, element: E| place.tile.cast().store(element);
        if sides == sides::TILE {
            side.transfer::<_, 4>(
                part,
                |place| place.tile.offset(value as i32).cast().load(),
                write,
            );
        } else if sides == sides::CONSTANT {
            side.transfer::<_, 2>(part, |_| core::mem::transmute_copy(&value), write);
        }
        thread::sync_threads();
    }

    /// Those that a row's bytes may arrive in.
    #[inline(always)]
    fn vectors(Outline { bytes, is_aligned, .. }: &Outline) -> Range<u32> {
        bytes.start / 16..(bytes.end + if *is_aligned { 15 } else { 30 }) / 16
    }

    /// Those of the `rows` at `shared` that are level with the image.
    #[inline(always)]
    fn level_part(&self, outline: &Outline, rows: &Range<u32>, shared: Shared<u8>) -> Part {
        let stride = self.source.images.row_stride;
        outline.part(rows.start as i32..rows.end as i32, stride, shared, self.pitch)
    }

    /// Visits this thread's vectors of the other rows, each where the border takes it from.
    #[inline(always)]
    unsafe fn for_each_beyond(&self, rows: Range<u32>, shared: Shared<u8>, visit: impl Fn(Place)) {
        let (source, vectors) = (self.noted_source(), Self::vectors(&Outline::read(self.notes)));
        let (input, byte) = (self.tile(&source, rows, shared), self.vectors.byte());
        let map = ThreadMap::new::<THREADS>(vectors.end - vectors.start);
        let rows = if map.has_work() { input.tile.rows } else { 0 };
        elements::for_other_rows(
            &map,
            rows,
            input.level_rows(),
            #[inline(always)]
            |row| {
                if let Some(y) = input.source_row(row) {
                    let image =
                        input.image.offset(y * input.stride() + input.tile.left + i64::from(byte));
                    visit(Place {
                        image,
                        tile: shared.add(row * self.pitch + byte),
                        is_wanted: true,
                    });
                }
            },
        );
    }

    /// The source again, in a form from which the compiler can work out nothing beforehand.
    #[inline(always)]
    unsafe fn noted_source(&self) -> Source {
        let [height, width] = self.notes.add(EXTENT).cast().load();
        Source { height, width, pixel_bytes: hint::pin(self.source.pixel_bytes), ..*self.source }
    }

    /// The `rows` at `shared`.
    #[inline(always)]
    unsafe fn tile<'s>(
        &self,
        source: &'s Source,
        rows: Range<u32>,
        shared: Shared<u8>,
    ) -> InputTile<'s> {
        let [top, left]: [i64; 2] = self.notes.add(CORNER).cast().load();
        let (top, rows) = (top + i64::from(rows.start), rows.end - rows.start);
        let tile = Tile { shared, pitch: hint::pin(self.pitch), rows, top, left };
        InputTile { source, image: Global::at(self.notes.add(IMAGE).cast().load()), tile }
    }
}
