//! Products of tensors whose type is known at run time.

use super::{Gemm, widening::narrow_operands};
use crate::{DynSpan, DynTensor, DynView, ElementType, Result, Stream};

impl Gemm {
    /// As [`run`](Self::run), for a type that is known at run time. With operands of `f16` or
    /// `bf16` the output may be `f32`, as in [`run_to_f32`](Self::run_to_f32).
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](crate::Error::Type) unless all are of one float type,
    /// but for that.
    pub fn run_dyn<'a, 'b, 'c>(
        &self,
        stream: &Stream,
        a: impl Into<DynView<'a>>,
        b: impl Into<DynView<'b>>,
        output: impl Into<DynSpan<'c>>,
    ) -> Result<()> {
        self.run_raw(stream, [a.into().raw, b.into().raw], None, output.into().raw)
    }

    /// As [`apply`](Self::apply), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`run_dyn`](Self::run_dyn).
    pub fn apply_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        a: impl Into<DynView<'a>>,
        b: impl Into<DynView<'b>>,
    ) -> Result<DynTensor> {
        let operands @ [a, _] = [a.into().raw, b.into().raw];
        self.apply_raw(stream, operands, None, a.element).map(DynTensor::from_raw)
    }

    /// As [`run_with_bias`](Self::run_with_bias), for a type that is known at run time. The bias has
    /// the output's type.
    ///
    /// # Errors
    /// As [`run_with_bias`](Self::run_with_bias) and [`run_dyn`](Self::run_dyn).
    pub fn run_with_bias_dyn<'a, 'b, 'c, 'd>(
        &self,
        stream: &Stream,
        a: impl Into<DynView<'a>>,
        b: impl Into<DynView<'b>>,
        bias: impl Into<DynView<'c>>,
        output: impl Into<DynSpan<'d>>,
    ) -> Result<()> {
        self.run_raw(stream, [a.into().raw, b.into().raw], Some(bias.into().raw), output.into().raw)
    }

    /// As [`apply_with_bias`](Self::apply_with_bias), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`run_with_bias_dyn`](Self::run_with_bias_dyn).
    pub fn apply_with_bias_dyn<'a, 'b, 'c>(
        &self,
        stream: &Stream,
        a: impl Into<DynView<'a>>,
        b: impl Into<DynView<'b>>,
        bias: impl Into<DynView<'c>>,
    ) -> Result<DynTensor> {
        let operands @ [a, _] = [a.into().raw, b.into().raw];
        self.apply_raw(stream, operands, Some(bias.into().raw), a.element).map(DynTensor::from_raw)
    }

    /// As [`apply_to_f32`](Self::apply_to_f32), for operands whose type is known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](crate::Error::Type) unless both are of `f16`, of `bf16` or of `f32`.
    pub fn apply_to_f32_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        a: impl Into<DynView<'a>>,
        b: impl Into<DynView<'b>>,
    ) -> Result<DynTensor> {
        let operands = narrow_operands(a.into().raw, b.into().raw)?;
        self.apply_raw(stream, operands, None, ElementType::F32).map(DynTensor::from_raw)
    }

    /// As [`apply_with_bias_to_f32`](Self::apply_with_bias_to_f32), for operands whose type is known at
    /// run time.
    ///
    /// # Errors
    /// As [`apply_to_f32_dyn`](Self::apply_to_f32_dyn) and [`run_with_bias`](Self::run_with_bias), and
    /// [`Type`](crate::Error::Type) unless `bias` is of `f32`.
    pub fn apply_with_bias_to_f32_dyn<'a, 'b, 'c>(
        &self,
        stream: &Stream,
        a: impl Into<DynView<'a>>,
        b: impl Into<DynView<'b>>,
        bias: impl Into<DynView<'c>>,
    ) -> Result<DynTensor> {
        let (operands, bias) =
            (narrow_operands(a.into().raw, b.into().raw)?, Some(bias.into().raw));
        self.apply_raw(stream, operands, bias, ElementType::F32).map(DynTensor::from_raw)
    }
}

impl Stream {
    /// As [`matmul`](Self::matmul), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`Gemm::run_dyn`].
    pub fn matmul_dyn<'a, 'b>(
        &self,
        a: impl Into<DynView<'a>>,
        b: impl Into<DynView<'b>>,
    ) -> Result<DynTensor> {
        Gemm::new().apply_dyn(self, a, b)
    }
}
