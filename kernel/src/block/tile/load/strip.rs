//! Loads a tall tile a part at a time, with all its loads asynchronous.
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

/// A tall tile of elements `E`, for a block of `THREADS` threads.
pub struct InputStrip<'a, E, const THREADS: u32> {
    source: &'a Source,
    pitch: u32,
    /// Its outline, which is what of it is needed and in the image. Three more vectors follow, for
    /// [`with_tile`](Self::with_tile).
    notes: Shared<[u32; 4]>,
    vectors: Walk,
    sides: Sides,
    /// This thread's column of the sides, and the constant for it or the bytes to its source.
    side: (Walk, u32),
    element: PhantomData<E>,
}

/// Where the side borders come from.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sides {
    None,
    Constant,
    Tile,
    /// Their pixels are not all in the tile, or are too many for a column a thread.
    Image,
}

impl<'a, E: Plain, const THREADS: u32> InputStrip<'a, E, THREADS> {
    /// For the bytes `needed` of each row of `whole`, whose own shared memory is 80 bytes for the
    /// strip's notes.
    ///
    /// # Safety
    /// - The whole block calls it and every other method alike, and passes a barrier after it.
    /// - As [`InputTile::load`], and `needed` holds a byte of the image. `E` has at most 4 bytes.
    /// - The pitch has a vector to spare past `needed`, and at most `THREADS` of them.
    /// - The stride is below `MAX_STRIP_STRIDE` in size.
    #[inline(always)]
    pub unsafe fn new(whole: InputTile<'a>, needed: Range<u32>) -> Self {
        let InputTile { source, image, tile } = whole;
        let notes = tile.shared.cast::<[u32; 4]>();
        let clip =
            |place: i64| (place - tile.left).max(needed.start.into()).min(needed.end.into()) as u32;
        let (inside, is_aligned) = (clip(0)..clip(whole.row_bytes()), whole.is_aligned());
        let outline = Outline {
            corner: whole.address_of(0, 0),
            rows: whole.level_rows(),
            bytes: inside.clone(),
            is_aligned,
        };
        outline.write(notes);
        if thread::index() == 0 {
            let (more, needed) =
                (notes.add(2).cast(), i64::from(needed.end) << 32 | i64::from(needed.start));
            more.store([tile.top, tile.left]);
            more.add(1).store([image.address() as i64, needed]);
            more.add(2).store([source.height, source.width]);
        }
        let vectors = Self::vectors(&outline);
        let vectors =
            Walk::new::<THREADS>(vectors.end - vectors.start, |i| (vectors.start + i) * 16);

        let (size, width) = (size_of::<E>() as u32, inside.end - inside.start);
        let (left, right) = (inside.start - needed.start, needed.end - inside.end);
        let is_near = (left.max(right) + 2 * source.pixel_bytes <= width)
            & ((source.border != BorderMode::Wrap) | (i64::from(width) == whole.row_bytes()));
        let sides = match (left + right) / size {
            0 => Sides::None,
            columns if columns > THREADS => Sides::Image,
            _ if source.border == BorderMode::Constant => Sides::Constant,
            _ if is_near => Sides::Tile,
            _ => Sides::Image,
        };
        let mut side = (vectors, 0);
        if matches!(sides, Sides::Constant | Sides::Tile) {
            let byte = |i: u32| needed.start + i * size + if i * size < left { 0 } else { width };
            side.0 = Walk::new::<THREADS>((left + right) / size, byte);
            let (pixel, within) =
                pixel_and_byte(tile.left + i64::from(side.0.byte()), source.pixel_bytes);
            side.1 = match source.border.resolve(pixel, source.width) {
                Some(x) => ((x - pixel) as u32).wrapping_mul(source.pixel_bytes),
                None => elements::constant(source, within),
            };
        }
        Self { source, pitch: tile.pitch, notes, vectors, sides, side, element: PhantomData }
    }

    /// Starts to copy some `rows` into `arriving`, and commits that as a group.
    ///
    /// # Safety
    /// Those rows of shared memory are not in use.
    #[inline(always)]
    pub unsafe fn start(&self, rows: Range<u32>, arriving: Shared<u8>) {
        let outline = Outline::read(self.notes);
        let inside = &outline.bytes;
        let copy = |place: Place, byte: u32| {
            // Only a vector that holds a byte of the image may be read.
            let last = (byte + 15).wrapping_sub(inside.start + place.misalignment());
            if place.is_wanted & (last < inside.end - inside.start + 15) {
                shared::copy_with_line(
                    place.tile.cast::<[u32; 4]>(),
                    Global::at(place.image.address() & !15),
                );
            }
        };
        let level = self.level_part(&outline, &rows, arriving);
        if outline.is_aligned {
            self.vectors.for_each::<5>(
                &level,
                #[inline(always)]
                |batch| {
                    unroll!(5, |i| if batch[i].is_wanted {
                        shared::copy_with_line(
                            batch[i].tile.cast::<[u32; 4]>(),
                            batch[i].image.cast(),
                        );
                    });
                },
            );
        } else {
            self.vectors.for_each::<5>(
                &level,
                #[inline(always)]
                |batch| {
                    unroll!(5, |i| copy(batch[i], self.vectors.byte()));
                },
            );
        }
        if level.rows != rows {
            self.for_each_beyond(rows, arriving, copy);
        }
        shared::commit_copies();
    }

