//! A copy of an image with a border around it.

use super::frame::Frame;
use crate::{
    Border, DynSpan, DynTensor, DynView, Element, Float, ImageLayout, Result, Stream, Tensor,
    TensorSpan, TensorView,
    element::check_same_type,
    ops::{
        gradient::{InputGradient, check_floats},
        image::plane_order,
    },
    profiler,
    tensor::{RawSpan, RawView},
};
use selvedge_kernel::block::tile::BorderMode;

/// Copies an image of any element type and puts a border around it: OpenCV's `copyMakeBorder`.
///
/// ```
/// use selvedge::{Border, Device, Pad};
///
/// let stream = Device::emulated().stream()?;
/// let image = stream.upload(&[1u8, 2, 3], [1, 3])?;
/// let padded = Pad::new([0, 0], [2, 4], Border::Reflect).apply(&stream, &image)?;
/// assert_eq!(stream.download(&padded)?, [2, 1, 1, 2, 3, 3, 2, 1, 1]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pad(Frame);

impl Pad {
    /// Adds `rows`, which is `[top, bottom]`, and `columns`, which is `[left, right]`. They may be
    /// wider than the image. An [`Undefined`](Border::Undefined) border is left unwritten.
    pub fn new(rows: [usize; 2], columns: [usize; 2], border: Border) -> Self {
        Self(Frame { operation: "Pad", margins: [rows, columns], border, layout: None })
    }

    /// Which axes form the image. Tensors of rank 3 and up need this.
    #[must_use]
    pub fn layout(mut self, layout: ImageLayout) -> Self {
        self.0.layout = Some(layout);
        self
    }

    /// The shape of the result, for an input of this shape.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the shape is no image in the layout named, or a padded
    /// length overflows.
    pub fn output_shape(&self, input: impl AsRef<[usize]>) -> Result<Vec<usize>> {
        let mut shape = input.as_ref().to_vec();
        let row_axis = self.0.image_shape("input", &shape)?.row_axis;
        for (len, [before, after]) in shape[row_axis..].iter_mut().zip(self.0.margins) {
            let padded = len.checked_add(before).and_then(|len| len.checked_add(after));
            *len = padded
                .ok_or_else(|| self.0.too_wide("narrow enough for a length to fit a usize"))?;
        }
        Ok(shape)
    }

    /// Writes `input` and its border to `output`, which has the [`output_shape`](Self::output_shape).
    ///
    /// With dense rows this is one launch, at any pitch and alignment, and takes no device memory.
    /// Other layouts go through a dense copy. More than four interleaved channels may take a copy
    /// and then launches for the margins.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the input is no image in the layout named, if it has no
    /// pixel for the border to repeat, or if the output's shape is wrong;
    /// [`Argument`](crate::Error::Argument) if the border's value does not suit;
    /// [`WrongDevice`](crate::Error::WrongDevice); [`OutOfMemory`](crate::Error::OutOfMemory).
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
    /// As [`run`](Self::run), and [`Type`](crate::Error::Type) if the types differ.
    pub fn run_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        output: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        self.run_raw(stream, input.into().raw, output.into().raw)
    }

    /// Pads `input` into a new tensor. An undefined border holds zeros.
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
        let (input, operation) = (input.into().raw, self.0.operation);
        let shape = self.output_shape(input.layout.shape())?;
        let mut output = self.0.border.new_output(stream, operation, input.element, &shape)?;
        self.run_raw(stream, input, output.span())?;
        Ok(DynTensor::from_raw(output))
    }

    /// Writes the gradient of the input, from the `gradient` of the output. Each pixel takes its own, and that
    /// of every copy that the border makes of it. The sum is in `f32` or `f64`, in a fixed order, and is rounded
    /// once.
    ///
    /// ```
    /// use selvedge::{Border, Device, Pad};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let gradient = stream.upload(&[100f32, 1.0, 2.0, 3.0, 10.0], [1, 5])?;
    /// let mut input_gradient = stream.zeros::<f32>([1, 3])?;
    /// Pad::new([0, 0], [1, 1], Border::Wrap).backward(&stream, &gradient, &mut input_gradient)?;
    /// assert_eq!(stream.download(&input_gradient)?, [11.0, 2.0, 103.0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if `input_gradient` is no image in the layout named, or `gradient` does
    /// not have its [`output_shape`](Self::output_shape); [`WrongDevice`](crate::Error::WrongDevice);
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn backward<'a, 'b, T: Float>(
        &self,
        stream: &Stream,
        gradient: impl Into<TensorView<'a, T>>,
        input_gradient: impl Into<TensorSpan<'b, T>>,
    ) -> Result<()> {
        self.backward_dyn(stream, gradient.into(), input_gradient.into())
    }

    /// As [`backward`](Self::backward), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`backward`](Self::backward), and [`Type`](crate::Error::Type) unless both are of one float type.
    pub fn backward_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        gradient: impl Into<DynView<'a>>,
        input_gradient: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        let _range = profiler::range("Pad::backward");
        let Frame { operation, margins, ref border, layout } = self.0;
        let (gradient, output) = (gradient.into().raw, input_gradient.into().raw);
        check_floats(stream, operation, [("gradient", gradient), ("input_gradient", *output)])?;
        check_same_type(
            operation,
            "input_gradient",
            output.element,
            ("gradient", gradient.element),
        )?;
        let shape = output.layout.shape();
        self.0.image_shape("input_gradient", shape)?;
        gradient.layout.expect_shape(operation, "gradient", &self.output_shape(shape)?)?;
        let order = plane_order(layout, shape.len(), 2);
        let origins = margins.map(|[before, _]| -(before as i64));
        let border = border.mode().unwrap_or(BorderMode::Constant);
        InputGradient::of_padding(
            gradient.permute(&order)?,
            output.permute(&order)?,
            origins,
            border,
        )
        .launch(stream)
    }

    fn run_raw(&self, stream: &Stream, input: RawView<'_>, output: RawSpan<'_>) -> Result<()> {
        let _range = profiler::range(self.0.operation);
        let operation = self.0.operation;
        check_same_type(operation, "output", output.element, ("input", input.element))?;
        stream.check_device(operation, "input", input.device())?;
        stream.check_device(operation, "output", output.device())?;
        output.layout.expect_shape(
            operation,
            "output",
            &self.output_shape(input.layout.shape())?,
        )?;
        self.0.write(stream, "input", input, output, false)
    }
}
