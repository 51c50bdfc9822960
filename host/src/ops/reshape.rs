//! ONNX's Reshape.

use crate::{
    Element, Error, INFER, Result, Stream, Tensor, TensorSpan, TensorView,
    tensor::{RawLayout, RawSpan, RawView},
};
use std::sync::Arc;

const OPERATION: &str = "Reshape";

/// ONNX's Reshape: the same elements in the same row-major order, under another shape.
///
/// In the shape, -1 is inferred from the other lengths, and 0 copies the input's length at that
/// position. Unlike [`TensorView::reshape`], it takes any strides, and copies if it must.
///
/// ```
/// use selvedge::{Device, Reshape};
///
/// let stream = Device::emulated().stream()?;
/// let images = stream.zeros::<f32>([2, 3, 4])?;
/// let flatten = Reshape::new([0, -1]);
/// assert_eq!(flatten.view(&images)?.unwrap().shape(), [2, 12]);
///
/// let transposed = images.view().transpose(1, 2)?;
/// assert!(flatten.view(transposed)?.is_none());
/// assert_eq!(flatten.apply(&stream, transposed)?.shape(), [2, 12]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Reshape {
    shape: Arc<[i64]>,
    allow_zero: bool,
}

impl Reshape {
    /// To this shape, which is checked against each input.
    pub fn new(shape: impl AsRef<[i64]>) -> Self {
        Self { shape: shape.as_ref().into(), allow_zero: false }
    }

    /// Makes 0 a length of zero, rather than a copy of the input's.
    pub fn allow_zero(mut self, allow: bool) -> Self {
        self.allow_zero = allow;
        self
    }

    /// The shape of the result, for an input of this shape.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the numbers of elements differ, if a length is below -1, if -1
    /// stands twice or beside a length of zero, or if a 0 has no length to copy.
    pub fn output_shape(&self, input: impl AsRef<[usize]>) -> Result<Vec<usize>> {
        Ok(self.resolve(&RawLayout::contiguous(OPERATION, input.as_ref())?)?.shape().to_vec())
    }

    /// The result as a view of the input, which costs nothing, or `None` if the input's strides
    /// rule that out.
    ///
    /// # Errors
    /// As [`output_shape`](Self::output_shape).
    pub fn view<'a, T: Element>(
        &self,
        input: impl Into<TensorView<'a, T>>,
    ) -> Result<Option<TensorView<'a, T>>> {
        let input = input.into().raw;
        Ok(input.restrided(&self.resolve(&input.layout)?).map(TensorView::from_raw))
    }

    /// Copies the input to `output`. Both may have any strides.
    ///
    /// # Errors
    /// As [`output_shape`](Self::output_shape), and [`Shape`](Error::Shape) if `output` is not of
    /// that shape; [`WrongDevice`](Error::WrongDevice); [`OutOfMemory`](Error::OutOfMemory) if
    /// neither can be viewed in the other's shape and there is no room for a dense copy.
    pub fn run<'a, 'b, T: Element>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
        output: impl Into<TensorSpan<'b, T>>,
    ) -> Result<()> {
        self.run_raw(stream, input.into().raw, output.into().raw)
    }

    /// The result as a new dense tensor.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply<'a, T: Element>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
    ) -> Result<Tensor<T>> {
        let input = input.into();
        let mut output =
            Tensor::uninitialized(stream, OPERATION, self.resolve(&input.raw.layout)?.shape())?;
        self.run_raw(stream, input.raw, output.raw.span())?;
        Ok(output)
    }

    /// Gives the tensor its new shape. No element moves, unless it is pitched and its strides rule
    /// the shape out: then it is replaced by a dense copy.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_in_place<T: Element>(&self, stream: &Stream, tensor: &mut Tensor<T>) -> Result<()> {
        stream.check_device(OPERATION, "tensor", tensor.device())?;
        let dense = self.resolve(&tensor.raw.layout)?;
        if tensor.raw.layout.restrided(&dense).is_none() {
            stream.check_running(OPERATION)?;
            *tensor = stream.to_contiguous(&*tensor)?;
        }
        tensor.reshape(dense.shape())
    }

    fn run_raw(&self, stream: &Stream, input: RawView<'_>, output: RawSpan<'_>) -> Result<()> {
        stream.check_device(OPERATION, "input", input.device())?;
        stream.check_device(OPERATION, "output", output.device())?;
        let dense = self.resolve(&input.layout)?;
        output.layout.expect_shape(OPERATION, "output", dense.shape())?;
        if let Some(input) = input.restrided(&dense) {
            return stream.copy_raw(input, output);
        }
        match output.reshape(input.layout.shape()) {
            Ok(output) => stream.copy_raw(input, output),
            Err(_) => self.run_raw(stream, stream.contiguous_raw(OPERATION, input)?.view(), output),
        }
    }

    fn resolve(&self, input: &RawLayout) -> Result<RawLayout> {
        let len = |(axis, &len): (usize, &i64)| match len {
            -1 => Ok(INFER),
            0 if !self.allow_zero => input
                .shape()
                .get(axis)
                .copied()
                .ok_or_else(|| format!("one with no 0 past the rank of {:?}", input.shape())),
            _ => usize::try_from(len).map_err(|_| "one with no length below -1".into()),
        };
        let shape: Result<Vec<_>, _> = self.shape.iter().enumerate().map(len).collect();
        let refusal = |needs| Error::shape(OPERATION, "shape", format!("{:?}", self.shape), needs);
        input.infer(OPERATION, &shape.map_err(refusal)?)
    }
}
