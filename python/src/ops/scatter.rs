//! Scatter and gather. Indices of rank 1 stand for whole rows, which at a rank of 1 are elements.

use super::call;
use crate::{
    call::{Object, Output, Writes},
    error::Result,
};
use pyo3::prelude::*;
use selvedge::{Gather, Reduce, Scatter, ScatterNd};

/// With no axis, each index is a tuple.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "PyO3 names the one that is of a wrong type")]
pub fn scatter<'py>(
    data: &Object<'py>,
    indices: &Object<'py>,
    updates: &Object<'py>,
    axis: Option<isize>,
    reduce: &str,
    include_self: bool,
    alpha: Option<f64>,
    ignore_index: Option<i64>,
    deterministic: bool,
    check: bool,
    out: Option<&Object<'py>>,
    device: Option<&Object<'py>>,
) -> Result<Object<'py>> {
    let (reduce, is_in_place) = (reduce.parse::<Reduce>()?, out.is_some_and(|out| out.is(data)));
    let data = ("data", (!is_in_place).then_some(data));
    let inputs = [data, ("indices", Some(indices)), ("updates", Some(updates))];
    let name = if axis.is_some() { "Scatter" } else { "ScatterNd" };
    let call = call(name, &inputs, out, device)?.with_indices(check);
    let output = match is_in_place {
        true => call.like_out().writing(Writes::Part),
        false => Output::like(call.input("data")),
    };

    // The two have the same methods.
    macro_rules! run {
        ($scatter:expr) => {{
            let own =
                $scatter.reduce(reduce).include_self(include_self).deterministic(deterministic);
            let own = alpha.into_iter().fold(own, |own, alpha| own.alpha(alpha));
            let own = ignore_index.into_iter().fold(own, |own, index| own.ignore_index(index));
            call.run(output, |stream, inputs, to| {
                let (indices, updates) = (inputs["indices"], inputs["updates"]);
                match inputs.get("data") {
                    Some(data) => own.run_dyn(stream, data, indices, updates, to),
                    None => own.run_in_place_dyn(stream, to, indices, updates),
                }
            })
        }};
    }
    match axis {
        Some(axis) if takes_rows(&call.input("indices").shape, &output.shape) => {
            run!(Scatter::rows(axis))
        }
        Some(axis) => run!(Scatter::along(axis)),
        None => run!(ScatterNd::new()),
    }
}

#[pyfunction]
pub fn gather<'py>(
    data: &Object<'py>,
    indices: &Object<'py>,
    axis: isize,
    ignore_index: Option<i64>,
    check: bool,
    out: Option<&Object<'py>>,
    device: Option<&Object<'py>>,
) -> Result<Object<'py>> {
    let inputs = [("data", Some(data)), ("indices", Some(indices))];
    let call = call("Gather", &inputs, out, device)?.with_indices(check);
    let (data, indices) = (call.input("data"), call.input("indices"));
    let gather = if takes_rows(&indices.shape, &data.shape) {
        Gather::rows(axis)
    } else {
        Gather::along(axis)
    };
    let gather = ignore_index.into_iter().fold(gather, Gather::ignore_index);
    let output = Output::new(gather.output_shape(&data.shape, &indices.shape)?, data.element);
    call.run(output, |stream, inputs, to| {
        gather.run_dyn(stream, inputs["data"], inputs["indices"], to)
    })
}

fn takes_rows(indices: &[usize], data: &[usize]) -> bool {
    indices.len() == 1 && data.len() > 1
}
