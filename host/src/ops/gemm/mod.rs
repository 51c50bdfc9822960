//! Matrix products.

mod arithmetic;
mod batch;
mod erased;
mod library;
mod panel;
mod shapes;
mod tiny;

use super::variant::{self, Variant};
use crate::{
    Float, Result, Stream, Tensor, TensorSpan, TensorView,
    runtime::Scaling,
    tensor::{RawSpan, RawTensor, RawView},
};
use arithmetic::Arithmetic;
use batch::Staged;
use selvedge_device::gemm::policy::{MAX_PART, MAX_SIDE};
use shapes::Product;

/// `output = alpha * a * b + beta * output`, for one pair of matrices or a batch of them.
///
/// The last two axes of an operand are a matrix. Shapes follow NumPy's `matmul`: leading axes
/// broadcast, and an operand of rank 1 is a row on the left or a column on the right, whose added
/// axis the output lacks. `f16` and `bf16` are summed in `f32`.
///
/// Matrices with no side above 16 run on a kernel of this crate, and others on cuBLAS.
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
    allow_tf32: bool,
}

/// One way to run a product. A forced one is used wherever it can take the product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "internals"), allow(dead_code))]
pub enum GemmVariant {
    /// cuBLAS.
    Library,
    /// The same in several calls, as if the sides were huge.
    LibraryInPieces,
    /// A kernel of this crate.
    Tiny(Arithmetic),
}

impl Variant for GemmVariant {}

#[cfg(feature = "internals")]
impl GemmVariant {
    /// Every variant.
    pub fn all() -> impl Iterator<Item = Self> {
        Arithmetic::all().map(Self::Tiny).chain([Self::Library, Self::LibraryInPieces])
    }
}

impl Gemm {
    /// The plain product.
    pub fn new() -> Self {
        Self { alpha: 1.0, beta: None, transpose: [false; 2], allow_tf32: false }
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
        let product = Product::new(stream, [a.into().raw, b.into().raw], self.transpose)?;
        self.execute(stream, &product, self.beta.unwrap_or(0.0), None, output.into().raw)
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
        let product = Product::new(stream, [a.into().raw, b.into().raw], self.transpose)?;
        let mut output = Tensor::uninitialized(stream, "Gemm", product.result.shape())?;
        self.execute(stream, &product, 0.0, None, output.raw.span())?;
        Ok(output)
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
        let product = Product::new(stream, [a.into().raw, b.into().raw], self.transpose)?;
        let bias = product.broadcast_bias(stream, bias.into().raw)?;
        self.execute(stream, &product, self.beta.unwrap_or(1.0), Some(bias), output.into().raw)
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
        let product = Product::new(stream, [a.into().raw, b.into().raw], self.transpose)?;
        let bias = product.broadcast_bias(stream, bias.into().raw)?;
        let mut output = Tensor::uninitialized(stream, "Gemm", product.result.shape())?;
        self.execute(stream, &product, self.beta.unwrap_or(1.0), Some(bias), output.raw.span())?;
        Ok(output)
    }

    /// `beta` scales `bias` if there is one, else what `output` holds.
    fn execute(
        &self,
        stream: &Stream,
        product: &Product<'_>,
        beta: f64,
        bias: Option<RawView<'_>>,
        output: RawSpan<'_>,
    ) -> Result<()> {
        product.check_output(stream, output.view())?;
        self.compute(stream, product, beta, bias, output)
    }

    /// As `execute`, of an output that has been checked, or is an `f32` copy of one.
    fn compute(
        &self,
        stream: &Stream,
        product: &Product<'_>,
        beta: f64,
        bias: Option<RawView<'_>>,
        output: RawSpan<'_>,
    ) -> Result<()> {
        let [alpha, beta] = [self.alpha, beta].map(|factor| output.element.round_factor(factor));
        if output.layout.is_empty() || product.depth() == 0 || alpha == 0.0 {
            return match bias {
                Some(bias) => stream.axpby_raw(beta, Some(bias), 0.0, output),
                None => stream.axpby_raw(0.0, None, beta, output),
            };
        }

        let forced = variant::forced();
        let tiny = product.sizes().iter().all(|&size| size <= MAX_SIDE)
            && matches!(forced, None | Some(GemmVariant::Tiny(_)));
        if !tiny {
            stream.prepare_blas()?;
        }
        let old = (beta != 0.0).then(|| bias.unwrap_or(output.view()));
        let longest = match forced {
            Some(GemmVariant::LibraryInPieces) => 5,
            _ => MAX_PART,
        };
        // Half-precision sums that take several calls stay in `f32` until the last.
        let wide = output.element.wide();
        if product.depth() > longest && output.element != wide {
            let mut sums = RawTensor::uninitialized(stream, "Gemm", wide, output.layout.shape())?;
            old.map_or(Ok(()), |old| stream.cast_raw(old, sums.span()))?;
            self.compute(stream, product, beta, None, sums.span())?;
            return stream.cast_raw(sums.view(), output);
        }
        let mut staged = Staged::new(stream, product, output, tiny)?;
        let batch = staged.batch(stream, old)?;
        let scaling = Scaling { alpha, beta, allow_tf32: self.allow_tf32 };
        match forced {
            _ if !tiny => library::run(stream, &batch, scaling, longest)?,
            Some(GemmVariant::Tiny(arithmetic)) => {
                tiny::run(stream, &batch, scaling, Some(arithmetic))?
            }
            _ => tiny::run(stream, &batch, scaling, None)?,
        }
        staged.finish(stream)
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
