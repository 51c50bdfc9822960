//! The public operation, and its launch.

use super::general::{Call, FloatTaps, General};
use crate::{
    DynSpan, DynTensor, DynView, Element, ElementType, Error, Result, Stream, Tensor, TensorSpan,
    TensorView,
    element::{check_type, subset},
    ops::{
        convolve::{IntegerFilter, Request, Rival, Taps, divisor},
        filter::WholeFactors,
        image::{AxisReach, Job, Method, Rounding, Stencil, stencil_options},
    },
    profiler,
    tensor::{RawSpan, RawView},
};
use selvedge_device::convolve::Scale;
use std::{fmt::Debug, panic::RefUnwindSafe, sync::Arc};

pub(super) const OPERATION: &str = "Convolution";

/// An exact filter for `u8` images, with `i16` taps and a `u8` or `i16` result.
///
/// Each output is the sum of taps times pixels, divided by the scale, then saturated. The division
/// is toward zero unless another [`Rounding`] is chosen. Nothing else is rounded, and no sum
/// overflows. The taps are not flipped unless that is asked for: the first weighs the top-left pixel.
///
/// ```
/// use selvedge::{Border, Convolution, Device};
///
/// let stream = Device::emulated().stream()?;
/// let image = stream.upload(&[10u8, 20, 40, 10, 20, 40], [2, 3])?;
/// let sobel = Convolution::new([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])?.border(Border::Replicate);
/// let edges = sobel.apply::<i16>(&stream, &image)?;
/// assert_eq!(stream.download(&edges)?, [40, 120, 80, 40, 120, 80]);
/// # Ok::<(), selvedge::Error>(())
/// ```
// The two trait objects keep their kernels out of a program that never makes one, which halves its size.
#[derive(Clone, Debug)]
pub struct Convolution {
    stencil: Stencil,
    integers: IntegerFilter,
    /// Factors, if the band kernels can sum them exactly.
    bands: Option<Arc<dyn Bands>>,
    /// For a stride, many channels or another layout.
    general: Option<Arc<dyn General>>,
    scale: u64,
    rounding: Rounding,
    /// The scale and the rounding, as the integer kernels take them.
    divisor: Scale,
}

/// An element type that a [`Convolution`] can produce: `u8` or `i16`.
pub trait ConvolutionOutput: Element {}

subset!(OUTPUTS: ConvolutionOutput = u8, i16);

impl Convolution {
    /// From the rows of a matrix.
    ///
    /// # Errors
    /// As [`from_slice`](Self::from_slice).
    pub fn new<const HEIGHT: usize, const WIDTH: usize>(
        taps: [[i16; WIDTH]; HEIGHT],
    ) -> Result<Self> {
        Self::from_slice(taps.as_flattened(), [HEIGHT, WIDTH])
    }

    /// From a row-major matrix of `size`, which is `[height, width]`.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the count does not match the size, or if the matrix is
    /// empty or larger than 255x255. A single row or column may have 4095 taps.
    pub fn from_slice(taps: &[i16], size: [usize; 2]) -> Result<Self> {
        let stencil = Stencil::of_matrix(OPERATION, size, taps.len())?;
        Ok(Self::with_taps(stencil, Taps::of_matrix(taps, size[1])))
    }

    /// The matrix whose entry at `[y, x]` is `vertical[y] * horizontal[x]`, even where that
    /// product is past `i16`.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if either is empty or has more than 4095 taps.
    pub fn separable(vertical: impl AsRef<[i16]>, horizontal: impl AsRef<[i16]>) -> Result<Self> {
        let (column, row) = (vertical.as_ref(), horizontal.as_ref());
        let stencil = Stencil::of_factors(OPERATION, [column.len(), row.len()])?;
        let taps = Taps::of_factors(row, column);
        let bands = taps.factors().and_then(|taps| WholeFactors::new(&taps.row, &taps.column));
        Ok(Self {
            bands: bands.map(|bands| Arc::new(bands) as _),
            ..Self::with_taps(stencil, taps)
        })
    }

    pub(super) fn with_taps(stencil: Stencil, taps: Taps) -> Self {
        let (scale, rounding) = (taps.automatic_scale(), Rounding::default());
        Self {
            stencil,
            integers: IntegerFilter::new(taps),
            bands: None,
            general: None,
            scale,
            rounding,
            divisor: divisor(scale, rounding),
        }
    }

    fn unshare_anchored_tables(&mut self) {
        self.integers = self.integers.without_tables();
    }

    fn link_general(&mut self) {
        self.general.get_or_insert_with(|| Arc::new(FloatTaps::default()));
    }

    /// What each sum is divided by. The default, 0, stands for the size of the sum of the taps, or
    /// for 1 if they sum to 0.
    #[must_use]
    pub fn scale(mut self, scale: u64) -> Self {
        self.scale = if scale == 0 { self.integers.taps.automatic_scale() } else { scale };
        self.divisor = divisor(self.scale, self.rounding);
        self
    }

    /// How each quotient becomes a whole number. The default is [`TowardZero`](Rounding::TowardZero).
    #[must_use]
    pub fn rounding(mut self, rounding: Rounding) -> Self {
        self.rounding = rounding;
        self.divisor = divisor(self.scale, rounding);
        self
    }

    stencil_options!(host_taps, on_anchor: unshare_anchored_tables, on_form: link_general);

