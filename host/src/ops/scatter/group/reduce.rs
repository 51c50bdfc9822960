//! Sum, mean, maximum and minimum by group.

use super::{
    call::{Call, Operand},
    grouping::Grouping,
    input::{GroupInput, RawInput},
};
use crate::{
    Element, Error, Result, Stream, Tensor, TensorSpan,
    ops::scatter::reduce::{Reduce, total_type},
    tensor::RawSpan,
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
        let call = self.prepare(stream, grouping, input.into().raw)?;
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
        let call = self.prepare(stream, grouping, input.into().raw)?;
        let mut output = Tensor::uninitialized(stream, NAME, &call.shape(grouping.groups()))?;
        Self::launch(call, grouping, output.raw.span(), None)?;
        Ok(output)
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
        if !matches!(self.reduce, Reduce::Max | Reduce::Min) {
            return Err(Error::argument(
                NAME,
                "reduce",
                self.reduce,
                "max or min, to have winners",
            ));
        }
        let call = self.prepare(stream, grouping, input.into().raw)?;
        Self::launch(call, grouping, output.into().raw, Some(winners.into().raw))
    }

    fn prepare<'a>(
        &self,
        stream: &'a Stream,
        grouping: &'a Grouping,
        input: RawInput<'a>,
    ) -> Result<Call<'a>> {
        if matches!(self.reduce, Reduce::None | Reduce::Mul) {
            return Err(Error::argument(NAME, "reduce", self.reduce, "add, mean, max or min"));
        }
        let mut call = Call::new(stream, NAME, grouping, self.reduce, ("input", input.rows))?;
        call.input(view::INPUT, input)?;
        if let Some(weights) = input.weights {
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
        call.by_group(view::OUTPUT, "output", Operand::Written(output))?;
        let Some(winners) = winners else {
            // SAFETY: these are the kernel's operands.
            return unsafe { call.reduce() };
        };
        call.by_group(view::WINNERS, "winners", Operand::Written(winners))?;
        let column_bytes = total_type(output.element).size() + size_of::<u32>();
        // SAFETY: these are the kernel's operands, and the call's own grouping.
        unsafe { call.walk(kernels::WINNERS.get(output.element)?, grouping, column_bytes) }
    }
}
