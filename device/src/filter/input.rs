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

    /// The first window's corner.
    #[inline(always)]
    pub fn corner<E>(&self) -> Shared<E> {
        self.tile.shared.add(self.skew).cast()
    }

    /// Starts the load, as `load_tile` does. Only `outputs` elements across have windows in use.
    #[inline(always)]
    pub unsafe fn load<E: Plain>(&self, source: &Source, image: Global<u8>, outputs: u32) {
        let (tile, size) = (&self.tile, size_of::<E>() as u32);
        let extra_runs = (self.skew + self.halo + 15) >> 4;
        let right = tile.left + i64::from(THREADS * size + extra_runs * 16);
        let inside = (tile.rows >= RUN as u32)
            & (tile.top | tile.left >= 0)
            & (tile.top + i64::from(tile.rows) <= source.height)
            & (right <= source.width * i64::from(source.pixel_bytes));
        let stride = source.images.row_stride;
        let corner = image.offset(tile.top * stride + tile.left);
        if inside & (stride % 16 == 0) {
            self.copy_runs::<E>(corner, stride, extra_runs);
        } else if inside & (size == 4) {
            self.copy_words(corner, stride);
        } else {
            let [skew, rows, outputs] =
                [hint::pin(self.skew), hint::pin(tile.rows), hint::pin(outputs)];
            let tile = Tile { left: hint::pin_i64(tile.left), rows, ..*tile };
            let image = Global::at(hint::pin_i64(image.address() as i64) as u64);
            return load_tile::<E, THREADS>(
                source,
                image,
                &tile,
                skew..skew + outputs * size + self.halo,
            );
        }
        shared::commit_copies();
    }

    /// For aligned rows inside the image. Most runs are dealt out in a fixed pattern of whole cache
    /// lines, which needs no division; the few on either side follow.
    #[inline(always)]
    unsafe fn copy_runs<E>(&self, corner: Global<u8>, stride: i64, extra_runs: u32) {
        let Tile { shared: tile, pitch, rows, .. } = self.tile;
        let across = THREADS * size_of::<E>() as u32 / 16;
        let before = ((corner.address() as u32).wrapping_neg() / 16 % 8).min(extra_runs);
        let place = |row: u32, run: u32| {
            let to = tile.add(row * pitch + run * 16).cast::<[u32; 4]>();
            (to, corner.offset(i64::from(row) * stride + i64::from(run * 16)).cast::<[u32; 4]>())
        };

        let (thread, step) = (hint::pin(thread::index()), THREADS / across);
        let (mut to, mut from) = place(thread / across, before + thread % across);
        let mut copy_next = || {
            shared::copy_async(to, from);
            (to, from) =
                (to.byte_offset((step * pitch) as i32), from.byte_offset(i64::from(step) * stride));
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
            let (to, from) = place(thread / 2, if run < before { run } else { run + across });
            shared::copy_async(to, from);
            run += 2;
        }
    }

    /// For rows of `f32` inside the image, at any alignment.
    #[inline(always)]
    unsafe fn copy_words(&self, corner: Global<u8>, stride: i64) {
        let Tile { pitch, rows, .. } = self.tile;
        let thread = hint::pin(thread::index());
        let place = |row: u32, byte: u32| {
            let from = corner.offset(i64::from(row) * stride + i64::from(self.skew + byte));
            (self.corner::<u8>().add(row * pitch + byte).cast::<u32>(), from.cast::<u32>())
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
    }
}
