//! The public operation, and its checks.

use super::{
    derivative::Derivative,
    general::Call,
    prepared::{FilterOutput, Prepared},
    scaling::{Scaling, Values},
    taps::{OPERATION, Taps, check_finite},
};
use crate::{
    DynSpan, DynTensor, DynView, Element, ElementType, Error, FilterElement, Method, Result,
    Stream, Tensor, TensorSpan, TensorView,
    ops::{
        correlate::{HostTaps, check_types},
        image::{AxisReach, ImageLayout, Stencil, stencil_options},
    },
    profiler,
    tensor::{RawSpan, RawView},
};
use std::sync::Arc;

/// A linear filter with `f32` taps: OpenCV's `filter2D` and `sepFilter2D`.
///
/// Each output is the sum of taps times pixels, times the [gain](Self::gain), plus the
/// [delta](Self::delta), in `f32` unless a side is `f64`. An integer result is rounded half to even once, at the end,
/// and saturated. The taps are not flipped unless that is asked for: the first weighs the top-left
/// pixel.
///
/// ```
/// use selvedge::{Border, Device, Filter, Tensor};
///
/// let stream = Device::emulated().stream()?;
/// let image = stream.upload(&[10u8, 20, 40, 10, 20, 40], [2, 3])?;
/// let blur = Filter::gaussian([3, 3], [0.0, 0.0])?.border(Border::Replicate);
/// let blurred: Tensor<f32> = blur.apply(&stream, &image)?;
/// assert_eq!(stream.download(&blurred)?, [12.5, 22.5, 35.0, 12.5, 22.5, 35.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Filter {
    pub(super) stencil: Stencil,
    pub(super) prepared: Prepared,
    /// A row of taps stood on end, once it has been given an axis.
    column: Option<Prepared>,
    pub(super) scaling: Scaling,
    allows_fourier: bool,
}

impl Filter {
    /// From the rows of a matrix.
    ///
    /// # Errors
    /// As [`from_slice`](Self::from_slice).
    pub fn new<const HEIGHT: usize, const WIDTH: usize>(
        taps: [[f32; WIDTH]; HEIGHT],
    ) -> Result<Self> {
        Self::from_slice(taps.as_flattened(), [HEIGHT, WIDTH])
    }

    /// From a row-major matrix of `size`, which is `[height, width]`.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the count does not match the size, or if the matrix is empty or
    /// larger than 255x255 (a single row or column may have 4095 taps);
    /// [`Argument`](Error::Argument) if a tap is not finite.
    pub fn from_slice(taps: &[f32], size: [usize; 2]) -> Result<Self> {
        let stencil = Stencil::of_matrix(OPERATION, size, taps.len())?;
        check_finite("taps", taps)?;
        Ok(Self::with_taps(stencil, Taps::of_matrix(taps, size)))
    }

    /// The `horizontal` taps along each row, and then the `vertical` ones down each column. The
    /// sums in between are not rounded to the pixels' type.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if either is empty or has more than 4095 taps;
    /// [`Argument`](Error::Argument) if a tap is not finite.
    pub fn separable(vertical: impl AsRef<[f32]>, horizontal: impl AsRef<[f32]>) -> Result<Self> {
        let (column, row) = (vertical.as_ref(), horizontal.as_ref());
        let stencil = Stencil::of_factors(OPERATION, [column.len(), row.len()])?;
        check_finite("vertical", column)?;
        check_finite("horizontal", row)?;
        Ok(Self::with_taps(stencil, Taps::Factors { row: row.to_vec(), column: column.to_vec() }))
    }

    fn with_taps(stencil: Stencil, taps: Taps) -> Self {
        let (prepared, scaling) = (Prepared::new(taps), Scaling::default());
        Self { stencil, prepared, column: None, scaling, allows_fourier: false }
    }

    /// For taps that are these, rounded. Sums in `f64` take them as they are.
    pub(super) fn with_wide_taps(mut self, taps: HostTaps) -> Self {
        self.prepared.wide = Arc::new(taps);
        self
    }

    /// For taps that are the convolution of these two.
    pub(super) fn with_derivative(mut self, differences: Taps, blur: [Vec<f64>; 2]) -> Self {
        let parts = Derivative::new(&self.prepared.weights.taps, differences, blur);
        self.prepared.derivative = Some(Arc::new(parts));
        self
    }

    fn unshare_anchored_tables(&mut self) {
        self.column
            .iter_mut()
            .chain([&mut self.prepared])
            .for_each(Prepared::unshare_anchored_tables);
    }

    /// Multiplies each sum, as the `scale` of OpenCV's derivatives does. The default is 1.
    #[must_use]
    pub fn gain(self, gain: f32) -> Self {
        Self { scaling: self.scaling.with_gain(Values::All(gain)), ..self }
    }

    /// Is added to each sum, after the gain and before the rounding. The default is 0.
    #[must_use]
    pub fn delta(self, delta: f32) -> Self {
        Self { scaling: self.scaling.with_delta(Values::All(delta)), ..self }
    }

