//! All of a filter but its taps: its window, its options, and the checks before it runs.

use super::{
    border::Border,
    layout::{ImageLayout, ImageShape, Region},
    planes::{Planes, Step, plane_order},
    reach::{AxisReach, valid_range},
};
use crate::{
    ElementType, Error, Result, Stream,
    tensor::{RawLayout, RawSpan, RawTensor, RawView},
};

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
    pub stride: [usize; 2],
    pub border: Border,
    pub layout: Option<ImageLayout>,
    pub output_layout: Option<ImageLayout>,
    /// Makes each line along this axis an image of one row. It comes with no `layout`.
    pub axis: Option<isize>,
    pub method: Method,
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
        Ok(Self::new(operation, size))
    }

    /// For a size that is within those limits.
    pub fn new(operation: &'static str, size: [usize; 2]) -> Self {
        Self {
            operation,
            size,
            anchor: None,
            flipped: false,
            stride: [1, 1],
            border: Border::default(),
            layout: None,
            output_layout: None,
            axis: None,
            method: Method::Auto,
        }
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
    pub fn reach(&self) -> Result<[usize; 2]> {
        let [height, width] = self.size;
        let anchor @ [row, column] = self.anchor.unwrap_or([height / 2, width / 2]);
        if row >= height || column >= width {
            let needs = format!("inside the {height}x{width} taps");
            return Err(Error::argument(self.operation, "anchor", format!("{anchor:?}"), needs));
        }
        Ok(if self.flipped { [height - 1 - row, width - 1 - column] } else { anchor })
    }

    /// Checks the options against an input's shape.
    pub fn image_shape(&self, shape: &[usize]) -> Result<ImageShape> {
        let image = match self.axis {
            Some(axis) => self.signal_shape(shape, axis)?,
            None => ImageShape::new(self.operation, "input", shape, self.layout)?,
        };
        if self.stride.contains(&0) {
            let got = format!("{:?}", self.stride);
            return Err(Error::argument(
                self.operation,
                "stride",
                got,
                "1 or more along each axis",
            ));
        }
        if self.output_layout == Some(ImageLayout::Interleaved) && shape.len() < 3 {
            let needs =
                format!("Planar, since an input of shape {shape:?} has no axis of channels");
            return Err(Error::argument(self.operation, "output_layout", "Interleaved", needs));
        }
        Ok(image)
    }

    /// Its `row_axis` is the axis of the signals.
    fn signal_shape(&self, shape: &[usize], axis: isize) -> Result<ImageShape> {
        let (operation, [height, width]) = (self.operation, self.size);
        if height > 1 {
            let needs = "a single row, to go along an axis";
            return Err(Error::shape(operation, "taps", format!("{height}x{width}"), needs));
        }
        if self.stride[0] != 1 {
            let needs = "1 and then the stride, to go along an axis";
            return Err(Error::argument(operation, "stride", format!("{:?}", self.stride), needs));
        }
        if let Some(layout) = self.output_layout {
            let needs = "left out, since signals have no channels";
            return Err(Error::argument(operation, "output_layout", format!("{layout:?}"), needs));
        }
        let row_axis = RawLayout::contiguous(operation, shape)?.resolve_axis(operation, axis)?;
        Ok(ImageShape { row_axis, height: 1, width: shape[row_axis], channels: 1 })
    }

    pub fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        let (row_axis, mut shape) = (self.image_shape(input)?.row_axis, input.to_vec());
        let strides = &self.stride[usize::from(self.axis.is_some())..];
        for (len, &stride) in shape[row_axis..].iter_mut().zip(strides) {
            *len = len.div_ceil(stride);
        }
        let last_axes = &mut shape[input.len().saturating_sub(3)..];
        match [self.layout, self.output_layout] {
            [Some(ImageLayout::Interleaved), Some(ImageLayout::Planar)] => {
                last_axes.rotate_right(1)
            }
            [Some(ImageLayout::Planar), Some(ImageLayout::Interleaved)] => last_axes.rotate_left(1),
            _ => {}
        }
        Ok(shape)
    }

    pub fn valid_region(&self, shape: &[usize]) -> Result<Region> {
        let ImageShape { height, width, .. } = self.image_shape(shape)?;
        Ok(self.region([height, width], self.reach()?))
    }

    /// The outputs that are written, for an input of this height and width.
    pub fn region(&self, lens: [usize; 2], reach: [usize; 2]) -> Region {
        Region::from([0, 1].map(|axis| {
            let all = valid_range(&self.border, lens[axis], self.size[axis], reach[axis]);
            all.start.div_ceil(self.stride[axis])..all.end.div_ceil(self.stride[axis])
        }))
    }

    /// How far it reads along each axis of an input of this shape.
    pub fn axes(&self, shape: &[usize]) -> Result<Vec<AxisReach>> {
        let (first, reach) = (self.image_shape(shape)?.row_axis, self.reach()?);
        let mut axes = AxisReach::of_batch(shape, self.layout);
        for (axis, side) in axes[first..].iter_mut().zip(usize::from(self.axis.is_some())..2) {
            axis.filter(&self.border, self.size[side], reach[side], self.stride[side]);
        }
        let outputs = self.output_order(shape.len());
        for (input, output) in self.input_order(shape.len()).into_iter().zip(outputs) {
            axes[input as usize].output_axis = output as usize;
        }
        Ok(axes)
    }

    /// An input's axes in the order of planes.
    pub fn input_planes<'a>(&self, input: RawView<'a>) -> Result<RawView<'a>> {
        input.permute(&self.input_order(input.layout.rank()))
    }

    /// That order, for an input of this rank.
    pub fn input_order(&self, rank: usize) -> Vec<isize> {
        plane_order(self.layout, rank, 2)
    }

    /// The order that does the same for an output of this rank.
    pub fn output_order(&self, rank: usize) -> Vec<isize> {
        plane_order(self.output_layout.or(self.layout), rank, 2)
    }

    /// How the taps move over an input of this height and width, from the first output of `region`.
    pub fn steps(&self, lens: [usize; 2], region: &Region) -> Result<[Step; 2]> {
        let (reach, first) = (self.reach()?, [region.rows.start, region.columns.start]);
        Ok([0, 1].map(|axis| {
            let stride = self.stride[axis].min(lens[axis]).max(1);
            Step { origin: (first[axis] * stride) as i64 - reach[axis] as i64, stride, dilation: 1 }
        }))
    }

    /// Checks any call. `None` if there is nothing to write, and the call is then complete.
    pub fn planes<'a>(
        &self,
        stream: &Stream,
        input: RawView<'a>,
        output: RawSpan<'a>,
    ) -> Result<Option<Planes<'a>>> {
        let operation = self.operation;
        stream.check_device(operation, "input", input.device())?;
        stream.check_device(operation, "output", output.device())?;
        let ImageShape { height, width, channels, .. } = self.image_shape(input.layout.shape())?;
        output.layout.expect_shape(
            operation,
            "output",
            &self.output_shape(input.layout.shape())?,
        )?;
        let region = self.region([height, width], self.reach()?);
        self.border.constant_values(operation, input.element, channels)?;
        if region.is_empty() || input.layout.is_empty() {
            return stream.leave_unchanged(output.updated()).map(|()| None);
        }
        let output = output.permute(&self.output_order(output.layout.rank()))?;
        Ok(Some(Planes {
            input: self.input_planes(input)?,
            output: output.narrow(-2, region.rows())?.narrow(-1, region.columns())?,
            steps: self.steps([height, width], &region)?,
        }))
    }

    /// A tensor for `apply` to run into.
    pub fn new_output(
        &self,
        stream: &Stream,
        input: &RawView<'_>,
        element: ElementType,
    ) -> Result<RawTensor> {
        // A bad option comes before a failure to allocate.
        self.valid_region(input.layout.shape())?;
        self.border.new_output(
            stream,
            self.operation,
            element,
            &self.output_shape(input.layout.shape())?,
        )
    }
}
