//! Tensors as the kernels see them.

use crate::{Region, tensor::RawView};
use selvedge_kernel::fused::{Access, View};

/// What the images of one call have in common.
#[derive(Clone, Debug)]
pub(crate) struct Extent {
    pub images: usize,
    /// Height and width.
    pub size: [usize; 2],
    /// The outputs to make.
    pub region: Region,
}

/// A tensor, with the parts that its axes play. Those of the batch come first.
#[derive(Clone, Copy)]
pub(crate) struct ImageView<R> {
    pub raw: R,
    /// That of the columns follows it.
    pub row_axis: usize,
    pub channel_axis: Option<usize>,
}

impl ImageView<RawView<'_>> {
    pub(super) fn batch_rank(&self) -> usize {
        self.channel_axis.map_or(self.row_axis, |axis| axis.min(self.row_axis))
    }

    pub(super) fn channels(&self) -> usize {
        self.channel_axis.map_or(1, |axis| self.raw.layout.shape()[axis])
    }

    /// For groups of so many pixels.
    pub(super) fn describe(&self, group: usize) -> View {
        // The stride of an axis of length 1 is never taken, and must not cost the view its alignment.
        let stride = |axis: usize| match self.raw.layout.shape()[axis] {
            1 => 0,
            _ => self.raw.byte_stride(axis),
        };
        let (size, channels) = (self.raw.element.size() as i64, self.channels() as i64);
        let (pixel_stride, channel_stride) =
            (stride(self.row_axis + 1), self.channel_axis.map_or(0, stride));
        let (order, between_runs) = match channels == 1 || channel_stride == size {
            true if pixel_stride == channels * size => (Access::INTERLEAVED, 0),
            _ if pixel_stride == size && channels > 1 => (Access::PLANAR, channel_stride),
            _ => (0, 0),
        };
        let starts = (0..self.batch_rank()).chain([self.row_axis]).map(stride);
        let starts = starts
            .fold(self.raw.address | between_runs as u64, |bits, stride| bits | stride as u64);
        let is_aligned =
            order != 0 && starts.is_multiple_of(Access::unit(group * pixel_stride as usize) as u64);
        View {
            data: self.raw.pointer(),
            row_stride: stride(self.row_axis),
            pixel_stride,
            channel_stride,
            access: order | if is_aligned { Access::ALIGNED } else { 0 },
        }
    }
}
