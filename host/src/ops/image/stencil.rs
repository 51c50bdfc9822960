//! All of a filter but its taps: its window, its options, and the checks before it runs.

use super::{
    border::Border,
    layout::{Addressing, ImageLayout, ImageShape, Region},
};
use crate::{
    ElementType, Error, Result, Stream,
    tensor::{RawSpan, RawTensor, RawView},
};
use selvedge_kernel::block::tile::{BorderMode, Images, Source, Target, Tiling};

const MAX_SIDE: usize = 255;
pub(crate) const MAX_SEPARABLE_TAPS: usize = 4095;

/// How a filter goes through its taps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Whichever is expected to be fastest. It takes `Fourier` only if that is
    /// [allowed](crate::Filter::allow_fourier).
    #[default]
    Auto,
    /// Every tap of the matrix.
    Direct,
    /// Along the rows, then down the columns. The taps must be separable.
    Separable,
    /// Through fast Fourier transforms of tiles of the image, at a cost that barely grows with the
    /// taps. Only a [`Filter`](crate::Filter) takes it, and with
    /// [weaker promises](crate::Filter::allow_fourier).
    Fourier,
}

#[derive(Clone, Debug)]
pub(crate) struct Stencil {
    pub operation: &'static str,
    /// Height and width.
    pub size: [usize; 2],
    pub anchor: Option<[usize; 2]>,
    pub flipped: bool,
    pub border: Border,
    pub layout: Option<ImageLayout>,
    pub method: Method,
}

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
    /// For a matrix of `count` taps. One row or one column counts as separable.
    pub fn of_matrix(
        operation: &'static str,
        size @ [height, width]: [usize; 2],
        count: usize,
    ) -> Result<Self> {
        if height.checked_mul(width) != Some(count) {
            let needs = format!("{height} rows of {width}");
            return Err(Error::shape(operation, "taps", format!("{count} coefficients"), needs));
        }
        if height.min(width) > 1 && height.max(width) > MAX_SIDE {
            let needs = format!("at most {MAX_SIDE}x{MAX_SIDE}, unless given as separable");
            return Err(Error::shape(operation, "taps", format!("{height}x{width}"), needs));
        }
        Self::of_factors(operation, size)
    }

    /// For a column of `size[0]` taps and a row of `size[1]`.
    pub fn of_factors(operation: &'static str, size @ [height, width]: [usize; 2]) -> Result<Self> {
        if height.min(width) == 0 {
            return Err(Error::shape(
                operation,
                "taps",
                format!("empty ({height}x{width})"),
                "at least 1x1",
            ));
        }
        if height.max(width) > MAX_SEPARABLE_TAPS {
            let needs = format!("at most {MAX_SEPARABLE_TAPS} along an axis");
            return Err(Error::shape(operation, "taps", format!("{height}x{width}"), needs));
        }
        Ok(Self {
            operation,
            size,
            anchor: None,
            flipped: false,
            border: Border::default(),
            layout: None,
            method: Method::Auto,
        })
    }

    /// Refuses a forced method that the taps do not allow.
    pub fn check_method(&self, separable: bool) -> Result<()> {
        let [height, width] = self.size;
        let refuse = |needs: String| {
            Err(Error::argument(self.operation, "method", format!("{:?}", self.method), needs))
        };
        match self.method {
            Method::Separable if !separable => {
                refuse("Auto or Direct, since the taps are not separable".into())
            }
            Method::Direct if !self.allows_direct() => refuse(format!(
                "Auto or Separable, since {height}x{width} is past {MAX_SIDE}x{MAX_SIDE}"
            )),
            _ => Ok(()),
        }
    }

    pub fn allows_direct(&self) -> bool {
        let [height, width] = self.size;
        height.min(width) == 1 || height.max(width) <= MAX_SIDE
    }

    /// The anchor in the taps as they are applied, which is after any flip.
    fn reach(&self) -> Result<[usize; 2]> {
        let [height, width] = self.size;
        let anchor @ [row, column] = self.anchor.unwrap_or([height / 2, width / 2]);
        if row >= height || column >= width {
            let needs = format!("inside the {height}x{width} taps");
            return Err(Error::argument(self.operation, "anchor", format!("{anchor:?}"), needs));
        }
        Ok(if self.flipped { [height - 1 - row, width - 1 - column] } else { anchor })
    }

    pub fn valid_region(&self, shape: &[usize]) -> Result<Region> {
        Ok(self
            .region(&ImageShape::new(self.operation, "input", shape, self.layout)?, self.reach()?))
    }

    fn region(&self, shape: &ImageShape, reach: [usize; 2]) -> Region {
        let valid = |axis: usize, len: usize| match self.border {
            Border::Undefined => {
                let start = reach[axis].min(len);
                start..start + len.saturating_sub(self.size[axis] - 1)
            }
            _ => 0..len,
        };
        Region { rows: valid(0, shape.height), columns: valid(1, shape.width) }
    }

    /// Checks the arguments, and calls `launch` unless there is nothing to write. A view that the
    /// kernels cannot address goes through a dense copy.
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
        let region = self.region(&shape, reach);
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

    /// A tensor for `apply` to run into: zeros where an undefined border leaves it unwritten.
    pub fn new_output(
        &self,
        stream: &Stream,
        input: &RawView<'_>,
        element: ElementType,
    ) -> Result<RawTensor> {
        let shape = input.layout.shape();
        // A bad shape comes before a failure to allocate.
        self.valid_region(shape)?;
        match self.border {
            Border::Undefined => RawTensor::zeros(stream, self.operation, element, shape),
            _ => RawTensor::uninitialized(stream, self.operation, element, shape),
        }
    }
}

