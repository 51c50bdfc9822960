//! The work of the kernels that are tuned for one set of taps and dense rows of a few channels.

use super::{
    border::Border,
    layout::{Addressing, ImageLayout, ImageShape, MAX_JOB_CHANNELS},
    stencil::Stencil,
};
use crate::{
    Result, Stream,
    tensor::{RawSpan, RawTensor, RawView},
};
use selvedge_kernel::block::tile::{BorderMode, Images, Source, Target, Tiling};

/// A checked, non-empty piece of filtering, in the kernels' terms.
pub(crate) struct Job<'a> {
    pub source: Source,
    pub target: Target,
    /// Of each output image.
    pub shape: ImageShape,
    /// The lengths of the outer and the inner batch axis.
    pub batch: [u64; 2],
    /// The rows above and the pixels left of an output pixel that its window covers.
    pub reach: [usize; 2],
    pub input: RawView<'a>,
    /// The pixels that are written.
    pub output: RawSpan<'a>,
}

impl Job<'_> {
    /// The same work for taps of this height. One row of taps never reaches another row, so images
    /// whose rows follow on at one stride then count as one, and even single rows fill the tiles.
    pub fn stacked(&self, taps_height: usize) -> Self {
        let (mut job, [outer, inner], height) = (Self { ..*self }, self.batch, self.source.height);
        if taps_height > 1 || inner == 1 {
            return job;
        }
        for images in [&mut job.source.images, &mut job.target.images] {
            let [outer_stride, stride] = images.batch_strides;
            let row_stride = if height == 1 { stride } else { images.row_stride };
            if row_stride.checked_mul(height) != Some(stride) {
                return Self { ..*self };
            }
            *images = Images { row_stride, batch_strides: [0, outer_stride], ..*images };
        }
        job.batch = [1, outer];
        job.shape.height *= inner as usize;
        job.source.height = job.shape.height as i64;
        job.target.rows = [0, job.source.height];
        job
    }

    /// Covers the images with tiles of `rows` rows and `elements` elements of a row.
    pub fn tiling(&self, rows: usize, elements: usize) -> Tiling {
        Tiling {
            across: (self.shape.width * self.shape.channels).div_ceil(elements) as u64,
            down: self.shape.height.div_ceil(rows) as u64,
            batch: self.batch,
        }
    }

    /// Scratch for `planes` dense copies of the batch, whose images have `height` rows of `row_bytes`.
    /// The images are those of the first plane.
    pub fn scratch(
        &self,
        stream: &Stream,
        [height, row_bytes]: [usize; 2],
        planes: usize,
    ) -> Result<(RawTensor, Images)> {
        let image_bytes = row_bytes.saturating_mul(height);
        let [outer, inner] = self.batch.map(|len| len as usize);
        let bytes = image_bytes.saturating_mul(outer * inner).saturating_mul(planes);
        let memory = RawTensor::scratch(stream, bytes)?;
        let batch_strides = [inner * image_bytes, image_bytes].map(|bytes| bytes as i64);
        let data = memory.view().pointer();
        Ok((memory, Images { data, row_stride: row_bytes as i64, batch_strides }))
    }
}

impl Stencil {
    /// Whether a call on this shape can be a job: it has few channels, no stride, and one layout.
    pub fn fits_job(&self, shape: &[usize]) -> bool {
        let is_interleaved = self.layout == Some(ImageLayout::Interleaved);
        self.stride == [1, 1]
            && self.output_layout.is_none_or(|layout| Some(layout) == self.layout)
            && !(is_interleaved && shape.last().is_some_and(|&len| len > MAX_JOB_CHANNELS))
    }

    /// Checks a call that [fits a job](Self::fits_job), and calls `launch` unless there is nothing to
    /// write. A view that the kernels cannot address goes through a dense copy.
    pub fn run(
        &self,
        stream: &Stream,
        input: RawView<'_>,
        output: RawSpan<'_>,
        launch: &dyn Fn(&Job<'_>) -> Result<()>,
    ) -> Result<()> {
        let operation = self.operation;
        stream.check_device(operation, "input", input.device())?;
        stream.check_device(operation, "output", output.device())?;
        let shape = ImageShape::new(operation, "input", input.layout.shape(), self.layout)?;
        output.layout.expect_shape(operation, "output", input.layout.shape())?;
        let reach = self.reach()?;
        let [low, high, ..] =
            self.border.constant_pixel(operation, input.element, shape.channels)?;
        let region = self.region([shape.height, shape.width], reach);
        if region.is_empty() || input.layout.is_empty() {
            return stream.leave_unchanged(output.updated());
        }

        let ([from, to], batch) = match shape.address(&input, &output) {
            Addressing::Direct { images, batch } => (images, batch),
            Addressing::CopyInput => {
                let copy = stream.contiguous_raw(operation, input)?;
                return self.run(stream, copy.view(), output, launch);
            }
            Addressing::CopyOutput => {
                let mut result = RawTensor::shaped_like(stream, operation, &output)?;
                self.run(stream, input, result.span(), launch)?;
                let written = shape.crop(result.span(), &region)?.view();
                return stream.copy_raw(written, shape.crop(output, &region)?);
            }
        };

        let output =
            if self.border == Border::Undefined { shape.crop(output, &region)? } else { output };
        let pixel_bytes = shape.channels * output.element.size();
        launch(&Job {
            source: Source {
                images: from,
                height: shape.height as i64,
                width: shape.width as i64,
                pixel_bytes: (shape.channels * input.element.size()) as u32,
                // No written pixel depends on an undefined border, and a constant costs no loads.
                border: self.border.mode().unwrap_or(BorderMode::Constant),
                constant: [low, high],
            },
            target: Target {
                images: to,
                rows: [region.rows.start, region.rows.end].map(|row| row as i64),
                bytes: [region.columns.start, region.columns.end]
                    .map(|column| (column * pixel_bytes) as i64),
            },
            shape,
            batch,
            reach,
            input,
            output,
        })
    }
}
