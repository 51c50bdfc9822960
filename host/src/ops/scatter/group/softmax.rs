//! Softmax within each group.

use super::{
    call::{
        Call,
        Operand::{Read, Written},
    },
    grouping::Grouping,
};
use crate::{
    DynSpan, DynTensor, DynView, Float, Result, Stream, Tensor, TensorSpan, TensorView,
    element::{FLOATS, check_type},
    ops::scatter::reduce::Reduce,
    profiler,
    tensor::{RawSpan, RawTensor, RawView},
};
use selvedge_device::scatter::{kernels, rows::view};

const NAME: &str = "GroupSoftmax";

/// Softmax over the rows of each group of a [`Grouping`], column by column: attention over the
/// edges that end at a node.
///
/// Each group's maximum is taken out first, so large inputs do not overflow. `f16` and `bf16` are
/// computed in `f32`. A row in no group gets zeros. An input of -∞ gets 0, unless all of its group
/// are -∞. That, a NaN or a +∞ makes the whole group's column NaN.
///
/// ```
/// use selvedge::{Device, GroupSoftmax, Grouping};
///
/// let stream = Device::emulated().stream()?;
/// let grouping = Grouping::from_offsets(&stream, &stream.upload(&[0, 2, 3], [3])?, 3)?;
/// let scores = stream.upload(&[1000.0f32, 1000.0, -7.0], [3])?;
/// let attention = GroupSoftmax::new().apply(&stream, &grouping, &scores)?;
/// assert_eq!(stream.download(&attention)?, [0.5, 0.5, 1.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[doc(alias = "edge_softmax", alias = "scatter_softmax")]
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GroupSoftmax {}

impl GroupSoftmax {
    /// The operation.
    #[must_use]
    pub fn new() -> Self {
        Self {}
    }

    /// Writes the softmax of `input`, whose rows run along axis 0, to an output of its shape.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if a tensor does not suit the grouping or the others;
    /// [`WrongDevice`](crate::Error::WrongDevice); [`OutOfMemory`](crate::Error::OutOfMemory) for
    /// scratch.
    pub fn run<'a, 'b, T: Float>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        input: impl Into<TensorView<'a, T>>,
        output: impl Into<TensorSpan<'b, T>>,
    ) -> Result<()> {
        self.run_dyn(stream, grouping, input.into(), output.into())
    }

    /// As [`run`](Self::run), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](crate::Error::Type) unless both are of one float type.
    pub fn run_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        input: impl Into<DynView<'a>>,
        output: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        forward(prepare(stream, grouping, "input", input.into().raw)?, grouping, output.into().raw)
    }

    /// As [`run`](Self::run), into a new dense tensor.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply<'a, T: Float>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        input: impl Into<TensorView<'a, T>>,
    ) -> Result<Tensor<T>> {
        self.apply_dyn(stream, grouping, input.into()).map(DynTensor::assume_typed)
    }

    /// As [`apply`](Self::apply), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`apply`](Self::apply), and [`Type`](crate::Error::Type) unless it is a float type.
    pub fn apply_dyn<'a>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        input: impl Into<DynView<'a>>,
    ) -> Result<DynTensor> {
        let call = prepare(stream, grouping, "input", input.into().raw)?;
        let mut output = RawTensor::shaped_like(stream, NAME, &call.model)?;
        forward(call, grouping, output.span())?;
        Ok(DynTensor::from_raw(output))
    }

    /// Writes the gradient of the input, from the `output` of [`run`](Self::run) and its `gradient`.
    /// All three have one shape.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn backward<'a, 'b, T: Float>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        output: impl Into<TensorView<'a, T>>,
        gradient: impl Into<TensorView<'a, T>>,
        input_gradient: impl Into<TensorSpan<'b, T>>,
    ) -> Result<()> {
        self.backward_dyn(stream, grouping, output.into(), gradient.into(), input_gradient.into())
    }

    /// As [`backward`](Self::backward), for a type that is known at run time.
    ///
    /// # Errors
    /// As [`backward`](Self::backward), and [`Type`](crate::Error::Type) unless all are of one
    /// float type.
    pub fn backward_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        output: impl Into<DynView<'a>>,
        gradient: impl Into<DynView<'a>>,
        input_gradient: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        let _range = profiler::range("GroupSoftmax::backward");
        let call = prepare(stream, grouping, "output", output.into().raw)?;
        backward(call, grouping, gradient.into().raw, input_gradient.into().raw)
    }
}

fn prepare<'a>(
    stream: &'a Stream,
    grouping: &'a Grouping,
    name: &'static str,
    rows: RawView<'a>,
) -> Result<Call<'a>> {
    check_type(NAME, name, rows.element, FLOATS)?;
    let mut call = Call::new(stream, NAME, grouping, Reduce::Add, (name, rows))?;
    call.by_row(view::INPUT, name, Read(rows))?;
    Ok(call)
}

fn forward(call: Call<'_>, grouping: &Grouping, output: RawSpan<'_>) -> Result<()> {
    let _range = profiler::range(NAME);
    // A copy, which can borrow the scratch below.
    let mut call = call;
    call.by_row(view::OUTPUT, "output", Written(output))?;
    let (element, total) = (output.element, output.element.wide());
    let by_group =
        || RawTensor::uninitialized(call.stream, NAME, total, &call.shape(grouping.groups()));
    let (mut maxima, mut sums) = (by_group()?, by_group()?);
    call.operands[view::MAXIMA] = Some(Written(maxima.span()));
    call.operands[view::SUMS] = Some(Written(sums.span()));
    // SAFETY: these are the operands of both kernels, and the call's own grouping.
    unsafe {
        call.walk(kernels::SOFTMAX_STATISTICS.get(element)?, grouping, 2 * total.size())?;
        call.read_back(&[view::MAXIMA, view::SUMS]);
        call.for_each_row(kernels::SOFTMAX.get(element)?)
    }
}

fn backward(
    call: Call<'_>,
    grouping: &Grouping,
    gradient: RawView<'_>,
    output: RawSpan<'_>,
) -> Result<()> {
    // A copy, which can borrow the scratch below.
    let mut call = call;
    call.by_row(view::GRADIENT, "gradient", Read(gradient))?;
    call.by_row(view::OUTPUT, "input_gradient", Written(output))?;
    let (element, total) = (output.element, output.element.wide());
    let mut dots =
        RawTensor::uninitialized(call.stream, NAME, total, &call.shape(grouping.groups()))?;
    call.operands[view::SUMS] = Some(Written(dots.span()));
    // SAFETY: as in `forward`.
    unsafe {
        call.walk(kernels::SOFTMAX_DOTS.get(element)?, grouping, total.size())?;
        call.read_back(&[view::SUMS]);
        call.for_each_row(kernels::SOFTMAX_BACKWARD.get(element)?)
    }
}
