//! The part of the image that a block of the second pass makes.

use super::{gather::Span, output, params::Params};
use selvedge_kernel::{Global, Shared, block::tile::TileIndex, hint, math};

/// A segment of each row of a strip.
pub(super) struct Segment {
    /// The input that a row needs.
    pub span: Span,
    /// The pixels of output across it.
    pub pixels: u32,
    /// Its first row of output, and how many it has.
    pub top: i64,
    pub rows: u32,
    /// Where its first element goes.
    corner: Global<u8>,
    /// A bit for each of its rows that may be written.
    written_rows: u32,
    /// The first byte of a staged row that may be written, and the one past the last.
    written: [u32; 2],
}

impl Segment {
    #[inline(always)]
    pub fn new(params: &Params, index: TileIndex) -> Self {
        let Params { ref source, ref output, channels, block_channels, .. } = *params;
        let (images, size) = (&output.target.images, output.element.size() as u32);
        let parts = math::divide_small(channels, block_channels).max(1);
        let (segment, first_channel) = (index.across as u32 / parts, index.across as u32 % parts);
        let left = i64::from(segment) * i64::from(params.segment_pixels);
        let pixels = (source.width - left).min(params.segment_pixels.into()) as u32;
        let span = Span {
            left: left - i64::from(params.reach[1]),
            len: (pixels + params.size[1] - 1) * block_channels,
            first_channel,
            channels: block_channels,
            image_channels: channels,
        };

        let pixel_bytes = channels * size;
        let written = |byte: i64| {
            let byte = (byte - left * i64::from(pixel_bytes)).max(0);
            byte.min((pixels * pixel_bytes).into()) as u32 / pixel_bytes.max(1)
                * block_channels
                * size
        };
        let top = index.down as i64 * i64::from(params.strip_rows);
        let rows_above = |row: i64| ((1u64 << (row - top).clamp(0, 32)) - 1) as u32;
        let corner = left * i64::from(pixel_bytes) + i64::from(first_channel * size);
        Self {
            span,
            pixels,
            top,
            rows: (source.height - top).min(params.strip_rows.into()) as u32,
            corner: images.image(index.image).offset(top * images.row_stride + corner),
            written_rows: rows_above(output.target.rows[1]) & !rows_above(output.target.rows[0]),
            written: [written(output.target.bytes[0]), written(output.target.bytes[1])],
        }
    }

    /// Where the first element of one of its rows goes.
    #[inline(always)]
    pub fn destination(&self, params: &Params, row: u32) -> Global<u8> {
        self.corner.offset(i64::from(row) * params.output.target.images.row_stride)
    }

    /// Whether all of it may be written, and its rows are whole vectors of bytes in the target.
    #[inline(always)]
    pub fn is_vectors_of_bytes(&self, params: &Params) -> bool {
        let (output, len) = (&params.output, self.pixels * params.channels);
        let offsets = self.corner.address() as u32 | output.target.images.row_stride as u32 | len;
        (output.element.size() == 1)
            & offsets.is_multiple_of(16)
            & (self.written[0] == 0)
            & (self.written[1] == len)
            & (self.written_rows.trailing_ones() >= self.rows)
    }

    /// The block copies one of its rows from `staged` into the target.
    #[inline(always)]
    pub unsafe fn write(&self, params: &Params, row: u32, staged: Shared<u8>) {
        let Params { ref output, channels, block_channels, .. } = *params;
        let (to, size) = (self.destination(params, row), output.element.size() as u32);
        if self.written_rows >> row & 1 != 0 {
            // Pinned, or what follows from them is kept in registers from row to row, and spills.
            let bytes = hint::pin(self.written[0])..hint::pin(self.written[1]);
            if block_channels == channels {
                output::write_dense(staged, to, bytes);
            } else {
                output::write_channel(staged, to, bytes, size, channels);
            }
        }
    }
}
