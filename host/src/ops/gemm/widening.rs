//! Products of `f16` or `bf16` whose results keep the `f32` in which they were summed.

use super::Gemm;
use crate::{
    ElementType, Float, Result, Stream, Tensor, TensorSpan, TensorView, element::check_type,
    tensor::RawView,
};

impl Gemm {
    /// As [`run`](Self::run), into `f32`. The sums of `f16` and `bf16` are not rounded to their type.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](crate::Error::Type) for operands of `f64`.
    pub fn run_to_f32<'a, 'b, 'c, T: Float>(
        &self,
        stream: &Stream,
        a: impl Into<TensorView<'a, T>>,
        b: impl Into<TensorView<'b, T>>,
        output: impl Into<TensorSpan<'c, f32>>,
    ) -> Result<()> {
        self.run_raw(stream, narrow_operands(a.into().raw, b.into().raw)?, None, output.into().raw)
    }

    /// As [`apply`](Self::apply), into `f32`.
    ///
    /// ```
    /// use selvedge::{Device, Gemm, f16};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let vector = stream.upload(&[300.0, 1.0].map(f16::from_f32), [2])?;
    /// let square = Gemm::new().apply_to_f32(&stream, &vector, &vector)?;
    /// assert_eq!(stream.download(&square)?, [90001.0]); // past the range of f16
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`run_to_f32`](Self::run_to_f32).
    pub fn apply_to_f32<'a, 'b, T: Float>(
        &self,
        stream: &Stream,
        a: impl Into<TensorView<'a, T>>,
        b: impl Into<TensorView<'b, T>>,
    ) -> Result<Tensor<f32>> {
        self.apply_raw(stream, narrow_operands(a.into().raw, b.into().raw)?, None, ElementType::F32)
            .map(Tensor::from_raw)
    }

    /// As [`run_with_bias`](Self::run_with_bias), with a bias and an output of `f32`.
    ///
    /// # Errors
    /// As [`run_to_f32`](Self::run_to_f32), and [`Shape`](crate::Error::Shape) if `bias` does not
    /// broadcast.
    pub fn run_with_bias_to_f32<'a, 'b, 'c, 'd, T: Float>(
        &self,
        stream: &Stream,
        a: impl Into<TensorView<'a, T>>,
        b: impl Into<TensorView<'b, T>>,
        bias: impl Into<TensorView<'c, f32>>,
        output: impl Into<TensorSpan<'d, f32>>,
    ) -> Result<()> {
        self.run_raw(
            stream,
            narrow_operands(a.into().raw, b.into().raw)?,
            Some(bias.into().raw),
            output.into().raw,
        )
    }

    /// As [`apply_with_bias`](Self::apply_with_bias), with a bias and an output of `f32`.
    ///
    /// # Errors
    /// As [`run_with_bias_to_f32`](Self::run_with_bias_to_f32).
    pub fn apply_with_bias_to_f32<'a, 'b, 'c, T: Float>(
        &self,
        stream: &Stream,
        a: impl Into<TensorView<'a, T>>,
        b: impl Into<TensorView<'b, T>>,
        bias: impl Into<TensorView<'c, f32>>,
    ) -> Result<Tensor<f32>> {
        self.apply_raw(
            stream,
            narrow_operands(a.into().raw, b.into().raw)?,
            Some(bias.into().raw),
            ElementType::F32,
        )
        .map(Tensor::from_raw)
    }
}

/// Refuses operands that are not summed in `f32`.
pub(super) fn narrow_operands<'a>(a: RawView<'a>, b: RawView<'a>) -> Result<[RawView<'a>; 2]> {
    check_type("Gemm", "a", a.element, &[ElementType::F16, ElementType::BF16, ElementType::F32])?;
    Ok([a, b])
}
