//! The image between two launches of one filter.

use crate::{
    ElementType, Result, Stream,
    element::decode,
    ops::image::{ImageShape, Job},
    tensor::RawTensor,
};
use selvedge_kernel::block::tile::{Images, Source, Target};

/// Dense images of `f32`, or of sums as wide, between two launches of a job.
pub(super) struct Intermediate {
    memory: RawTensor,
    images: Images,
    shape: ImageShape,
}

impl Intermediate {
    pub fn new(stream: &Stream, job: &Job<'_>, [height, width]: [usize; 2]) -> Result<Self> {
        let row_bytes = width.saturating_mul(job.shape.channels * size_of::<f32>());
        let (memory, images) = job.scratch(stream, [height, row_bytes], 1)?;
        Ok(Self { memory, images, shape: ImageShape { height, width, ..job.shape } })
    }

    /// The job, with all of these in place of its output.
    pub fn written_by<'a>(&'a mut self, job: &Job<'a>) -> Job<'a> {
        let Self { images, shape, .. } = *self;
        let target =
            Target { images, rows: [0, shape.height as i64], bytes: [0, images.row_stride] };
        Job { target, shape, output: self.memory.span(), ..*job }
    }

    /// The job, with these in place of its input.
    pub fn read_by<'a>(&'a self, job: &Job<'a>) -> Job<'a> {
        let Self { images, shape, .. } = *self;
        let [height, width] = [shape.height, shape.width].map(|len| len as i64);
        let pixel_bytes = (shape.channels * size_of::<f32>()) as u32;
        let source = Source { images, height, width, pixel_bytes, ..job.source };
        Job { source, input: self.memory.view(), ..*job }
    }
}

/// The channels of a constant border, for an image of `element`s.
pub(super) fn constant_channels(source: &Source, element: ElementType) -> [f32; 4] {
    let pixel = source.constant;
    let (pixel, bits) = (u128::from(pixel[1]) << 64 | u128::from(pixel[0]), 8 * element.size());
    std::array::from_fn(|channel| {
        let low = pixel.unbounded_shr((channel * bits) as u32) as u64;
        decode(low.to_le_bytes(), element) as f32
    })
}
