//! The public operation.

use super::options::{OPERATION, Options};
use crate::{
    Border, DynSpan, DynTensor, DynView, ElementType, Error, FilterElement, ImageLayout, Result,
    Stream, Tensor, TensorSpan, TensorView,
    ops::{
        correlate::check_types,
        image::{AxisReach, gaussian_span, gaussian_taps},
    },
};
use std::{array, ops::Range};

/// A separable [`Filter`](crate::Filter) of three axes: SciPy's `gaussian_filter` on a volume.
///
/// Every triple is `[depth, height, width]`. An integer result is rounded half to even once, at the end,
/// and saturated.
///
/// ```
/// use selvedge::{Border, Device, Tensor, VolumeFilter};
///
/// let stream = Device::emulated().stream()?;
/// let volume = stream.upload(&[0u16, 0, 0, 0, 0, 0, 0, 64], [2, 2, 2])?;
/// let blur = VolumeFilter::gaussian([3; 3], [0.0; 3])?.border(Border::Replicate);
/// let blurred: Tensor<u16> = blur.apply(&stream, &volume)?;
/// assert_eq!(stream.download(&blurred)?, [1, 3, 3, 9, 3, 9, 9, 27]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct VolumeFilter(pub(super) Options);

impl VolumeFilter {
    /// From the taps along each axis.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if any is empty or has more than 4095 taps;
    /// [`Argument`](Error::Argument) if a tap is not finite.
    pub fn separable(
        depth: impl AsRef<[f32]>,
        vertical: impl AsRef<[f32]>,
        horizontal: impl AsRef<[f32]>,
    ) -> Result<Self> {
        let taps = [depth.as_ref(), vertical.as_ref(), horizontal.as_ref()];
        Options::new(taps.map(|taps| taps.iter().copied().map(f64::from).collect())).map(Self)
    }

    /// A Gaussian blur, with the taps of [`Filter::gaussian`](crate::Filter::gaussian) along each axis.
    /// An axis whose size and sigma are both 0 is left as it is.
    ///
    /// # Errors
    /// [`Argument`](Error::Argument) if a sigma is not finite, a size is even, or a sigma is
    /// negative and its size 0; [`Shape`](Error::Shape) past 4095 taps along an axis.
    pub fn gaussian(size: [usize; 3], sigma: [f64; 3]) -> Result<Self> {
        if (0..3).any(|axis| size[axis] == 0 && sigma[axis] < 0.0) {
            let needs = "0 or more along an axis whose size is 0";
            return Err(Error::argument(OPERATION, "sigma", format!("{sigma:?}"), needs));
        }
        let size = array::from_fn(|axis| size[axis].max(usize::from(sigma[axis] == 0.0)));
        let taps = gaussian_taps(OPERATION, size, sigma, gaussian_span(ElementType::F32))?;
        Options::new(taps).map(Self)
    }

    /// How the volume continues past its faces. The default is [`Reflect101`](Border::Reflect101).
    #[must_use]
    pub fn border(self, border: Border) -> Self {
        Self(Options { border, ..self.0 })
    }

    /// Whether a volume is `[.., depth, height, width]`, or has interleaved channels after those.
    /// Tensors of rank 4 and up need this.
    #[must_use]
    pub fn layout(self, layout: ImageLayout) -> Self {
        Self(Options { layout: Some(layout), ..self.0 })
    }

    /// The tap that lies on the output voxel. The default is half of each size, rounded down.
    #[must_use]
    pub fn anchor(self, anchor @ [slice, row, column]: [usize; 3]) -> Self {
        let [deep, flat] = self.0.passes;
        let passes = [deep.anchor([slice, 0]), flat.anchor([row, column])];
        Self(Options { anchor, passes, ..self.0 })
    }

    /// Reverses the taps about their anchor, which makes the correlation a true convolution.
    #[must_use]
    pub fn flipped(self, flipped: bool) -> Self {
        Self(Options { flipped, ..self.0 })
    }

    /// Multiplies each sum. The default is 1.
    #[must_use]
    pub fn gain(self, gain: f32) -> Self {
        Self(Options { gain, ..self.0 })
    }

    /// Is added to each sum, after the gain and before the rounding. The default is 0.
    #[must_use]
    pub fn delta(self, delta: f32) -> Self {
        Self(Options { delta, ..self.0 })
    }

    /// The taps along each axis, counted.
    pub fn size(&self) -> [usize; 3] {
        self.0.size()
    }

    /// The slices, rows and columns that are written for an input of this shape: all of them, unless the
    /// border is [`Undefined`](Border::Undefined).
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the shape is no volume in the layout named;
    /// [`Argument`](Error::Argument) if the anchor is outside the taps, or the gain or delta is
    /// not finite.
    pub fn valid_region(&self, shape: impl AsRef<[usize]>) -> Result<[Range<usize>; 3]> {
        self.0.valid_region(shape.as_ref())
    }

    pub(crate) fn axes(&self, shape: &[usize]) -> Result<Vec<AxisReach>> {
        let first = self.0.depth_axis("input", shape)?;
        let mut axes = AxisReach::of_batch(shape, self.0.layout);
        for ((axis, taps), reach) in axes[first..].iter_mut().zip(self.size()).zip(self.0.reach()) {
            axis.filter(&self.0.border, taps, reach, 1);
        }
        Ok(axes)
    }

    /// Filters `input` into `output`, which has the same shape.
    ///
    /// Short taps take one launch and no scratch. Otherwise a [`Filter`](crate::Filter) of each slice
    /// writes a volume of sums, in `f32` or `f64`, and a second goes along the depth.
    ///
    /// # Errors
    /// As [`valid_region`](Self::valid_region), and [`Shape`](Error::Shape) if the output's shape
    /// differs; [`Argument`](Error::Argument) if the border's value does not suit;
    /// [`WrongDevice`](Error::WrongDevice); [`OutOfMemory`](Error::OutOfMemory).
    pub fn run<'a, 'b, T: FilterElement, U: FilterElement>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
        output: impl Into<TensorSpan<'b, U>>,
    ) -> Result<()> {
        self.run_dyn(stream, input.into(), output.into())
    }

    /// As [`run`](Self::run), for types that are known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](Error::Type) unless both are [`FilterElement`]s.
    pub fn run_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        output: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        self.0.run(stream, input.into().raw, output.into().raw)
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
    ) -> Result<Tensor<U>> {
        self.apply_dyn(stream, input.into(), U::TYPE).map(DynTensor::assume_typed)
    }

    /// As [`apply`](Self::apply), for types that are known at run time. `element` is that of the result.
    ///
    /// # Errors
    /// As [`run_dyn`](Self::run_dyn).
    pub fn apply_dyn<'a>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        element: ElementType,
    ) -> Result<DynTensor> {
        let (input, options) = (input.into().raw, &self.0);
        // A bad type or shape comes before a failure to allocate.
        check_types(OPERATION, [input.element, element])?;
        options.depth_axis("input", input.layout.shape())?;
        let mut output =
            options.border.new_output(stream, OPERATION, element, input.layout.shape())?;
        options.run(stream, input, output.span())?;
        Ok(DynTensor::from_raw(output))
    }
}
