//! Products of tensors whose type is known at run time.

use super::{Gemm, shapes::Product};
use crate::{
    DynSpan, DynTensor, DynView, Result, Stream,
    tensor::{RawTensor, RawView},
};

impl Gemm {
    /// As [`run`](Self::run), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](crate::Error::Type) unless all are of one float type.
    pub fn run_dyn<'a, 'b, 'c>(
        &self,
        stream: &Stream,
        a: impl Into<DynView<'a>>,
        b: impl Into<DynView<'b>>,
        output: impl Into<DynSpan<'c>>,
    ) -> Result<()> {
        let product = Product::new(stream, [a.into().raw, b.into().raw], self.transpose)?;
        self.execute(stream, &product, self.beta.unwrap_or(0.0), None, output.into().raw)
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
        let product = Product::new(stream, [a.into().raw, b.into().raw], self.transpose)?;
        self.execute_into_new(stream, &product, 0.0, None)
    }

    /// As [`run_with_bias`](Self::run_with_bias), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`run_with_bias`](Self::run_with_bias), and [`Type`](crate::Error::Type) unless all are of
    /// one float type.
    pub fn run_with_bias_dyn<'a, 'b, 'c, 'd>(
        &self,
        stream: &Stream,
        a: impl Into<DynView<'a>>,
        b: impl Into<DynView<'b>>,
        bias: impl Into<DynView<'c>>,
        output: impl Into<DynSpan<'d>>,
    ) -> Result<()> {
        let product = Product::new(stream, [a.into().raw, b.into().raw], self.transpose)?;
        let bias = product.broadcast_bias(stream, bias.into().raw)?;
        self.execute(stream, &product, self.beta.unwrap_or(1.0), Some(bias), output.into().raw)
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
        let product = Product::new(stream, [a.into().raw, b.into().raw], self.transpose)?;
        let bias = product.broadcast_bias(stream, bias.into().raw)?;
        self.execute_into_new(stream, &product, self.beta.unwrap_or(1.0), Some(bias))
    }

    fn execute_into_new(
        &self,
        stream: &Stream,
        product: &Product<'_>,
        beta: f64,
        bias: Option<RawView<'_>>,
    ) -> Result<DynTensor> {
        let (element, shape) = (product.operands[0].element, product.result.shape());
        let mut output = RawTensor::uninitialized(stream, "Gemm", element, shape)?;
        self.execute(stream, product, beta, bias, output.span())?;
        Ok(DynTensor::from_raw(output))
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
