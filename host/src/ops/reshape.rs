//! ONNX's Reshape.

use crate::{
    DynSpan, DynTensor, DynView, Element, Error, INFER, Result, Stream, Tensor, TensorSpan,
    TensorView,
    element::check_same_type,
    profiler,
    tensor::{RawLayout, RawSpan, RawTensor, RawView},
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
        Ok(self.view_dyn(input.into())?.map(|view| TensorView::from_raw(view.raw)))
    }

    /// As [`view`](Self::view), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`view`](Self::view).
    pub fn view_dyn<'a>(&self, input: impl Into<DynView<'a>>) -> Result<Option<DynView<'a>>> {
        let input = input.into().raw;
        Ok(input.restrided(&self.resolve(&input.layout)?).map(DynView::from_raw))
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
        self.run_dyn(stream, input.into(), output.into())
    }

    /// As [`run`](Self::run), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](Error::Type) if the types differ.
    pub fn run_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        output: impl Into<DynSpan<'b>>,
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
        self.apply_dyn(stream, input.into()).map(DynTensor::assume_typed)
    }

    /// As [`apply`](Self::apply), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`apply`](Self::apply).
    pub fn apply_dyn<'a>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
    ) -> Result<DynTensor> {
        let input = input.into().raw;
        let dense = self.resolve(&input.layout)?;
        let mut output = RawTensor::uninitialized(stream, OPERATION, input.element, dense.shape())?;
        self.run_raw(stream, input, output.span())?;
        Ok(DynTensor::from_raw(output))
    }

    /// Gives the tensor its new shape. No element moves, unless it is pitched and its strides rule
    /// the shape out: then it is replaced by a dense copy.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_in_place<T: Element>(&self, stream: &Stream, tensor: &mut Tensor<T>) -> Result<()> {
        self.run_in_place_raw(stream, &mut tensor.raw)
    }

    /// As [`run_in_place`](Self::run_in_place), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`run_in_place`](Self::run_in_place).
    pub fn run_in_place_dyn(&self, stream: &Stream, tensor: &mut DynTensor) -> Result<()> {
        self.run_in_place_raw(stream, &mut tensor.raw)
    }

    fn run_in_place_raw(&self, stream: &Stream, tensor: &mut RawTensor) -> Result<()> {
        stream.check_device(OPERATION, "tensor", tensor.device())?;
        let dense = self.resolve(&tensor.layout)?;
        if tensor.layout.restrided(&dense).is_none() {
            stream.check_running(OPERATION)?;
            *tensor = stream.contiguous_raw(OPERATION, tensor.view())?;
        }
        tensor.layout = tensor.layout.reshaped(dense.shape())?;
        Ok(())
    }

    fn run_raw(&self, stream: &Stream, input: RawView<'_>, output: RawSpan<'_>) -> Result<()> {
        let _range = profiler::range(OPERATION);
        check_same_type(OPERATION, "output", output.element, ("input", input.element))?;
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
