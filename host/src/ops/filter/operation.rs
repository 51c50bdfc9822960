//! The public operation, and its checks.

use super::{
    band,
    boxes::EqualTaps,
    derivative::Derivative,
    fourier::{self, Spectra},
    launch::Pass,
    taps::{Taps, Weights},
    ways::FilterVariant,
};
use crate::{
    DynSpan, DynTensor, DynView, Element, ElementType, Error, Method, Result, Stream, Tensor,
    TensorSpan, TensorView,
    element::check_type,
    f16,
    ops::{
        convolve::Dyadic,
        image::{Job, Stencil, stencil_options},
        variant,
    },
    tensor::{RawSpan, RawView},
};
use std::{cell::LazyCell, sync::Arc};

pub(super) const OPERATION: &str = "Filter";

/// A linear filter with `f32` taps: OpenCV's `filter2D` and `sepFilter2D`.
///
/// Each output is the sum of taps times pixels, times the [gain](Self::gain), plus the
/// [delta](Self::delta), all in `f32`. An integer result is rounded half to even once, at the end,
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
    stencil: Stencil,
    weights: Arc<Weights>,
    equal: Option<Arc<EqualTaps>>,
    dyadic: Option<Arc<Dyadic>>,
    derivative: Option<Arc<Derivative>>,
    bands: Arc<band::Tables>,
    spectra: Arc<Spectra>,
    allows_fourier: bool,
    gain: f32,
    delta: f32,
}

/// An element type that a [`Filter`] can produce from an image of `T`. The trait is sealed.
///
/// | Input | Output |
/// |---|---|
/// | `u8` | `u8`, `u16`, `i16`, `f32` |
/// | `u16`, `i16`, `f16` | the same type, or `f32` |
/// | `f32` | `f32` |
pub trait FilterOutput<T: Element>: Element {}