    /// Waits for the `rows` that were started last, which are arriving in the first of two
    /// buffers. They are complete in the second when it returns, and the first is free.
    ///
    /// # Safety
    /// The second buffer is not in use. There may be no rows, and then none were started.
    #[inline(always)]
    pub unsafe fn finish(&self, rows: Range<u32>, buffers: &mut [Shared<u8>; 2]) {
        shared::wait_copies::<0>();
        thread::sync_threads();
        let ([arrived, spare], outline) = (*buffers, Outline::read(self.notes));
        let inside = &outline.bytes;
        let level = self.level_part(&outline, &rows, arrived);
        let is_level = level.rows == rows;
        if outline.is_aligned {
            *buffers = [spare, arrived];
        } else {
            let read = |place: Place| load_unaligned(place.tile.add(place.misalignment()));
            let write = |place: Place, vector: [u32; 4]| {
                place
                    .tile
                    .offset(spare.address().wrapping_sub(arrived.address()) as i32)
                    .cast()
                    .store(vector);
            };
            if self.vectors.byte() < inside.end {
                self.vectors.transfer::<_, 3>(&level, read, write);
            }
            if !is_level {
                self.for_each_beyond(
                    rows.clone(),
                    arrived,
                    #[inline(always)]
                    |place, byte| {
                        if byte < inside.end {
                            write(place, read(place));
                        }
                    },
                );
            }
            thread::sync_threads();
        }

        let has_constant_rows = !is_level & (self.source.border == BorderMode::Constant);
        if (self.sides == Sides::None) & !has_constant_rows {
            return;
        }
        if (self.sides == Sides::Image) | has_constant_rows {
            self.with_tile(
                rows.clone(),
                buffers[1],
                #[inline(always)]
                |input, needed| {
                    if self.sides == Sides::Image {
                        elements::load_sides::<E, THREADS, 2>(input, needed, inside.clone());
                    }
                    if has_constant_rows {
                        elements::fill_rows::<E, THREADS>(input, inside.clone());
                    }
                },
            );
        }
        let (side, value) = (self.side.0, hint::pin(self.side.1));
        let all = Part { rows, shared: buffers[1], ..level };
        let write = |place: Place, element: E| place.tile.cast().store(element);
        if self.sides == Sides::Tile {
            side.transfer::<_, 4>(
                &all,
                |place| place.tile.offset(value as i32).cast().load(),
                write,
            );
        } else if self.sides == Sides::Constant {
            side.transfer::<_, 2>(&all, |_| core::mem::transmute_copy(&value), write);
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
        outline.part(
            rows.start as i32..rows.end as i32,
            self.source.images.row_stride,
            shared,
            self.pitch,
        )
    }

    /// Visits this thread's vectors of the other rows, each where the border takes it from, and
    /// with its byte of the row.
    #[inline(always)]
    unsafe fn for_each_beyond(
        &self,
        rows: Range<u32>,
        shared: Shared<u8>,
        visit: impl Fn(Place, u32),
    ) {
        self.with_tile(
            rows,
            shared,
            #[inline(always)]
            |input, _| {
                let vectors = Self::vectors(&Outline::read(self.notes));
                let (map, byte) =
                    (ThreadMap::new::<THREADS>(vectors.end - vectors.start), self.vectors.byte());
                let rows = if map.has_work() { input.tile.rows } else { 0 };
                elements::for_other_rows(
                    &map,
                    rows,
                    input.level_rows(),
                    #[inline(always)]
                    |row| {
                        if let Some(y) = input.source_row(row) {
                            let image = input
                                .image
                                .offset(y * input.stride() + input.tile.left + i64::from(byte));
                            visit(
                                Place {
                                    image,
                                    tile: shared.add(row * self.pitch + byte),
                                    is_wanted: true,
                                },
                                byte,
                            );
                        }
                    },
                );
            },
        );
    }

    /// Gives `work` the `rows` at `shared` as a tile, and the bytes needed of each.
    #[inline(always)]
    unsafe fn with_tile(
        &self,
        rows: Range<u32>,
        shared: Shared<u8>,
        work: impl Fn(&InputTile<'_>, Range<u32>),
    ) {
        let more = self.notes.add(2).cast::<[i64; 2]>();
        let ([top, left], [image, needed]) = (more.load(), more.add(1).load());
        let [height, width] = more.add(2).load();
        let source = &Source {
            height,
            width,
            pixel_bytes: hint::pin(self.source.pixel_bytes),
            ..*self.source
        };
        let (top, rows) = (top + i64::from(rows.start), rows.end - rows.start);
        let tile = Tile { shared, pitch: hint::pin(self.pitch), rows, top, left };
        work(
            &InputTile { source, image: Global::at(image as u64), tile },
            needed as u32..(needed >> 32) as u32,
        );
    }
}
