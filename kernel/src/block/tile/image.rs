//! Where images lie in global memory, and a tile of one in shared memory.

use super::border::BorderMode;
use crate::{Global, Plain, Shared};

/// Where a batch of images lies. Strides count bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Images {
    /// The first pixel of the first image.
    pub data: Global<u8>,
    /// From one row to the next.
    pub row_stride: i64,
    /// Along the outer and the inner batch axis.
    pub batch_strides: [i64; 2],
}

impl Images {
    /// The first pixel of the image at these positions of the two batch axes.
    #[inline(always)]
    pub fn image(&self, [outer, inner]: [u64; 2]) -> Global<u8> {
        self.data
            .offset(outer as i64 * self.batch_strides[0] + inner as i64 * self.batch_strides[1])
    }
}

/// The images that a filter reads, and what lies beyond their edges.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// Where they lie.
    pub images: Images,
    /// Rows in an image.
    pub height: i64,
    /// Pixels in a row.
    pub width: i64,
    /// Bytes in a pixel, at most 16.
    pub pixel_bytes: u32,
    /// How positions outside are filled.
    pub border: BorderMode,
    /// The bytes of a constant border's pixel.
    pub constant: [u64; 2],
}

impl Source {
    /// The element that starts `within` bytes into a constant border's pixel.
    #[inline(always)]
    pub fn constant_at<E: Plain>(&self, within: u32) -> E {
        const { assert!(size_of::<E>() <= size_of::<u64>()) };
        let half = if within < 8 { self.constant[0] } else { self.constant[1] };
        // SAFETY: an `E` is no larger than the half, and any bits make one.
        unsafe { core::mem::transmute_copy(&(half >> (within % 8 * 8))) }
    }
}

/// The images that a filter writes, and the part of each that it may write.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Where they lie.
    pub images: Images,
    /// The first row to write, and the one past the last.
    pub rows: [i64; 2],
    /// The first byte of a row to write, and the one past the last.
    pub bytes: [i64; 2],
}

/// A rectangle of an image, held in shared memory.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// Its first byte, aligned to 16.
    pub shared: Shared<u8>,
    /// Bytes from one of its rows to the next, a multiple of 16.
    pub pitch: u32,
    /// How many rows it has.
    pub rows: u32,
    /// The image row of its first row. It may lie outside the image.
    pub top: i64,
    /// The place in an image row of its first byte. It may lie outside the image.
    pub left: i64,
}
