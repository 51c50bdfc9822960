//! Operations over groups of rows.

use super::call;
use crate::{
    arguments::Argument,
    call::{Call, DeviceChoice, Inputs, Object, Output},
    error::Result,
};
use pyo3::prelude::*;
use selvedge::{DynGroupGradient, DynGroupInput, ElementType, GroupReduce, GroupSoftmax, Reduce};

#[pyclass(frozen, module = "selvedge._native")]
pub struct Grouping(selvedge::Grouping);

/// The rows or their table, and the sources and weights if there are any.
type Rows<'py> = (Object<'py>, Option<Object<'py>>, Option<Object<'py>>);

#[pymethods]
impl Grouping {
    #[staticmethod]
    fn from_indices<'py>(
        indices: &Object<'py>,
        groups: &Object<'py>,
        ignore_index: Option<i64>,
        check: bool,
        device: Option<&Object<'py>>,
    ) -> Result<Self> {
        let groups = Argument::new("Grouping", "groups", groups).count()?;
        let call =
            call("Grouping", &[("indices", Some(indices))], None, device)?.with_indices(check);
        let (grouping, []) = call.run_many([], |stream, inputs, []| match ignore_index {
            None => selvedge::Grouping::from_indices_dyn(stream, inputs["indices"], groups),
            Some(ignored) => selvedge::Grouping::from_indices_ignoring_dyn(
                stream,
                inputs["indices"],
                groups,
                ignored,
            ),
        })?;
        Ok(Self(grouping))
    }

    #[staticmethod]
    fn from_offsets<'py>(
        offsets: &Object<'py>,
        rows: &Object<'py>,
        check: bool,
        device: Option<&Object<'py>>,
    ) -> Result<Self> {
        let rows = Argument::new("Grouping", "rows", rows).count()?;
        let call =
            call("Grouping", &[("offsets", Some(offsets))], None, device)?.with_indices(check);
        let (grouping, []) = call.run_many([], |stream, inputs, []| {
            selvedge::Grouping::from_offsets_dyn(stream, inputs["offsets"], rows)
        })?;
        Ok(Self(grouping))
    }

    fn groups(&self) -> usize {
        self.0.groups()
    }

    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn reduce<'py>(
        &self,
        rows: Rows<'py>,
        reduce: &str,
        check: bool,
        out: Option<&Object<'py>>,
    ) -> Result<Object<'py>> {
        let reduce = GroupReduce::new(reduce.parse()?);
        let call = self.call("GroupReduce", &named(&rows), out, check)?;
        let output = self.reduced(&call);
        call.run(output, |stream, inputs, to| reduce.run_dyn(stream, &self.0, input(inputs), to))
    }

    fn reduce_with_winners<'py>(
        &self,
        rows: Rows<'py>,
        reduce: &str,
        check: bool,
    ) -> Result<(Object<'py>, Object<'py>)> {
        let reduce = GroupReduce::new(reduce.parse()?);
        let call = self.call("GroupReduce", &named(&rows), None, check)?;
        let output = self.reduced(&call);
        let winners = Output::new(&output.shape[..], ElementType::I64);
        let ((), results) = call.run_many([output, winners], |stream, inputs, [to, winners]| {
            reduce.run_with_winners_dyn(stream, &self.0, input(inputs), to, winners)
        })?;
        Ok(results.into())
    }

    /// The gradient of the weights if `of_weights`, and else that of the rows. For a table,
    /// `by_source` groups the sources.
    fn reduce_backward<'py>(
        &self,
        gradient: &Object<'py>,
        rows: Rows<'py>,
        reduce: &str,
        winners: Option<&Object<'py>>,
        by_source: Option<&Self>,
        of_weights: bool,
    ) -> Result<Object<'py>> {
        let is_mean = reduce.parse::<Reduce>()? == Reduce::Mean;
        let [rows, sources, weights] = named(&rows);
        let inputs = [("gradient", Some(gradient)), ("winners", winners), rows, sources, weights];
        let call = self.call("GroupGradient", &inputs, None, false)?;
        let output = Output::like(call.input(if of_weights && weights.1.is_some() {
            "weights"
        } else {
            "rows"
        }));
        call.run(output, |stream, inputs, to| {
            let gradient = match inputs.get("winners") {
                Some(winners) => DynGroupGradient::of_winners(&self.0, inputs["gradient"], winners),
                None if is_mean => DynGroupGradient::of_mean(&self.0, inputs["gradient"]),
                None => DynGroupGradient::of_sum(&self.0, inputs["gradient"]),
            };
            let gradient =
                inputs.get("weights").into_iter().fold(gradient, DynGroupGradient::weighted);
            match by_source {
                _ if of_weights => gradient.to_weights(stream, input(inputs), to),
                Some(by_source) => gradient.to_table(stream, &by_source.0, to),
                None => gradient.to_rows(stream, to),
            }
        })
    }

    fn softmax<'py>(&self, scores: &Object<'py>, out: Option<&Object<'py>>) -> Result<Object<'py>> {
        let call = self.call("GroupSoftmax", &[("scores", Some(scores))], out, false)?;
        let output = Output::like(call.input("scores"));
        call.run(output, |on, from, to| {
            GroupSoftmax::new().run_dyn(on, &self.0, from["scores"], to)
        })
    }

    fn softmax_backward<'py>(
        &self,
        gradient: &Object<'py>,
        output: &Object<'py>,
    ) -> Result<Object<'py>> {
        let inputs = [("gradient", Some(gradient)), ("output", Some(output))];
        let call = self.call("GroupSoftmax", &inputs, None, false)?;
        let output = Output::like(call.input("output"));
        call.run(output, |stream, inputs, to| {
            GroupSoftmax::new().backward_dyn(
                stream,
                &self.0,
                inputs["output"],
                inputs["gradient"],
                to,
            )
        })
    }
}

impl Grouping {
    fn call<'py>(
        &self,
        operation: &'static str,
        inputs: &[(&'static str, Option<&Object<'py>>)],
        out: Option<&Object<'py>>,
        check: bool,
    ) -> Result<Call<'py>> {
        let (out, device) = (out.map(|out| ("out", out)), DeviceChoice::Of(self.0.device()));
        Ok(Call::new(operation, inputs, out, device)?.with_indices(check))
    }

    /// A row for each group.
    fn reduced(&self, call: &Call<'_>) -> Output {
        let rows = call.input("rows");
        let shape = [self.0.groups()].into_iter().chain(rows.shape.iter().copied().skip(1));
        Output::new(Vec::from_iter(shape), rows.element)
    }
}

fn named<'a, 'py>(
    (rows, sources, weights): &'a Rows<'py>,
) -> [(&'static str, Option<&'a Object<'py>>); 3] {
    [("rows", Some(rows)), ("sources", sources.as_ref()), ("weights", weights.as_ref())]
}

fn input<'a>(inputs: &Inputs<'a>) -> DynGroupInput<'a> {
    let input = match inputs.get("sources") {
        Some(sources) => DynGroupInput::gather(inputs["rows"], sources),
        None => DynGroupInput::new(inputs["rows"]),
    };
    inputs.get("weights").into_iter().fold(input, DynGroupInput::weighted)
}