    /// A [gain](Self::gain) for each channel, in place of one for all. The channels of a planar input
    /// are its third axis from the end.
    ///
    /// ```
    /// use selvedge::{Device, Filter, ImageLayout, Tensor, f16};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let image = stream.upload(&[10u8, 20, 30, 10, 20, 30], [1, 2, 3])?;
    /// let normalise = Filter::gaussian([5, 5], [0.0, 0.0])?
    ///     .layout(ImageLayout::Interleaved)
    ///     .output_layout(ImageLayout::Planar)
    ///     .channel_gains([0.5, 0.25, 2.0])
    ///     .channel_deltas([-1.0, 0.0, 1.0]);
    /// let planes: Tensor<f16> = normalise.apply_as(&stream, &image)?;
    /// assert_eq!(planes.shape(), [3, 1, 2]);
    /// assert_eq!(stream.download(&planes)?, [4.0, 4.0, 5.0, 5.0, 61.0, 61.0].map(f16::from_f32));
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    #[must_use]
    pub fn channel_gains(self, gains: impl AsRef<[f32]>) -> Self {
        Self { scaling: self.scaling.with_gain(Values::Each(gains.as_ref().into())), ..self }
    }

    /// A [delta](Self::delta) for each channel, as with [`channel_gains`](Self::channel_gains).
    #[must_use]
    pub fn channel_deltas(self, deltas: impl AsRef<[f32]>) -> Self {
        Self { scaling: self.scaling.with_delta(Values::Each(deltas.as_ref().into())), ..self }
    }

    /// Filters a tensor of any rank along one axis, in place of a [`layout`](Self::layout). A negative
    /// axis counts from the end.
    ///
    /// The taps must be a single row. Each line along the axis counts as an image of one row and one
    /// channel, so its anchor is `[0, at]` and its stride `[1, step]`.
    ///
    /// ```
    /// use selvedge::{Border, Device, Filter, Tensor};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let signal = stream.upload(&[0u8, 0, 100, 0, 0], [5])?;
    /// let smooth = Filter::gaussian([1, 0], [0.0, 1.0])?.along(0).border(Border::Replicate);
    /// let smoothed: Tensor<u8> = smooth.apply(&stream, &signal)?;
    /// assert_eq!(stream.download(&smoothed)?, [5, 24, 40, 24, 5]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    #[must_use]
    pub fn along(mut self, axis: isize) -> Self {
        (self.stencil.layout, self.stencil.axis) = (None, Some(axis));
        self.column = self.column.or_else(|| self.prepared.transposed());
        self
    }

    /// Lets [`Method::Auto`] take [`Method::Fourier`] where that is expected to be faster, as it is for
    /// large matrices and long factors. The default is `false`, since that method promises less:
    ///
    /// - A sum's error is relative to the largest pixel *nearby*, and not just in its window. It is
    ///   under 2⁻¹⁸ of that pixel times the sum of the taps' magnitudes.
    /// - A NaN or an infinity may spoil every output nearby.
    /// - It takes up to 256 MiB of scratch.
    ///
    /// Nearby is in the same image and channel, and along each axis within 1024 pixels or 32 times
    /// the taps, whichever is more.
    ///
    /// ```
    /// use selvedge::{Device, Filter, Tensor};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let image = stream.upload(&[200u8; 64 * 64], [64, 64])?;
    /// let blur = Filter::gaussian([0, 0], [60.0, 60.0])?.allow_fourier(true);
    /// let blurred: Tensor<u8> = blur.apply(&stream, &image)?;
    /// assert_eq!(stream.download(&blurred)?, [200; 64 * 64]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    #[must_use]
    pub fn allow_fourier(mut self, allow: bool) -> Self {
        self.allows_fourier = allow;
        self
    }

    stencil_options!(host_taps, on_anchor: unshare_anchored_tables);

    /// The vertical and the horizontal taps, if it was made from those or from a single row or
    /// column. A matrix is never factored, since rounding would change its taps.
    pub fn factors(&self) -> Option<(&[f32], &[f32])> {
        self.prepared.weights.taps.factors().map(|(row, column)| (column, row))
    }

