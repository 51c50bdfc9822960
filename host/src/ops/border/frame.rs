//! What padding and filling share: an image, its margins, and the launch that writes them.

use super::{packed, plan};
use crate::{
    Border, Error, ImageLayout, Region, Result, Stream,
    ops::image::{Addressing, Constant, ImageShape, MAX_JOB_CHANNELS},
    tensor::{RawSpan, RawTensor, RawView},
};
use selvedge_device::border::kernels::{BORDER, MARGINS, PACKED};
use selvedge_kernel::{Geometry, Kernel, block::tile::Images};

#[derive(Clone, Debug)]
pub(super) struct Frame {
    pub operation: &'static str,
    /// `[[top, bottom], [left, right]]`
    pub margins: [[usize; 2]; 2],
    pub border: Border,
    pub layout: Option<ImageLayout>,
}

impl Frame {
    pub fn image_shape(&self, argument: &'static str, shape: &[usize]) -> Result<ImageShape> {
        ImageShape::new(self.operation, argument, shape, self.layout)
    }

    pub fn too_wide(&self, needs: &str) -> Error {
        let got = format!("{:?} wide, as [[top, bottom], [left, right]]", self.margins);
        Error::shape(self.operation, "border", got, needs)
    }

    /// Writes `frame`, which is `image` plus the margins in shape. With `in_place`, `image` is the
    /// inside of `frame`; otherwise they share no element.
    pub fn write(
        &self,
        stream: &Stream,
        argument: &'static str,
        image: RawView<'_>,
        frame: RawSpan<'_>,
        in_place: bool,
    ) -> Result<()> {
        let shape = self.image_shape(argument, image.layout.shape())?;
        let constant = self.border.constant_pixel(self.operation, image.element, shape.channels)?;
        let many = (shape.channels > MAX_JOB_CHANNELS).then(|| {
            self.border.constant_on(stream.device(), self.operation, image.element, shape.channels)
        });
        let many = many.transpose()?;
        let is_undefined = self.border == Border::Undefined;
        if in_place && (is_undefined || self.margins == [[0; 2]; 2])
            || is_undefined && image.layout.is_empty()
        {
            return stream.leave_unchanged(frame.updated());
        }
        let [[top, _], [left, _]] = self.margins;
        let inside = Region { rows: top..top + shape.height, columns: left..left + shape.width };
        let Some(border) = self.border.mode() else {
            return stream.copy_raw(image, shape.crop(frame, &inside)?);
        };
        let mut axes = [shape.height, shape.width].into_iter().zip(self.margins);
        if !matches!(self.border, Border::Constant(_))
            && axes.any(|(len, margins)| len == 0 && margins != [0, 0])
        {
            let got = format!("empty ({}x{})", shape.height, shape.width);
            let needs = format!("at least 1x1, for a {:?} border to repeat", self.border);
            return Err(Error::shape(self.operation, argument, got, needs));
        }
        if frame.layout.is_empty() {
            return Ok(());
        }
        if let Some(Constant::Each(table)) = &many {
            if !in_place {
                stream.copy_raw(image, shape.crop(frame, &inside)?)?;
            }
            let pixel = RawView::of_bytes(&table.memory).reinterpret(image.element)?;
            return self.repeat_around(stream, pixel, frame, &inside);
        }

        let (images, batch) = match shape.address(&image, &frame) {
            Addressing::Direct { images, batch } => (images, batch),
            Addressing::CopyInput => {
                let copy = stream.contiguous_raw(self.operation, image)?;
                return self.write(stream, argument, copy.view(), frame, false);
            }
            Addressing::CopyOutput => {
                let mut result = RawTensor::shaped_like(stream, self.operation, &frame)?;
                self.write(stream, argument, image, result.span(), false)?;
                return stream.copy_raw(result.view(), frame);
            }
        };

        let mut job = plan::FrameJob {
            images,
            batch,
            shape,
            margins: self.margins,
            element_bytes: image.element.size(),
            border,
            constant,
            in_place,
        };
        if many.is_some() {
            job.merge_channels();
        }
        let mut views = (image, frame, in_place);
        // Only the kernels that fill take many channels at every size of image.
        if job.shape.channels > MAX_JOB_CHANNELS && !in_place {
            let inside = shape.crop(frame, &inside)?;
            stream.copy_raw(image, inside)?;
            if self.margins == [[0; 2]; 2] {
                return Ok(());
            }
            job.images[0] = Images { data: inside.pointer(), ..job.images[1] };
            (job.in_place, views.0) = (true, inside.view());
        }
        let (tiled, device) = (plan::plan(&job), stream.device().info());
        let plan::FrameJob { element_bytes, in_place, .. } = job;
        // SAFETY: each set of parameters describes these views, and each byte has one writer. In
        // place, a kernel reads only the image and writes only the margins.
        unsafe {
            if in_place && let Some(margins) = packed::plan_fill(&job, &tiled.1, device) {
                launch(stream, MARGINS.get(element_bytes)?, views, margins)
            } else if !in_place && let Some(packs) = packed::plan_pad(&job, &tiled.1, device) {
                let plan = (packs.geometry, packs.phases.packing);
                launch(stream, PACKED.get(element_bytes)?, views, plan)
            } else {
                launch(stream, BORDER.get(element_bytes)?, views, tiled)
            }
        }
    }

    /// Copies one pixel to all of an interleaved `frame` that is not `inside`.
    fn repeat_around(
        &self,
        stream: &Stream,
        pixel: RawView<'_>,
        frame: RawSpan<'_>,
        Region { rows, columns }: &Region,
    ) -> Result<()> {
        let middle = frame.narrow(-3, rows.clone())?;
        let [above, below] = [frame.narrow(-3, ..rows.start)?, frame.narrow(-3, rows.end..)?];
        let [left, right] =
            [middle.narrow(-2, ..columns.start)?, middle.narrow(-2, columns.end..)?];
        [above, below, left, right].into_iter().try_for_each(|margin| {
            let pixels = pixel.broadcast_to(self.operation, "border", margin.layout.shape())?;
            stream.copy_raw(pixels, margin)
        })
    }
}

/// # Safety
/// The conditions of the kernel's parameters hold for these views.
unsafe fn launch<P: Copy + Send + Sync + 'static>(
    stream: &Stream,
    kernel: &'static Kernel<P>,
    (image, frame, in_place): (RawView<'_>, RawSpan<'_>, bool),
    (geometry, params): (Geometry, P),
) -> Result<()> {
    let mut launch = stream.launch(kernel);
    launch.reads_raw(image);
    if in_place {
        launch.updates_raw(frame)
    } else {
        launch.writes_raw(frame)
    };
    // SAFETY: the caller's.
    unsafe { launch.run(geometry, &params) }
}
