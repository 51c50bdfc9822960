//! Where a group's pixels come from, once the side borders are resolved.
//!
//! A group that crosses an edge is loaded by the element, which holds up its warp. But a border's pixels
//! mostly lie close together, and two instructions put eight bytes in any order. So a group of bytes is
//! *moved* to the pixels that it needs, and loaded like any other:
//!
//! ```text
//!   wanted   . . 2 1 | 0 1 2 3 4 ..        under Reflect101, where the taps reach two pixels
//!   loaded           | 0 1 2 3 |           and its selector is 2 2 2 1
//! ```

use super::frame::Frame;
use crate::{Shared, hint, thread};

/// The most bytes that a selector orders.
pub(super) const MOVED_BYTES: usize = 8;

/// Those of one group.
pub(super) struct Columns {
    /// The column that it is loaded from.
    pub first: i32,
    /// For each pixel, how far from that one its input lies. A constant names some pixel too.
    pub table: Shared<i32>,
    /// Whether those are the pixels of the image from `first` on.
    pub is_whole: bool,
    /// A bit for each that is a border's constant.
    pub constants: u32,
    /// Four bits for each pixel, with its place among those that are loaded.
    pub selector: u32,
}

impl Columns {
    /// For `V` pixels from column `left`, of which none past `reach` beyond the image is used. They take the
    /// place of this thread's last.
    #[inline(always)]
    pub unsafe fn new<const V: usize>(
        frame: &Frame,
        left: i32,
        reach: i32,
        may_move: bool,
    ) -> Self {
        let (table, width) =
            (frame.storage.columns().add(thread::index() * V as u32), frame.size[1] as i32);
        let is_whole = (left >= 0) & (left + V as i32 <= width);
        let mut columns =
            Self { first: left, table, is_whole, constants: 0, selector: 0x7654_3210 };
        if !is_whole {
            let (mut least, mut most) = (i32::MAX, 0);
            for pixel in 0..hint::pin(V as u32) {
                hint::keep_rolled();
                let source = frame.edges[1]
                    .resolve((left + pixel as i32).max(-reach).min(width - 1 + reach));
                let x = source.unwrap_or(0) as i32;
                columns.constants |= u32::from(source.is_none()) << pixel;
                table.add(pixel).store(x - left);
                (least, most) = (least.min(x), most.max(x));
            }
            if may_move & (columns.constants == 0) & (most - least < V as i32) & (width >= V as i32)
            {
                columns.move_to::<V>([least, most], width);
            }
        }
        if columns.is_whole {
            for first in (0..V as i32).step_by(4) {
                table.offset(first).cast().store([first, first + 1, first + 2, first + 3]);
            }
        }
        columns
    }

    /// To a multiple of `V`, if that holds all its sources.
    #[inline(always)]
    unsafe fn move_to<const V: usize>(&mut self, [least, most]: [i32; 2], width: i32) {
        let aligned = least & -(V as i32);
        let first = if most < aligned + V as i32 { aligned } else { least }.min(width - V as i32);
        self.selector = 0;
        for pixel in 0..V as u32 {
            self.selector |=
                ((self.table.add(pixel).load() + self.first - first) as u32) << (4 * pixel);
        }
        (self.first, self.is_whole) = (first, true);
    }
}
