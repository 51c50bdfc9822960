//! Sum, mean, maximum and minimum by group.

use super::{
    call::{Call, Operand},
    grouping::Grouping,
    input::{DynGroupInput, GroupInput},
};
use crate::{
    DynSpan, DynTensor, Element, Error, Result, Stream, Tensor, TensorSpan,
    element::{FLOATS, check_type},
    ops::scatter::reduce::{Reduce, total_type},
    profiler,
    tensor::{RawSpan, RawTensor},
};
use selvedge_device::scatter::{kernels, rows::view};

const NAME: &str = "GroupReduce";

/// Reduces the rows of each group of a [`Grouping`] to one, column by column.
///
/// Rows of `[E, ..]` give an output of `[groups, ..]`, in which an empty group has zeros. The
/// arithmetic is that of [`Reduce`], with no old value. Given a gathered and weighted
/// [`GroupInput`], it is a sparse matrix times a dense one, with no tensor of messages between.
///
/// ```
/// use selvedge::{Device, GroupReduce, Grouping, Reduce};
///
/// let stream = Device::emulated().stream()?;
/// let grouping = Grouping::from_indices(&stream, &stream.upload(&[0, 1, 0], [3])?, 2)?;
/// let rows = stream.upload(&[-1.5, -2.5, -3.5], [3])?;
/// let (mut maxima, mut winners) = (stream.zeros([2])?, stream.zeros([2])?);
/// let max = GroupReduce::new(Reduce::Max);
/// max.run_with_winners(&stream, &grouping, &rows, &mut maxima, &mut winners)?;
/// assert_eq!(stream.download(&maxima)?, [-1.5, -2.5]);
/// assert_eq!(stream.download(&winners)?, [0, 1]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[doc(alias = "segment_reduce", alias = "spmm", alias = "embedding_bag")]
#[derive(Clone, Debug)]
pub struct GroupReduce {
    reduce: Reduce,
}

impl GroupReduce {
    /// By [`Reduce::Add`], [`Reduce::Mean`], [`Reduce::Max`] or [`Reduce::Min`].
    #[must_use]
    pub fn new(reduce: Reduce) -> Self {
        Self { reduce }
    }

    /// Writes each group's result to its row of `output`.
    ///
    /// # Errors
    /// [`Argument`](Error::Argument) for another reduction; [`Shape`](Error::Shape) if a tensor does
    /// not suit the grouping or the others; [`WrongDevice`](Error::WrongDevice);
    /// [`OutOfMemory`](Error::OutOfMemory) for scratch.
    ///
    /// A source out of range is found on the device, so the next synchronise or download reports
    /// it, as [`Index`](Error::Index).
    pub fn run<'a, 'b, T: Element>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        input: impl Into<GroupInput<'a, T>>,
        output: impl Into<TensorSpan<'b, T>>,
    ) -> Result<()> {
        self.run_dyn(stream, grouping, input.into(), output.into())
    }

    /// As [`run`](Self::run), for types that are known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](Error::Type) if the output is not of the rows' type, or
    /// the input's types [do not suit](DynGroupInput) each other.
    pub fn run_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        input: impl Into<DynGroupInput<'a>>,
        output: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        let call = self.prepare(stream, grouping, input.into())?;
        Self::launch(call, grouping, output.into().raw, None)
    }

    /// As [`run`](Self::run), into a new dense tensor.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply<'a, T: Element>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        input: impl Into<GroupInput<'a, T>>,
    ) -> Result<Tensor<T>> {
        self.apply_dyn(stream, grouping, input.into()).map(DynTensor::assume_typed)
    }

    /// As [`apply`](Self::apply), for types that are known at run time.
    ///
    /// # Errors
    /// As [`apply`](Self::apply), and [`Type`](Error::Type) as [`run_dyn`](Self::run_dyn).
    pub fn apply_dyn<'a>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        input: impl Into<DynGroupInput<'a>>,
    ) -> Result<DynTensor> {
        let call = self.prepare(stream, grouping, input.into())?;
        let shape = call.shape(grouping.groups());
        let mut output = RawTensor::uninitialized(stream, NAME, call.model.element, &shape)?;
        Self::launch(call, grouping, output.span(), None)?;
        Ok(DynTensor::from_raw(output))
    }

    /// As [`run`](Self::run) for a maximum or a minimum, and also writes the *winners*, in the shape
    /// of the output: the lowest row that gives each result, or -1 in an empty group.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Argument`](Error::Argument) for a sum or a mean.
    #[doc(alias = "argmax", alias = "argmin", alias = "scatter_max")]
    pub fn run_with_winners<'a, 'b, T: Element>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        input: impl Into<GroupInput<'a, T>>,
        output: impl Into<TensorSpan<'b, T>>,
        winners: impl Into<TensorSpan<'b, i64>>,
    ) -> Result<()> {
        self.run_with_winners_dyn(stream, grouping, input.into(), output.into(), winners.into())
    }

    /// As [`run_with_winners`](Self::run_with_winners), for types that are known at run time.
    ///
    /// # Errors
    /// As [`run_with_winners`](Self::run_with_winners), and [`Type`](Error::Type) as
    /// [`run_dyn`](Self::run_dyn) or if the winners are not `i64`.
    pub fn run_with_winners_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        grouping: &Grouping,
        input: impl Into<DynGroupInput<'a>>,
        output: impl Into<DynSpan<'b>>,
        winners: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        if !matches!(self.reduce, Reduce::Max | Reduce::Min) {
            return Err(Error::argument(
                NAME,
                "reduce",
                self.reduce,
                "max or min, to have winners",
            ));
        }
        let call = self.prepare(stream, grouping, input.into())?;
        Self::launch(call, grouping, output.into().raw, Some(winners.into().raw))
    }

    fn prepare<'a>(
        &self,
        stream: &'a Stream,
        grouping: &'a Grouping,
        input: DynGroupInput<'a>,
    ) -> Result<Call<'a>> {
        if matches!(self.reduce, Reduce::None | Reduce::Mul) {
            return Err(Error::argument(NAME, "reduce", self.reduce, "add, mean, max or min"));
        }
        let mut call = Call::new(stream, NAME, grouping, self.reduce, ("input", input.rows))?;
        call.input(view::INPUT, input)?;
        if let Some(weights) = input.weights {
            check_type(NAME, "input", input.rows.element, FLOATS)?;
            call.weights(view::WEIGHTS, "weights", Operand::Read(weights))?;
        }
        Ok(call)
    }

    fn launch<'a>(
        mut call: Call<'a>,
        grouping: &Grouping,
        output: RawSpan<'a>,
        winners: Option<RawSpan<'a>>,
    ) -> Result<()> {
        let _range = profiler::range(NAME);
        call.by_group(view::OUTPUT, "output", Operand::Written(output))?;
        let Some(winners) = winners else {
            // SAFETY: these are the kernel's operands.
            return unsafe { call.reduce() };
        };
        call.winners(Operand::Written(winners))?;
        let column_bytes = total_type(output.element).size() + size_of::<u32>();
        // SAFETY: these are the kernel's operands, and the call's own grouping.
        unsafe { call.walk(kernels::WINNERS.get(output.element)?, grouping, column_bytes) }
    }
}