/// The options of a filter that has a `stencil` field. Clones share their tables of taps, so the key
/// must hold every option that the contents depend on. Anchors are too many to keep a table for
/// each, so a new one calls the filter's `unshare_anchored_tables`.
macro_rules! stencil_options {
    () => {
        /// How the image continues past its edges. The default is [`Reflect101`](crate::Border::Reflect101).
        #[must_use]
        pub fn border(mut self, border: $crate::Border) -> Self {
            self.stencil.border = border;
            self
        }

        /// Which axes form the image. Tensors of rank 3 and up need this.
        #[must_use]
        pub fn layout(mut self, layout: $crate::ImageLayout) -> Self {
            self.stencil.layout = Some(layout);
            self
        }

        /// The `[row, column]` of the tap that lies on the output pixel. The default is
        /// `[height / 2, width / 2]`.
        #[must_use]
        pub fn anchor(mut self, anchor: [usize; 2]) -> Self {
            if self.stencil.anchor.replace(anchor) != Some(anchor) {
                self.unshare_anchored_tables();
            }
            self
        }

        /// Turns the taps by 180° about their anchor, which makes the correlation a true
        /// convolution, as in NPP, OpenVX and SciPy's `convolve`.
        #[must_use]
        pub fn flipped(mut self, flipped: bool) -> Self {
            self.stencil.flipped = flipped;
            self
        }

        /// Forces a way to go through the taps.
        #[must_use]
        pub fn method(mut self, method: $crate::Method) -> Self {
            self.stencil.method = method;
            self
        }

        /// The height and width of the taps.
        pub fn size(&self) -> [usize; 2] {
            self.stencil.size
        }

        /// The pixels that are written for an input of this shape: all of them, unless the border is
        /// [`Undefined`](crate::Border::Undefined).
        ///
        /// # Errors
        /// [`Shape`](crate::Error::Shape) if the shape is no image in the layout named;
        /// [`Argument`](crate::Error::Argument) if the anchor is outside the taps.
        pub fn valid_region(&self, shape: impl AsRef<[usize]>) -> $crate::Result<$crate::Region> {
            self.stencil.valid_region(shape.as_ref())
        }
    };
}
pub(crate) use stencil_options;
