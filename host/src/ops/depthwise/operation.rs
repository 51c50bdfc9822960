//! The public operation.

use super::taps::DeviceTaps;
use crate::{
    DynSpan, DynTensor, DynView, ElementType, FilterElement, Result, Stream, Tensor, TensorSpan,
    TensorView,
    ops::{
        correlate::{Surround, Taps, check_types},
        image::{Stencil, stencil_options},
    },
    profiler,
    tensor::{RawSpan, RawView},
};

pub(super) const OPERATION: &str = "DepthwiseFilter";

/// A [`Filter`](crate::Filter) whose taps are tensors, so that each channel or image can have its own:
/// PyTorch's `conv2d` with a group for each channel.
///
/// The taps are read when the work runs. An earlier kernel can write them, and they can change between
/// the replays of a [graph](crate::Graph). A tap that is not finite makes NaN of its plane's sums, and
/// NaN becomes 0 in an integer type.
///
/// ```
/// use selvedge::{Border, DepthwiseFilter, Device, DeviceTaps, ImageLayout, Tensor};
///
/// let stream = Device::emulated().stream()?;
/// let planes = stream.upload(&[1f32, 2.0, 4.0, 1.0, 2.0, 4.0], [2, 1, 3])?;
/// let taps = stream.upload(&[1f32, 1.0, 1.0, -1.0, 0.0, 1.0], [2, 1, 3])?;
/// let filter = DepthwiseFilter::new([1, 3])?.layout(ImageLayout::Planar).border(Border::Replicate);
/// let result: Tensor<f32> = filter.apply(&stream, &planes, DeviceTaps::matrix(&taps))?;
/// assert_eq!(stream.download(&result)?, [4.0, 7.0, 10.0, 1.0, 3.0, 2.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DepthwiseFilter {
    pub(super) stencil: Stencil,
}

impl DepthwiseFilter {
    /// For taps of `size`, which is `[height, width]`.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless both are from 1 to 4095.
    pub fn new(size: [usize; 2]) -> Result<Self> {
        Ok(Self { stencil: Stencil::of_factors(OPERATION, size)? })
    }

    stencil_options!();

    /// Filters `input` into `output`, which has the [`output_shape`](Self::output_shape).
    ///
    /// This is one launch for most calls, in any layout. Long factors and those in `f64` take two, with an
    /// intermediate image of sums. Many tiny planes go through interleaved copies.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the input is no image in the layout named, the taps do not have
    /// the filter's size or do not broadcast, a matrix is larger than 255x255, or the output's shape is
    /// wrong; [`Type`](crate::Error::Type) unless the taps are floats;
    /// [`Argument`](crate::Error::Argument) if a stride is 0, or the anchor or the border's value does not
    /// suit; [`WrongDevice`](crate::Error::WrongDevice); [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn run<'a, 'b, T: FilterElement, U: FilterElement>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
        taps: DeviceTaps<'_>,
        output: impl Into<TensorSpan<'b, U>>,
    ) -> Result<()> {
        self.run_dyn(stream, input.into(), taps, output.into())
    }

    /// As [`run`](Self::run), for types that are known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](crate::Error::Type) unless both are [`FilterElement`]s.
    pub fn run_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        taps: DeviceTaps<'_>,
        output: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        let (input, output) = (input.into().raw, output.into().raw);
        self.launch(stream, input, self.check(stream, input, taps, output.element)?, output)
    }

    /// Filters `input` into a new tensor, which holds zeros outside the valid region. To name its type in
    /// the call, write `apply::<f32, _>`.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply<'a, U: FilterElement, T: FilterElement>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
        taps: DeviceTaps<'_>,
    ) -> Result<Tensor<U>> {
        self.apply_dyn(stream, input.into(), taps, U::TYPE).map(DynTensor::assume_typed)
    }

    /// As [`apply`](Self::apply), for types that are known at run time. `element` is that of the result.
    ///
    /// # Errors
    /// As [`run_dyn`](Self::run_dyn).
    pub fn apply_dyn<'a>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        taps: DeviceTaps<'_>,
        element: ElementType,
    ) -> Result<DynTensor> {
        let input = input.into().raw;
        let taps = self.check(stream, input, taps, element)?;
        let mut output = self.stencil.new_output(stream, &input, element)?;
        self.launch(stream, input, taps, output.span())?;
        Ok(DynTensor::from_raw(output))
    }

    /// Checks the types and the taps.
    pub(super) fn check<'a>(
        &self,
        stream: &Stream,
        input: RawView<'_>,
        taps: DeviceTaps<'a>,
        output: ElementType,
    ) -> Result<Taps<'a>> {
        let stencil @ &Stencil { size: size @ [height, width], .. } = &self.stencil;
        check_types(OPERATION, [input.element, output])?;
        stencil.image_shape(input.layout.shape())?;
        let planes = stencil.input_planes(input)?.layout;
        let taps = taps.checked(stream, stencil, &planes.shape()[..planes.rank() - 2])?;
        if let Taps::Matrix(_) = taps {
            Stencil::of_matrix(OPERATION, size, height * width)?;
        }
        Ok(taps)
    }

    fn launch(
        &self,
        stream: &Stream,
        input: RawView<'_>,
        taps: Taps<'_>,
        output: RawSpan<'_>,
    ) -> Result<()> {
        let _range = profiler::range(OPERATION);
        let Some(planes) = self.stencil.planes(stream, input, output)? else { return Ok(()) };
        let surround = Surround::of(stream, &self.stencil, &input)?;
        surround.correlation(planes, taps, self.stencil.flipped)?.launch(stream)
    }
}