macro_rules! outputs {
    ($($input:ty => $($output:ty)*;)*) => {
        $($(impl FilterOutput<$input> for $output {})*)*

        /// The same table, for types that are known at run time.
        fn check_types([input, output]: [ElementType; 2]) -> Result<()> {
            $(if input == <$input>::TYPE {
                return check_type(OPERATION, "output", output, &[$(<$output>::TYPE),*]);
            })*
            check_type(OPERATION, "input", input, &[$(<$input>::TYPE),*])
        }
    };
}
outputs! {
    u8 => u8 u16 i16 f32;
    u16 => u16 f32;
    i16 => i16 f32;
    f16 => f16 f32;
    f32 => f32;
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
        let equal = EqualTaps::of(&taps);
        let dyadic = match equal.as_ref().map_or(&taps, |equal| &equal.ones.taps) {
            Taps::Matrix { taps, .. } => Dyadic::of_matrix(taps, stencil.size),
            Taps::Factors { row, column } => Dyadic::of_factors(row, column),
        };
        Self {
            stencil,
            equal: equal.map(Arc::new),
            weights: Arc::new(Weights::new(taps)),
            dyadic: dyadic.map(Arc::new),
            derivative: None,
            bands: Arc::default(),
            spectra: Arc::default(),
            allows_fourier: false,
            gain: 1.0,
            delta: 0.0,
        }
    }

    /// For taps that are the convolution of these two.
    pub(super) fn with_derivative(mut self, differences: Taps, blur: Taps) -> Self {
        self.derivative = Some(Arc::new(Derivative::new(&self.weights.taps, differences, blur)));
        self
    }

    /// Only the integer kernels' tables depend on the anchor.
    fn unshare_anchored_tables(&mut self) {
        self.dyadic = self.dyadic.as_ref().map(|dyadic| Arc::new(dyadic.without_tables()));
    }

    /// Multiplies each sum, as the `scale` of OpenCV's derivatives does. The default is 1.
    #[must_use]
    pub fn gain(mut self, gain: f32) -> Self {
        self.gain = gain;
        self
    }

    /// Is added to each sum, after the gain and before the rounding. The default is 0.
    #[must_use]
    pub fn delta(mut self, delta: f32) -> Self {
        self.delta = delta;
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

    stencil_options!();

    /// The vertical and the horizontal taps, if it was made from those or from a single row or
    /// column. A matrix is never factored, since rounding would change its taps.
    pub fn factors(&self) -> Option<(&[f32], &[f32])> {
        self.weights.taps.factors().map(|(row, column)| (column, row))
    }

    /// Filters `input` into `output`, which has the same shape.
    ///
    /// With dense rows this is one launch, at any pitch and alignment, and takes no device memory
    /// but a table of the taps. Other layouts go through a dense copy. Long factors and large boxes
    /// take more launches and an intermediate image, of up to 4 bytes for each element. Large
    /// [`sobel`](Self::sobel) and [`laplacian`](Self::laplacian) filters take one or two such images.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the input is no image in the layout named, or the output's shape
    /// differs; [`Argument`](Error::Argument) if the gain or delta is not finite, or the anchor, the
    /// border's value or a forced method does not suit; [`WrongDevice`](Error::WrongDevice);
    /// [`OutOfMemory`](Error::OutOfMemory).
    pub fn run<'a, 'b, T: Element, U: FilterOutput<T>>(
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
    /// As [`run`](Self::run), and [`Type`](Error::Type) unless the types are a pair that
    /// [`FilterOutput`] lists.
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

    /// As [`apply`](Self::apply), for types that are known at run time. `element` is that of the
    /// result.
    ///
    /// # Errors
    /// As [`apply`](Self::apply), and [`Type`](Error::Type) unless the types are a pair that
    /// [`FilterOutput`] lists.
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

    fn run_raw(&self, stream: &Stream, input: RawView<'_>, output: RawSpan<'_>) -> Result<()> {
        check_finite("gain", &[self.gain])?;
        check_finite("delta", &[self.delta])?;
        self.stencil.check_method(self.factors().is_some())?;
        if self.stencil.method == Method::Direct && !self.weights.taps.has_finite_matrix() {
            let needs = "Auto or Separable, since a product of the factors is past f32";
            return Err(Error::argument(OPERATION, "method", "Direct", needs));
        }
        let types = [input.element, output.element];
        check_types(types)?;
        self.stencil.run(stream, input, output, &|job| self.launch(stream, job, types))
    }

    /// Offers the job to each kind of kernel in turn, from the most particular.
    fn launch(
        &self,
        stream: &Stream,
        images: &Job<'_>,
        types @ [input, output]: [ElementType; 2],
    ) -> Result<()> {
        let Self { gain, delta, stencil: Stencil { flipped, method, .. }, .. } = *self;
        let (device, forced) = (stream.device().info(), variant::forced());
        let whole = Pass { weights: &self.weights, flipped, method, gain, delta, divisor: None };
        let taps = &self.weights.taps;
        if method == Method::Fourier {
            let plan = fourier::Plan::new(taps, images, output, device);
            return self.spectra.launch(stream, images, types, whole, &plan);
        }
        // Not for transforms, which pair rows and would carry one image's error into the next.
        let job = &images.stacked(taps.size()[0]);
        let is_free = method == Method::Auto && forced.is_none();
        let equal = self.equal.as_deref().filter(|_| method == Method::Auto);
        let as_ones = equal.filter(|_| is_free || matches!(forced, Some(FilterVariant::Bands(_))));
        let as_ones = as_ones.and_then(|equal| equal.as_ones(whole, types));
        let pass = as_ones.unwrap_or(whole);

        let as_box = || equal?.launch(stream, job, types, [gain, delta]);
        let is_large = equal.is_some_and(|equal| is_free && equal.is_large(input));
        let needs_box =
            pass.divisor.is_some() && equal.is_some_and(|equal| !equal.sums_fit_f32(input));
        let derivative = self.derivative.as_ref().filter(|parts| parts.is_needed(input, method));
        let bands = LazyCell::new(|| band::Plan::new(&pass, job, types, device));
        // The integer kernels of a box are made for its ones.
        let is_dyadic = is_free
            && input == ElementType::U8
            && delta == 0.0
            && equal.is_some() == as_ones.is_some();
        let dyadic = self.dyadic.as_ref().filter(|_| is_dyadic);

        // A derivative and a box have quick ways of their own, which round less.
        let may_transform = self.allows_fourier
            && is_free
            && derivative.is_none()
            && !is_large
            && as_ones.is_none();
        let clocks = || bands.as_ref().map(|bands| bands.clocks(device));
        if may_transform
            && let Some(plan) = fourier::faster_plan(taps, clocks(), images, output, device)
        {
            return self.spectra.launch(stream, images, types, whole, &plan);
        }
        let may_pack = derivative.is_none() && !needs_box;
        let box_first = is_large || needs_box || forced == Some(FilterVariant::Box);
        (may_pack.then(|| pass.launch_packed(stream, job, types)).flatten())
            .or_else(|| box_first.then(as_box)?)
            .or_else(|| dyadic?.launch(stream, job, output, flipped, pass.gain))
            .or_else(|| Some(derivative?.launch(stream, job, types, whole)))
            .or_else(|| bands.as_ref()?.launch(stream, job, &pass, &self.bands))
            .or_else(|| pass.divisor.and_then(|_| as_box()))
            .unwrap_or_else(|| pass.launch(stream, job, types))
    }
}

fn check_finite(argument: &'static str, values: &[f32]) -> Result<()> {
    let Some(position) = values.iter().position(|value| !value.is_finite()) else { return Ok(()) };
    let got = match values {
        [value] => value.to_string(),
        _ => format!("{} at position {position}", values[position]),
    };
    Err(Error::argument(OPERATION, argument, got, "finite"))
}
