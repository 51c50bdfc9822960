//! Matrix products.

mod arithmetic;
mod batch;
mod chunks;
mod cost;
mod dispatch;
mod dots;
mod epilogue;
mod erased;
mod library;
mod panel;
mod route;
mod shapes;
mod slices;
mod staging;
mod widening;

use crate::{
    Activation, ElementType, Float, Result, Stream, Tensor, TensorSpan, TensorView,
    runtime::Scaling,
    tensor::{RawLayout, RawSpan, RawTensor, RawView},
};
pub use route::GemmVariant;
use shapes::{Product, Shapes};

/// `output = alpha * a * b + beta * output`, for one pair of matrices or a batch of them.
///
/// The last two axes of an operand are a matrix. Shapes follow NumPy's `matmul`: leading axes
/// broadcast, and an operand of rank 1 is a row on the left or a column on the right, whose added
/// axis the output lacks. `f16` and `bf16` are summed in `f32`.
///
/// Small matrices, long thin ones and most products with a vector run on kernels of this crate, and
/// others on cuBLAS. Matrices with no side above 16 never need cuBLAS.
///
/// ```
/// use selvedge::{Device, Gemm};
///
/// let stream = Device::emulated().stream()?;
/// let a = stream.upload(&[1.0f32, 2.0, 3.0, 4.0], [2, 2])?;
/// let mut output = stream.upload(&[100.0f32; 4], [2, 2])?;
/// Gemm::new().alpha(2.0).beta(1.0).transpose_b(true).run(&stream, &a, &a, &mut output)?;
/// assert_eq!(stream.download(&output)?, [110.0, 122.0, 122.0, 150.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Gemm {
    alpha: f64,
    beta: Option<f64>,
    transpose: [bool; 2],
    activation: Activation,
    allow_tf32: bool,
}

impl Gemm {
    /// The plain product.
    pub fn new() -> Self {
        let activation = Activation::None;
        Self { alpha: 1.0, beta: None, transpose: [false; 2], activation, allow_tf32: false }
    }

    /// The factor of the product, 1 by default. With 0, the operands are not read.
    pub fn alpha(mut self, alpha: f64) -> Self {
        self.alpha = alpha;
        self
    }

    /// The factor of what is added to the product. By default it is 0 for what the output held, and
    /// 1 for a bias. With 0, that is not read, so a NaN in it does not spread.
    pub fn beta(mut self, beta: f64) -> Self {
        self.beta = Some(beta);
        self
    }

    /// Swaps the last two axes of `a`, as passing a transposed view would. A vector is unchanged.
    pub fn transpose_a(mut self, transpose: bool) -> Self {
        self.transpose[0] = transpose;
        self
    }

    /// Swaps the last two axes of `b`, as passing a transposed view would. A vector is unchanged.
    pub fn transpose_b(mut self, transpose: bool) -> Self {
        self.transpose[1] = transpose;
        self
    }

    /// The shape of the output, for operands of these shapes.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if they do not suit each other.
    pub fn output_shape(
        &self,
        a: impl AsRef<[usize]>,
        b: impl AsRef<[usize]>,
    ) -> Result<Vec<usize>> {
        let [a, b] = [a.as_ref(), b.as_ref()].map(|shape| RawLayout::contiguous("Gemm", shape));
        Ok(Shapes::new([a?, b?], self.transpose)?.result.shape().to_vec())
    }

