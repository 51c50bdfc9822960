//! The backward passes of a reduction by group.

use super::{
    call::{
        Call,
        Operand::{Read, Written},
    },
    grouping::Grouping,
    input::{DynGroupInput, GroupInput},
};
use crate::{
    DynSpan, DynView, Error, Float, Result, Stream, TensorSpan, TensorView,
    element::{FLOATS, check_type},
    ops::scatter::reduce::Reduce,
    profiler,
    tensor::{RawSpan, RawView},
};
use selvedge_device::scatter::{
    kernels,
    policy::{OWN_ROWS, ROW_THREADS},
    rows::{WeightParams, view},
};
use selvedge_kernel::{WARP, offsets::Divisor};
use std::{fmt, marker::PhantomData};

const NAME: &str = "GroupGradient";

/// The gradient of a [`GroupReduce`](crate::GroupReduce)'s output, on its way back to the rows, the
/// table and the weights.
///
/// Make it for the reduction that ran, give it the weights if there were any, and ask for each
/// gradient that you need. Each overwrites its output, and gives the same bits on every run.
///
/// ```
/// use selvedge::{Device, GroupGradient, Grouping};
///
/// let stream = Device::emulated().stream()?;
/// let grouping = Grouping::from_indices(&stream, &stream.upload(&[0, 1, 0], [3])?, 2)?;
/// let gradient = stream.upload(&[6.0, 5.0], [2])?;
/// let mut of_rows = stream.zeros([3])?;
/// GroupGradient::of_mean(&grouping, &gradient).to_rows(&stream, &mut of_rows)?;
/// assert_eq!(stream.download(&of_rows)?, [3.0, 5.0, 3.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct GroupGradient<'a, T: Float> {
    erased: DynGroupGradient<'a>,
    element: PhantomData<T>,
}

/// A [`GroupGradient`] whose types are known at run time. They are checked when a gradient is asked
/// for.
#[derive(Clone, Copy)]
pub struct DynGroupGradient<'a> {
    grouping: &'a Grouping,
    gradient: RawView<'a>,
    reduce: Reduce,
    winners: Option<RawView<'a>>,
    weights: Option<RawView<'a>>,
}

impl<'a, T: Float> GroupGradient<'a, T> {
    /// For a sum. The gradient has the shape of its output.
    pub fn of_sum(grouping: &'a Grouping, gradient: impl Into<TensorView<'a, T>>) -> Self {
        Self { erased: DynGroupGradient::of_sum(grouping, gradient.into()), element: PhantomData }
    }

    /// For a mean.
    pub fn of_mean(grouping: &'a Grouping, gradient: impl Into<TensorView<'a, T>>) -> Self {
        Self { erased: DynGroupGradient::of_mean(grouping, gradient.into()), element: PhantomData }
    }

    /// For a maximum or a minimum, with the winners from
    /// [`run_with_winners`](crate::GroupReduce::run_with_winners). Each gets all of its element's
    /// gradient, and the rows that tie with it get none. A winner that is not a row of its group
    /// gets none either.
    pub fn of_winners(
        grouping: &'a Grouping,
        gradient: impl Into<TensorView<'a, T>>,
        winners: impl Into<TensorView<'a, i64>>,
    ) -> Self {
        let erased = DynGroupGradient::of_winners(grouping, gradient.into(), winners.into());
        Self { erased, element: PhantomData }
    }

    /// The weights that the reduction's input was [`weighted`](GroupInput::weighted) with.
    #[must_use]
    pub fn weighted(mut self, weights: impl Into<TensorView<'a, T>>) -> Self {
        self.erased = self.erased.weighted(weights.into());
        self
    }

    /// Writes the gradient of each row, before it was weighted. A row in no group gets zeros.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if a tensor does not suit the grouping or the others;
    /// [`WrongDevice`](Error::WrongDevice).
    pub fn to_rows<'b>(&self, stream: &Stream, output: impl Into<TensorSpan<'b, T>>) -> Result<()> {
        self.erased.to_rows(stream, output.into())
    }

    /// Writes the gradient of the table that the rows were [gathered](GroupInput::gather) from.
    /// `by_source` is a grouping made from the sources, with a group for each row of the table.
    ///
    /// # Errors
    /// As [`to_rows`](Self::to_rows); [`OutOfMemory`](Error::OutOfMemory) for scratch.
    pub fn to_table<'b>(
        &self,
        stream: &Stream,
        by_source: &Grouping,
        output: impl Into<TensorSpan<'b, T>>,
    ) -> Result<()> {
        self.erased.to_table(stream, by_source, output.into())
    }

    /// Writes the gradient of the weights, in their shape, given the reduction's `input`. It does
    /// not depend on the weights themselves, which neither this nor the input need have.
    ///
    /// # Errors
    /// As [`to_rows`](Self::to_rows). A source out of range is reported as in the reduction.
    pub fn to_weights<'b, 'c>(
        &self,
        stream: &Stream,
        input: impl Into<GroupInput<'b, T>>,
        output: impl Into<TensorSpan<'c, T>>,
    ) -> Result<()> {
        self.erased.to_weights(stream, input.into(), output.into())
    }
}

impl<'a> DynGroupGradient<'a> {
    /// As [`GroupGradient::of_sum`].
    pub fn of_sum(grouping: &'a Grouping, gradient: impl Into<DynView<'a>>) -> Self {
        let (gradient, reduce) = (gradient.into().raw, Reduce::Add);
        Self { grouping, gradient, reduce, winners: None, weights: None }
    }

    /// As [`GroupGradient::of_mean`].
    pub fn of_mean(grouping: &'a Grouping, gradient: impl Into<DynView<'a>>) -> Self {
        Self { reduce: Reduce::Mean, ..Self::of_sum(grouping, gradient) }
    }

