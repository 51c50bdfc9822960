//! Casts, and `beta * output + alpha * x`.

mod launch;

use crate::{
    DynSpan, DynTensor, DynView, Element, ElementType, Float, Result, Stream, Tensor, TensorSpan,
    TensorView,
    element::{FLOATS, check_same_type, check_type},
    profiler,
    tensor::{RawSpan, RawTensor, RawView},
};
use launch::Conversion;
use selvedge_device::convert::{
    QUAD, Via,
    kernels::{AXPBY, AXPBY_TILES, CAST, CAST_TILES},
};

impl Stream {
    /// A new dense tensor of the same values in another type.
    ///
    /// Each is rounded once, to the nearest value of that type, with ties to even. Integers
    /// saturate, and NaN becomes 0. Floats overflow to infinity.
    ///
    /// ```
    /// # let stream = selvedge::Device::emulated().stream()?;
    /// let floats = stream.upload(&[-3.0, 0.5, 1.5, 1e9, f32::NAN], [5])?;
    /// let bytes = stream.cast::<u8, _>(&floats)?;
    /// assert_eq!(stream.download(&bytes)?, [0, 0, 2, 255, 0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`to_contiguous`](Self::to_contiguous).
    pub fn cast<'a, U: Element, T: Element>(
        &self,
        from: impl Into<TensorView<'a, T>>,
    ) -> Result<Tensor<U>> {
        self.cast_dyn(from.into(), U::TYPE).map(DynTensor::assume_typed)
    }

    /// As [`cast`](Self::cast), for types that are known at run time.
    ///
    /// # Errors
    /// As [`cast`](Self::cast).
    pub fn cast_dyn<'a>(
        &self,
        from: impl Into<DynView<'a>>,
        element: ElementType,
    ) -> Result<DynTensor> {
        let from = from.into();
        self.check_device("cast", "from", from.device())?;
        let mut tensor = RawTensor::uninitialized(self, "cast", element, from.shape())?;
        self.cast_raw(from.raw, tensor.span())?;
        Ok(DynTensor::from_raw(tensor))
    }

    /// As [`cast`](Self::cast), into a span of the same shape.
    ///
    /// # Errors
    /// As [`copy`](Self::copy).
    pub fn cast_into<'a, 'b, T: Element, U: Element>(
        &self,
        from: impl Into<TensorView<'a, T>>,
        to: impl Into<TensorSpan<'b, U>>,
    ) -> Result<()> {
        self.cast_into_dyn(from.into(), to.into())
    }

    /// As [`cast_into`](Self::cast_into), for types that are known at run time.
    ///
    /// # Errors
    /// As [`cast_into`](Self::cast_into).
    pub fn cast_into_dyn<'a, 'b>(
        &self,
        from: impl Into<DynView<'a>>,
        to: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        let (from, to) = (from.into().raw, to.into().raw);
        self.check_pair("cast_into", &from, &to)?;
        self.cast_raw(from, to)
    }

    /// Computes `output = alpha * x + beta * output`, where `x` broadcasts to the output's shape.
    /// What has a factor of zero is not read. `f16` and `bf16` are computed in `f32`.
    ///
    /// ```
    /// # let stream = selvedge::Device::emulated().stream()?;
    /// let mut rows = stream.upload(&[1.0, 2.0, 3.0, 4.0], [2, 2])?;
    /// let bias = stream.upload(&[10.0, 20.0], [2])?;
    /// stream.axpby(1.0, &bias, 2.0, &mut rows)?;
    /// assert_eq!(stream.download(&rows)?, [12.0, 24.0, 16.0, 28.0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if `x` does not broadcast; otherwise as
    /// [`cast_into`](Self::cast_into).
    pub fn axpby<'a, 'b, T: Float>(
        &self,
        alpha: f64,
        x: impl Into<TensorView<'a, T>>,
        beta: f64,
        output: impl Into<TensorSpan<'b, T>>,
    ) -> Result<()> {
        self.axpby_dyn(alpha, x.into(), beta, output.into())
    }

    /// As [`axpby`](Self::axpby), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`axpby`](Self::axpby), and [`Type`](crate::Error::Type) unless both are of one float
    /// type.
    pub fn axpby_dyn<'a, 'b>(
        &self,
        alpha: f64,
        x: impl Into<DynView<'a>>,
        beta: f64,
        output: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        let (x, output) = (x.into().raw, output.into().raw);
        check_type("axpby", "x", x.element, FLOATS)?;
        check_same_type("axpby", "output", output.element, ("x", x.element))?;
        self.check_device("axpby", "x", x.device())?;
        self.check_device("axpby", "output", output.device())?;
        let x = x.broadcast_to("axpby", "x", output.layout.shape())?;
        self.axpby_raw(alpha, Some(x), beta, output)
    }

    /// `x` has the shape of `output`. Without it, `alpha` is zero.
    pub(crate) fn axpby_raw(
        &self,
        alpha: f64,
        x: Option<RawView<'_>>,
        beta: f64,
        output: RawSpan<'_>,
    ) -> Result<()> {
        let _range = profiler::range("axpby");
        let factors @ [alpha, beta] =
            [alpha, beta].map(|factor| output.element.round_factor(factor));
        let x = x.filter(|_| alpha != 0.0);
        if x.is_none() && beta == 0.0 {
            return self.fill_raw(output, &[0; 8][..output.element.size()]);
        }
        let conversion = Conversion {
            from: x.unwrap_or(output.view()),
            to: output,
            factors,
            singles: AXPBY.get((output.element, 1))?,
            quads: AXPBY.get((output.element, QUAD))?,
            tiles: x.map(|_| AXPBY_TILES.get(output.element)).transpose()?,
        };
        conversion.run(self)
    }

    /// Converts between views of one shape.
    pub(crate) fn cast_raw(&self, from: RawView<'_>, to: RawSpan<'_>) -> Result<()> {
        let _range = profiler::range("cast");
        if from.element == to.element {
            return self.copy_raw(from, to);
        }
        let via = Via::between(from.element, to.element);
        let conversion = Conversion {
            from,
            to,
            factors: [1.0, 0.0],
            singles: CAST.get((via, 1))?,
            quads: CAST.get((via, QUAD))?,
            tiles: Some(CAST_TILES.get((via, to.element.size()))?),
        };
        conversion.run(self)
    }
}
