//! Brings taps and tiles of input into shared memory.

use super::{RUN, THREADS};
use crate::{
    arch::{Global, Plain, Shared, hint, shared, thread},
    image::{Source, Tile, load_tile},
};

/// Shared memory for `count` taps, which are read four at a time and one read ahead.
pub const fn tap_bytes(count: u32) -> u32 {
    (count.next_multiple_of(4) + 4) * 4
}

/// Starts to copy `count` taps, rounded up to a multiple of four, in the group that the next tile
/// commits.
#[inline(always)]
pub unsafe fn load_taps(to: Shared<f32>, from: Global<f32>, count: u32) {
    let mut tap = thread::index() * 4;
    while tap < count {
        hint::keep_rolled();
        shared::copy_async::<[f32; 4]>(to.add(tap).cast(), from.add(tap.into()).cast());
        tap += THREADS * 4;
    }
}

/// The part of an image that a block's windows cover.
pub struct Patch {
    /// Where it goes. The tile starts at the aligned address before the first window.
    tile: Tile,
    /// The bytes from there to the first window.
    skew: u32,
    /// The bytes that the windows cover beyond the block's own elements.
    halo: u32,
}

impl Patch {
    /// For windows whose first starts at byte `tile.left` of a row of `image`.
    #[inline(always)]
    pub fn new(image: Global<u8>, tile: Tile, halo: u32) -> Self {
        let skew = image.offset(tile.left).address() as u32 % 16;
        Self { tile: Tile { left: tile.left - i64::from(skew), ..tile }, skew, halo }
    }

    /// Starts the load, as `load_tile` does, and gives the first window's corner. Only `outputs`
    /// elements across have windows in use.
    #[inline(always)]
    pub unsafe fn load<E: Plain>(
        &self,
        source: &Source,
        image: Global<u8>,
        outputs: u32,
    ) -> Shared<E> {
        let (first, stride) = (self.first_byte(source, image), source.images.row_stride);
        let extra_runs = self.extra_runs(self.skew);
        let inside = self.is_inside::<E>(source, extra_runs);
        if inside & (stride % 16 == 0) {
            self.copy_runs::<E>(first, stride, extra_runs);
        } else if inside & (size_of::<E>() == 4) {
            self.copy_words(first, stride);
        } else {
            self.load_any::<E>(source, image, outputs);
        }
        self.tile.shared.add(self.skew).cast()
    }

    /// As [`load`](Self::load), for a thread that reads only `row` of the tile, whose first window
    /// it gives. Each row may then keep its own alignment, and none needs to be shifted.
    #[inline(always)]
    pub unsafe fn load_ragged<E: Plain>(
        &self,
        source: &Source,
        image: Global<u8>,
        outputs: u32,
        row: u32,
    ) -> Shared<E> {
        let (first, stride) = (self.first_byte(source, image), source.images.row_stride);
        let extra_runs = self.extra_runs(if stride % 16 == 0 { self.skew } else { 15 });
        let skew = if self.is_inside::<E>(source, extra_runs) {
            self.copy_runs::<E>(first, stride, extra_runs);
            first.offset(i64::from(row) * stride).address() as u32 % 16
        } else {
            self.load_any::<E>(source, image, outputs);
            self.skew
        };
        self.tile.shared.add(row * self.tile.pitch + skew).cast()
    }

    #[inline(always)]
    fn first_byte(&self, source: &Source, image: Global<u8>) -> Global<u8> {
        image.offset(
            self.tile.top * source.images.row_stride + self.tile.left + i64::from(self.skew),
        )
    }

    /// The runs of 16 bytes that a row needs beyond those of the block's own elements.
    #[inline(always)]
    fn extra_runs(&self, skew: u32) -> u32 {
        (skew + self.halo + 15) >> 4
    }

    /// Whether the tile is of full height, and clear of every border.
    #[inline(always)]
    fn is_inside<E>(&self, source: &Source, extra_runs: u32) -> bool {
        let Tile { rows, top, left, .. } = self.tile;
        let bytes = self.skew + THREADS * size_of::<E>() as u32 + extra_runs * 16;
        (rows >= RUN as u32)
            & (top | left >= 0)
            & (top + i64::from(rows) <= source.height)
            & (left + i64::from(bytes) <= source.width * i64::from(source.pixel_bytes))
    }

    #[inline(always)]
    unsafe fn load_any<E: Plain>(&self, source: &Source, image: Global<u8>, outputs: u32) {
        let [skew, rows, outputs] =
            [hint::pin(self.skew), hint::pin(self.tile.rows), hint::pin(outputs)];
        let tile = Tile { left: hint::pin_i64(self.tile.left), rows, ..self.tile };
        let image = Global::at(hint::pin_i64(image.address() as i64) as u64);
        let needed = skew..skew + outputs * size_of::<E>() as u32 + self.halo;
        load_tile::<E, THREADS>(source, image, &tile, needed);
    }

    /// Copies each row from the aligned address before its first window. Most runs are dealt out in
    /// a fixed pattern of whole cache lines, which needs no division; the few on either side follow.
    #[inline(always)]
    unsafe fn copy_runs<E>(&self, first: Global<u8>, stride: i64, extra_runs: u32) {
        let Tile { shared: tile, pitch, rows, .. } = self.tile;
        let across = THREADS * size_of::<E>() as u32 / 16;
        let before = ((first.address() as u32 / 16).wrapping_neg() % 8).min(extra_runs);
        let place = |row: u32, run: u32| {
            (
                tile.add(row * pitch + run * 16),
                first.offset(i64::from(row) * stride + i64::from(run * 16)),
            )
        };
        let copy = |(to, from): (Shared<u8>, Global<u8>)| {
            shared::copy_with_line(to.cast(), Global::at(from.address() & !15));
        };

        let (thread, step) = (hint::pin(thread::index()), THREADS / across);
        let mut next = place(thread / across, before + thread % across);
        let mut copy_next = || {
            copy(next);
            next = (next.0.add(step * pitch), next.1.offset(i64::from(step) * stride));
        };
        crate::unroll!(8, |i| if i as u32 * step < RUN as u32 {
            copy_next();
        });
        let mut row = RUN as u32 + thread / across;
        while row < rows {
            hint::keep_rolled();
            copy_next();
            row += step;
        }

        let mut run = thread % 2;
        while (run < extra_runs) & (thread / 2 < rows) {
            hint::keep_rolled();
            copy(place(thread / 2, if run < before { run } else { run + across }));
            run += 2;
        }
        shared::commit_copies();
    }

    /// Copies rows of `f32` at any alignment.
    #[inline(always)]
    unsafe fn copy_words(&self, first: Global<u8>, stride: i64) {
        let Tile { shared: tile, pitch, rows, .. } = self.tile;
        let thread = hint::pin(thread::index());
        let place = |row: u32, byte: u32| {
            let from = first.offset(i64::from(row) * stride + i64::from(byte));
            (tile.add(row * pitch + self.skew + byte).cast::<u32>(), from.cast::<u32>())
        };
        let (mut to, mut from) = place(0, thread * 4);
        for _ in 0..rows {
            shared::copy_async(to, from);
            (to, from) = (to.byte_offset(pitch as i32), from.byte_offset(stride));
        }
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