    /// As [`GroupGradient::of_winners`].
    pub fn of_winners(
        grouping: &'a Grouping,
        gradient: impl Into<DynView<'a>>,
        winners: impl Into<DynView<'a>>,
    ) -> Self {
        Self { winners: Some(winners.into().raw), ..Self::of_sum(grouping, gradient) }
    }

    /// As [`GroupGradient::weighted`].
    #[must_use]
    pub fn weighted(self, weights: impl Into<DynView<'a>>) -> Self {
        Self { weights: Some(weights.into().raw), ..self }
    }

    /// As [`GroupGradient::to_rows`].
    ///
    /// # Errors
    /// As that, and [`Type`](Error::Type) unless the winners are `i64` and all others of one float
    /// type.
    pub fn to_rows<'b>(&self, stream: &Stream, output: impl Into<DynSpan<'b>>) -> Result<()> {
        self.write_rows(stream, output.into().raw)
    }

    /// As [`GroupGradient::to_table`].
    ///
    /// # Errors
    /// As that, and [`Type`](Error::Type) as [`to_rows`](Self::to_rows).
    pub fn to_table<'b>(
        &self,
        stream: &Stream,
        by_source: &Grouping,
        output: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        self.write_table(stream, by_source, output.into().raw)
    }

    /// As [`GroupGradient::to_weights`].
    ///
    /// # Errors
    /// As that, and [`Type`](Error::Type) as [`to_rows`](Self::to_rows) or for sources that are not
    /// of an [`IndexElement`](crate::IndexElement) type.
    pub fn to_weights<'b, 'c>(
        &self,
        stream: &Stream,
        input: impl Into<DynGroupInput<'b>>,
        output: impl Into<DynSpan<'c>>,
    ) -> Result<()> {
        self.write_weights(stream, input.into(), output.into().raw)
    }

    fn prepare(self, stream: &'a Stream) -> Result<Call<'a>> {
        check_type(NAME, "gradient", self.gradient.element, FLOATS)?;
        let mut call =
            Call::new(stream, NAME, self.grouping, self.reduce, ("gradient", self.gradient))?;
        call.by_group(view::INPUT, "gradient", Read(self.gradient))?;
        if let Some(winners) = self.winners {
            call.winners(Read(winners))?;
        }
        if let Some(weights) = self.weights {
            call.weights(view::WEIGHTS, "weights", Read(weights))?;
        }
        Ok(call)
    }

    fn write_rows(self, stream: &'a Stream, output: RawSpan<'a>) -> Result<()> {
        let _range = profiler::range(NAME);
        let mut call = self.prepare(stream)?;
        call.by_row(view::OUTPUT, "output", Written(output))?;
        // SAFETY: these are the kernel's operands.
        unsafe { call.for_each_row(kernels::ROW_GRADIENT.get(output.element)?) }
    }

    fn write_table(
        self,
        stream: &'a Stream,
        by_source: &Grouping,
        output: RawSpan<'a>,
    ) -> Result<()> {
        let _range = profiler::range(NAME);
        let mut call = self.prepare(stream)?;
        stream.check_device(NAME, "by_source", by_source.device())?;
        if by_source.rows() != self.grouping.rows() {
            let [got, needs] =
                [by_source, self.grouping].map(|of| format!("of {} rows", of.rows()));
            return Err(Error::shape(
                NAME,
                "by_source",
                got,
                format!("{needs}, as the grouping is"),
            ));
        }
        call.take(view::OUTPUT, "output", Written(output), &call.shape(by_source.groups()))?;
        let kernel = kernels::TABLE_GRADIENT.get(output.element)?;
        // SAFETY: these are the kernel's operands, and `by_source` has been checked.
        unsafe { call.walk(kernel, by_source, output.element.wide().size()) }
    }

    fn write_weights(
        self,
        stream: &'a Stream,
        input: DynGroupInput<'a>,
        output: RawSpan<'a>,
    ) -> Result<()> {
        let _range = profiler::range(NAME);
        let mut call = Self { weights: None, ..self }.prepare(stream)?;
        call.input(view::WEIGHED, input)?;
        call.weights(view::OUTPUT, "output", Written(output))?;
        if output.layout.is_empty() {
            return Ok(());
        }
        // A weight of no columns has a sum of no terms.
        let Some(mut rows) = call.rows() else {
            return stream.fill_raw(output, &[0; 8][..output.element.size()]);
        };
        let weights = output.layout.len() / self.grouping.rows();
        let weight_units = rows.params.columns.units / weights as u32;
        let team = weight_units.next_power_of_two().min(WARP);
        rows.share_out(weights * team as usize, ROW_THREADS as usize);
        let geometry = rows.geometry(self.grouping.rows().div_ceil(OWN_ROWS));
        let params = WeightParams { rows: rows.params, team: Divisor::new(team), weight_units };
        // SAFETY: these are the kernel's operands. A weight's units follow each other, since its axes
        // are the slowest, and one lane of each team writes it.
        unsafe { call.launch(kernels::WEIGHT_GRADIENT.get(output.element)?).run(geometry, &params) }
    }
}

impl<T: Float> fmt::Debug for GroupGradient<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DynGroupGradient { grouping, gradient, .. } = self.erased;
        write!(f, "GroupGradient<{}>({:?} of {grouping:?})", T::TYPE, gradient.layout)
    }
}

impl fmt::Debug for DynGroupGradient<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { grouping, gradient, .. } = self;
        write!(f, "DynGroupGradient<{}>({:?} of {grouping:?})", gradient.element, gradient.layout)
    }
}