    /// A function of each result, applied last and before it is rounded. There is none by default.
    ///
    /// ```
    /// use selvedge::{Activation, Device, Gemm};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let inputs = stream.upload(&[1.0f32, 2.0], [1, 2])?;
    /// let weights = stream.upload(&[1.0, 1.0, 1.0, -1.0], [2, 2])?;
    /// let bias = stream.upload(&[0.5, 0.5], [2])?;
    /// let layer = Gemm::new().transpose_b(true).activation(Activation::Relu);
    /// let outputs = layer.apply_with_bias(&stream, &inputs, &weights, &bias)?;
    /// assert_eq!(stream.download(&outputs)?, [3.5, 0.0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    pub fn activation(mut self, activation: Activation) -> Self {
        self.activation = activation;
        self
    }

    /// Lets cuBLAS round `f32` operands to 10 fraction bits, which is several times faster.
    pub fn allow_tf32(mut self, allow: bool) -> Self {
        self.allow_tf32 = allow;
        self
    }

    /// Computes `output = alpha * a * b + beta * output`.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if an operand is a scalar, if the inner sizes differ, if the batch
    /// axes do not broadcast, if `output` is not of the product's shape, or if a side is 2^31 or
    /// more; [`MissingLibrary`](crate::Error::MissingLibrary) if it needs cuBLAS and there is none;
    /// [`WrongDevice`](crate::Error::WrongDevice); [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn run<'a, 'b, 'c, T: Float>(
        &self,
        stream: &Stream,
        a: impl Into<TensorView<'a, T>>,
        b: impl Into<TensorView<'b, T>>,
        output: impl Into<TensorSpan<'c, T>>,
    ) -> Result<()> {
        self.run_raw(stream, [a.into().raw, b.into().raw], None, output.into().raw)
    }

    /// Gives `alpha * a * b` as a new dense tensor. There is nothing to add, so `beta` is ignored.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply<'a, 'b, T: Float>(
        &self,
        stream: &Stream,
        a: impl Into<TensorView<'a, T>>,
        b: impl Into<TensorView<'b, T>>,
    ) -> Result<Tensor<T>> {
        self.apply_raw(stream, [a.into().raw, b.into().raw], None, T::TYPE).map(Tensor::from_raw)
    }

    /// Computes `output = alpha * a * b + beta * bias`, where `bias` broadcasts to the output's
    /// shape. This is ONNX's Gemm.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Shape`](crate::Error::Shape) if `bias` does not broadcast.
    pub fn run_with_bias<'a, 'b, 'c, 'd, T: Float>(
        &self,
        stream: &Stream,
        a: impl Into<TensorView<'a, T>>,
        b: impl Into<TensorView<'b, T>>,
        bias: impl Into<TensorView<'c, T>>,
        output: impl Into<TensorSpan<'d, T>>,
    ) -> Result<()> {
        self.run_raw(stream, [a.into().raw, b.into().raw], Some(bias.into().raw), output.into().raw)
    }

    /// Gives `alpha * a * b + beta * bias` as a new dense tensor.
    ///
    /// # Errors
    /// As [`run_with_bias`](Self::run_with_bias).
    pub fn apply_with_bias<'a, 'b, 'c, T: Float>(
        &self,
        stream: &Stream,
        a: impl Into<TensorView<'a, T>>,
        b: impl Into<TensorView<'b, T>>,
        bias: impl Into<TensorView<'c, T>>,
    ) -> Result<Tensor<T>> {
        self.apply_raw(stream, [a.into().raw, b.into().raw], Some(bias.into().raw), T::TYPE)
            .map(Tensor::from_raw)
    }

    fn run_raw(
        &self,
        stream: &Stream,
        operands: [RawView<'_>; 2],
        bias: Option<RawView<'_>>,
        output: RawSpan<'_>,
    ) -> Result<()> {
        let product = Product::new(stream, operands, self.transpose, output.element)?;
        let bias = bias.map(|bias| product.broadcast_bias(stream, bias)).transpose()?;
        product.check_output(stream, output.view())?;
        let beta = self.beta.unwrap_or(if bias.is_some() { 1.0 } else { 0.0 });
        dispatch::run(stream, &product, self.scaling(beta, output.element), bias, output)
    }

    fn apply_raw(
        &self,
        stream: &Stream,
        operands: [RawView<'_>; 2],
        bias: Option<RawView<'_>>,
        results: ElementType,
    ) -> Result<RawTensor> {
        let product = Product::new(stream, operands, self.transpose, results)?;
        let bias = bias.map(|bias| product.broadcast_bias(stream, bias)).transpose()?;
        let beta = if bias.is_some() { self.beta.unwrap_or(1.0) } else { 0.0 };
        let mut output = RawTensor::uninitialized(stream, "Gemm", results, product.result.shape())?;
        dispatch::run(stream, &product, self.scaling(beta, results), bias, output.span())?;
        Ok(output)
    }

    fn scaling(&self, beta: f64, results: ElementType) -> Scaling {
        let [alpha, beta] = [self.alpha, beta].map(|factor| results.round_factor(factor));
        Scaling { alpha, beta, activation: self.activation, allow_tf32: self.allow_tf32 }
    }
}

impl Default for Gemm {
    fn default() -> Self {
        Self::new()
    }
}

impl Stream {
    /// NumPy's `matmul`: short for `Gemm::new().apply(stream, a, b)`.
    ///
    /// ```
    /// # let stream = selvedge::Device::emulated().stream()?;
    /// let matrices = stream.upload(&[1.0, 2.0, 3.0, 4.0, 0.0, 1.0, 1.0, 0.0], [2, 2, 2])?;
    /// let vector = stream.upload(&[10.0, 1.0], [2])?;
    /// assert_eq!(stream.download(&stream.matmul(&matrices, &vector)?)?, [12.0, 34.0, 1.0, 10.0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Gemm::run`].
    pub fn matmul<'a, 'b, T: Float>(
        &self,
        a: impl Into<TensorView<'a, T>>,
        b: impl Into<TensorView<'b, T>>,
    ) -> Result<Tensor<T>> {
        Gemm::new().apply(self, a, b)
    }
}