    /// The scale in use, which is never 0.
    pub fn effective_scale(&self) -> u64 {
        self.scale
    }

    /// Whether the matrix is exactly a column times a row.
    pub fn is_separable(&self) -> bool {
        self.integers.taps.factors().is_some()
    }

    /// Filters `input` into `output`, which has the [`output_shape`](Self::output_shape).
    ///
    /// With dense rows this is one launch, at any pitch and alignment, and takes no device memory
    /// but a table of the taps. Long factors take two launches, and up to 5 bytes of scratch for each
    /// element. Other layouts go through a dense copy.
    ///
    /// A stride, more than four channels or an output in the other layout is one launch too, unless the
    /// taps are long, or sums in `f32` would not give the same bits. Then every pixel is filtered, between
    /// copies.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the input is no image in the layout named, or the output's
    /// shape is wrong; [`Argument`](crate::Error::Argument) if a stride is 0, or the anchor, the
    /// border's value or a forced method does not suit;
    /// [`WrongDevice`](crate::Error::WrongDevice);
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn run<'a, 'b, U: ConvolutionOutput>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, u8>>,
        output: impl Into<TensorSpan<'b, U>>,
    ) -> Result<()> {
        self.run_dyn(stream, input.into(), output.into())
    }

    /// As [`run`](Self::run), for types that are known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](Error::Type) unless the input is `u8` and the output a
    /// [`ConvolutionOutput`].
    pub fn run_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        output: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        self.run_raw(stream, input.into().raw, output.into().raw)
    }

    /// Filters `input` into a new tensor, which holds zeros outside the valid region.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply<'a, U: ConvolutionOutput>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, u8>>,
    ) -> Result<Tensor<U>> {
        self.apply_dyn(stream, input.into(), U::TYPE).map(DynTensor::assume_typed)
    }

    /// As [`apply`](Self::apply), for types that are known at run time. `element` is that of the
    /// result.
    ///
    /// # Errors
    /// As [`apply`](Self::apply), and [`Type`](Error::Type) unless the input is `u8` and the output
    /// a [`ConvolutionOutput`].
    pub fn apply_dyn<'a>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        element: ElementType,
    ) -> Result<DynTensor> {
        let input = input.into().raw;
        // A bad type comes before a failure to allocate.
        check_types([input.element, element])?;
        let mut output = self.stencil.new_output(stream, &input, element)?;
        self.run_raw(stream, input, output.span())?;
        Ok(DynTensor::from_raw(output))
    }

    pub(crate) fn axes(&self, shape: &[usize]) -> Result<Vec<AxisReach>> {
        self.stencil.axes(shape)
    }

    fn run_raw(&self, stream: &Stream, input: RawView<'_>, output: RawSpan<'_>) -> Result<()> {
        let _range = profiler::range(OPERATION);
        check_types([input.element, output.element])?;
        if self.stencil.method == Method::Fourier {
            let needs =
                "Auto, Direct or Separable, since transforms are not exact; `Filter` takes Fourier";
            return Err(Error::argument(self.stencil.operation, "method", "Fourier", needs));
        }
        self.stencil.check_method(self.is_separable())?;
        let element = output.element;
        let launch = |job: &Job<'_>| self.launch(stream, &job.stacked(self.size()[0]), element);
        let Self { ref stencil, scale, rounding, .. } = *self;
        match self.general.as_ref().filter(|_| !stencil.fits_job(input.layout.shape())) {
            Some(general) => {
                let call =
                    Call { stencil, taps: &self.integers.taps, scale, rounding, job: &launch };
                general.run(&call, stream, input, output)
            }
            None => stencil.run(stream, input, output, &launch),
        }
    }

    fn launch(&self, stream: &Stream, job: &Job<'_>, output: ElementType) -> Result<()> {
        let Self { stencil: Stencil { flipped, method, .. }, divisor, .. } = *self;
        let allows_direct = self.stencil.allows_direct();
        let request =
            Request { output, flipped, divisor, method, allows_direct, allows_two_passes: true };
        match self.bands.as_ref().filter(|_| output == ElementType::U8 && method != Method::Direct)
        {
            Some(bands) => bands.race(self, stream, job, request),
            None => self.integers.launch(stream, job, request, None),
        }
    }
}

trait Bands: Debug + Send + Sync + RefUnwindSafe {
    /// Launches these or the integer kernels, whichever are faster.
    fn race(
        &self,
        owner: &Convolution,
        stream: &Stream,
        job: &Job<'_>,
        request: Request,
    ) -> Result<()>;
}

impl Bands for WholeFactors {
    fn race(
        &self,
        owner: &Convolution,
        stream: &Stream,
        job: &Job<'_>,
        request: Request,
    ) -> Result<()> {
        let device = stream.device().info();
        let plan = self.plan(job, request.flipped, owner.scale, owner.rounding, device);
        let launch = || plan.as_ref()?.launch(stream, job);
        let rival =
            plan.as_ref().map(|plan| Rival { clocks: plan.clocks(device), launch: &launch });
        owner.integers.launch(stream, job, request, rival)
    }
}

fn check_types([input, output]: [ElementType; 2]) -> Result<()> {
    check_type(OPERATION, "input", input, &[ElementType::U8])?;
    check_type(OPERATION, "output", output, OUTPUTS)
}
