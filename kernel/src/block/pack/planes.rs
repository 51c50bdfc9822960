//! The gathered windows of a pack, as the sums read them.
//!
//! Each column of elements is dense, so a line of taps slides down it after a few wide loads, whatever
//! the channels and the anchor. A cell is two neighbouring pixels wide, which share those loads. So
//! that the lanes of a warp read neighbouring columns, even and odd pixels lie apart:
//!
//! ```text
//!   even pixels                         odd pixels
//!   image 0       image 1               image 0       image 1
//!   |0|2|4|6|     |0|2|4|6|     ..      |1|3|5|7|     |1|3|5|7|      each a column for each channel
//! ```

use super::{
    cells::{Cell, Destination},
    gather::Column,
};
use crate::Shared;

/// Distances between columns, in bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Planes {
    /// To the next channel.
    pub channel_pitch: u32,
    /// To the next pixel but one.
    pub pair_pitch: u32,
    /// To the next image.
    pub image_pitch: u32,
    /// From an even pixel to the next.
    pub odd_offset: u32,
}

impl Planes {
    /// The top of a column, in planes that start at `base`.
    #[inline(always)]
    pub fn column<Q>(&self, base: Shared<u8>, column: Column) -> Shared<Q> {
        let Column { image, pixel, channel } = column;
        let pixel = pixel / 2 * self.pair_pitch + pixel % 2 * self.odd_offset;
        base.add(image * self.image_pitch + pixel + channel * self.channel_pitch).cast()
    }

    /// The first quad of a cell's left column.
    #[inline(always)]
    pub fn under<Q>(&self, base: Shared<u8>, cell: &Cell) -> Shared<Q> {
        self.column(base, cell.left).add(cell.quad)
    }

    /// From the step to one pixel, the step to the next. The first is `odd_offset`.
    #[inline(always)]
    pub fn next_step(&self, step: i32) -> i32 {
        self.pair_pitch as i32 - step
    }
}

/// Planes of 4-byte elements, and their start.
impl Destination for (&Planes, Shared<u8>) {
    #[inline(always)]
    fn element(&self, column: Column, row: u32) -> Shared<u8> {
        self.0.column::<u32>(self.1, column).add(row).cast()
    }

    #[inline(always)]
    fn row_pitch(&self) -> u32 {
        4
    }

    #[inline(always)]
    fn is_paired(&self) -> bool {
        false
    }
}
