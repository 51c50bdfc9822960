//! Reads a block's part of one row after another, with its border resolved once for them all.
//!
//! ```text
//!  | warp 0                            | warp 1 ..
//!  | lanes 0..32 | lanes 0..32 |  ..   |             A thread has `RUN_PIXELS` elements, 32 apart.
//! ```

use super::policy::RUN_PIXELS;
use selvedge_kernel::{
    Global, Plain, Shared, WARP, block::tile::Source, hint, math, thread, unroll, warp,
};

/// In place of an element's number: it is the border's constant.
const CONSTANT: u32 = u32::MAX;

/// The elements of a row that a block takes.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// The first pixel, which may lie outside the image.
    pub left: i64,
    /// How many elements there are.
    pub len: u32,
    /// The first channel of each pixel that it takes, and how many of them.
    pub first_channel: u32,
    pub channels: u32,
    /// The channels that a pixel has.
    pub image_channels: u32,
}

/// A thread's part of a span.
pub(super) struct Gather {
    /// The place of its first element in the span.
    first: u32,
    /// Whether its warp has any.
    has_elements: bool,
    /// Whether its warp's elements are neighbours in the row.
    is_dense: bool,
    /// Where each lies in a row.
    elements: [u32; RUN_PIXELS],
    /// The channels of the first three, a byte each. They repeat after that, whatever their count.
    channels: u32,
}

impl Gather {
    /// `scratch` has a word for each of the block's elements.
    #[inline(always)]
    pub unsafe fn new(source: &Source, span: Span, scratch: Shared<u32>) -> Self {
        let warp_first = thread::index() / WARP * WARP * RUN_PIXELS as u32;
        let first = warp_first + warp::lane();
        let pixel_and_channel = |nth: u32| {
            let pixel = math::divide_small(first + nth * WARP, span.channels);
            let channel = first + nth * WARP - pixel * span.channels;
            (span.left + i64::from(pixel), span.first_channel + channel)
        };
        let number =
            |pixel: i64, channel| (pixel as u32).wrapping_mul(span.image_channels) + channel;
        let ((left, channel), (right, _)) =
            (pixel_and_channel(0), pixel_and_channel(RUN_PIXELS as u32 - 1));
        let has_gaps = (left < 0) | (right >= source.width) | (span.channels < span.image_channels);
        let (is_dense, has_elements) = (warp::ballot(has_gaps) == 0, warp_first < span.len);

        let mut elements = [CONSTANT; RUN_PIXELS];
        if is_dense {
            elements[0] = number(left, channel);
        } else if has_elements {
            // Through memory, so that the loop need not be unrolled.
            for nth in 0..hint::pin(RUN_PIXELS as u32) {
                hint::keep_rolled();
                let (pixel, channel) = pixel_and_channel(nth);
                let pixel = source.border.resolve(pixel, source.width);
                let element = pixel.map_or(CONSTANT, |pixel| number(pixel, channel));
                scratch.add(first + nth * WARP).store(element);
            }
            unroll!(RUN_PIXELS, |i| elements[i] = scratch.add(first + i as u32 * WARP).load());
        }
        let channels = channel | pixel_and_channel(1).1 << 8 | pixel_and_channel(2).1 << 16;
        Self { first, has_elements, is_dense, elements, channels }
    }

    /// From a row of `source`, or `None` for one that is constant. Each goes through `widen`.
    #[inline(always)]
    pub unsafe fn load<T: Plain, W: Plain + Default>(
        &self,
        source: &Source,
        row: Option<Global<u8>>,
        widen: impl Fn(T) -> W,
    ) -> [W; RUN_PIXELS] {
        let mut values = [W::default(); RUN_PIXELS];
        let start = row.unwrap_or(Global::at(0)).cast::<T>();
        if self.is_dense & self.has_elements & row.is_some() {
            let first = start.add(self.elements[0].into());
            unroll!(RUN_PIXELS, |i| values[i] =
                widen(first.add(i as u64 * u64::from(WARP)).load()));
        } else if self.has_elements {
            let mut constants = [W::default(); 3];
            unroll!(3, |i| {
                let channel = hint::pin(self.channels) >> (8 * i) & 3;
                constants[i] = widen(source.constant_at(channel * size_of::<T>() as u32));
            });
            unroll!(RUN_PIXELS, |i| {
                let element = hint::pin(self.elements[i]);
                values[i] = constants[i % 3];
                if row.is_some() & (element != CONSTANT) {
                    values[i] = widen(start.add(element.into()).load());
                }
            });
        }
        values
    }

    /// Writes a value for each of its elements into `span`.
    #[inline(always)]
    pub unsafe fn publish<T: Plain>(&self, span: Shared<T>, value: impl Fn(usize) -> T) {
        unroll!(RUN_PIXELS, |i| span.add(self.first + i as u32 * WARP).store(value(i)));
    }
}