    /// Filters `input` into `output`, which has the [`output_shape`](Self::output_shape).
    ///
    /// With dense rows this is one launch, at any pitch and alignment, and takes no device memory
    /// but a table of the taps. Other layouts go through a dense copy. Long factors and large boxes
    /// take more launches and an intermediate image, of up to 4 bytes for each element. Large
    /// [`sobel`](Self::sobel) and [`laplacian`](Self::laplacian) filters take one or two such images.
    ///
    /// It is still one launch with a stride, more than four channels, gains for each, or an output in the
    /// other layout. Copies go around a filter of every pixel only where that is faster, as it is for long
    /// taps, or is needed for the exact mean of a box. A few very long rows under one row of taps take three
    /// launches.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the input is no image in the layout named, or the output's shape is
    /// wrong; [`Argument`](Error::Argument) if a gain or delta is not finite, their count is not that
    /// of the channels, a stride is 0, or the anchor, the border's value or a forced method does not
    /// suit; [`Axis`](Error::Axis); [`WrongDevice`](Error::WrongDevice);
    /// [`OutOfMemory`](Error::OutOfMemory).
    pub fn run<'a, 'b, T: Element, U: FilterOutput<T>>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
        output: impl Into<TensorSpan<'b, U>>,
    ) -> Result<()> {
        self.run_dyn(stream, input.into(), output.into())
    }

    /// As [`run`](Self::run), between any two [`FilterElement`]s.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_as<'a, 'b, T: FilterElement, U: FilterElement>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
        output: impl Into<TensorSpan<'b, U>>,
    ) -> Result<()> {
        self.run_dyn(stream, input.into(), output.into())
    }

    /// As [`run_as`](Self::run_as), for types that are known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](Error::Type) unless both are [`FilterElement`]s.
    pub fn run_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        output: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        self.run_raw(stream, input.into().raw, output.into().raw)
    }

    /// Filters `input` into a new tensor, which holds zeros outside the valid region. To
    /// name its type in the call, write `apply::<f32, _>`.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply<'a, U: FilterOutput<T>, T: Element>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
    ) -> Result<Tensor<U>> {
        self.apply_dyn(stream, input.into(), U::TYPE).map(DynTensor::assume_typed)
    }

    /// As [`apply`](Self::apply), between any two [`FilterElement`]s.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply_as<'a, U: FilterElement, T: FilterElement>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
    ) -> Result<Tensor<U>> {
        self.apply_dyn(stream, input.into(), U::TYPE).map(DynTensor::assume_typed)
    }

    /// As [`apply_as`](Self::apply_as), for types that are known at run time. `element` is that of the
    /// result.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](Error::Type) unless both are [`FilterElement`]s.
    pub fn apply_dyn<'a>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        element: ElementType,
    ) -> Result<DynTensor> {
        let input = input.into().raw;
        // A bad type or gain comes before a failure to allocate.
        check_types(OPERATION, [input.element, element])?;
        self.check_scaling(input.layout.shape())?;
        let mut output = self.stencil.new_output(stream, &input, element)?;
        self.run_raw(stream, input, output.span())?;
        Ok(DynTensor::from_raw(output))
    }

    pub(crate) fn axes(&self, shape: &[usize]) -> Result<Vec<AxisReach>> {
        self.check_scaling(shape)?;
        let mut axes = self.stencil.axes(shape)?;
        if let (Some(ImageLayout::Planar), [.., channels, _, _]) =
            (self.stencil.layout, &mut axes[..])
            && self.scaling.is_for_each()
        {
            channels.halo = None;
        }
        Ok(axes)
    }

    /// For an input of this shape.
    fn check_scaling(&self, shape: &[usize]) -> Result<()> {
        let channels = match (self.stencil.layout, shape) {
            (Some(ImageLayout::Interleaved), &[.., channels])
            | (Some(ImageLayout::Planar), &[.., channels, _, _]) => channels,
            _ => 1,
        };
        // With no layout the channels are miscounted, so that mistake is named first.
        self.scaling
            .check(OPERATION, channels, "channel")
            .or_else(|error| self.stencil.image_shape(shape).and(Err(error)))
    }

    pub(crate) fn run_raw(
        &self,
        stream: &Stream,
        input: RawView<'_>,
        output: RawSpan<'_>,
    ) -> Result<()> {
        let _range = profiler::range(OPERATION);
        let (stencil, shape) = (&self.stencil, input.layout.shape());
        let call = self.call(shape)?;
        check_types(OPERATION, [input.element, output.element])?;
        let axis = stencil.image_shape(shape)?.row_axis;
        let Some(column) = self.column() else { return call.run(stream, input, output) };
        output.layout.expect_shape(OPERATION, "output", &stencil.output_shape(shape)?)?;
        stencil.valid_region(shape)?;
        call.along(column, axis, input, output, &|call, from, to| call.run(stream, from, to))
    }

    /// The taps on end, if it goes along an axis.
    pub(super) fn column(&self) -> Option<&Prepared> {
        self.column.as_ref().filter(|_| self.stencil.axis.is_some())
    }

    /// Checks the scaling and the method, for an input of this shape.
    pub(super) fn call(&self, shape: &[usize]) -> Result<Call<'_>> {
        let Self { stencil, prepared, scaling, allows_fourier, .. } = self;
        self.check_scaling(shape)?;
        stencil.check_method(self.factors().is_some())?;
        if stencil.method == Method::Direct && !prepared.weights.taps.has_finite_matrix() {
            let needs = "Auto or Separable, since a product of the factors is past f32";
            return Err(Error::argument(OPERATION, "method", "Direct", needs));
        }
        Ok(Call { stencil, prepared, scaling, allows_fourier: *allows_fourier })
    }
}
