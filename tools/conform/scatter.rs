//! Scatter, ScatterND and gather: in place and out of place, on every strategy that can take a case.

use crate::case::{Case, Outcome};
use selvedge::{
    Element, Error, Gather, IndexElement, Reduce, Scatter, ScatterNd, Tensor,
    internals::{GatherVariant, ScatterVariant, forcing},
};

pub fn run(case: &Case) -> Outcome {
    dispatch!(case.input("data")?.element, T => {
        dispatch!(case.input("indices")?.element, I in [i32, i64] => match case.op() {
            "gather_elements" => gather::<T, I>(case),
            "scatter_elements" | "scatter_nd" => scatter::<T, I>(case),
            _ => Err(case.unsupported()),
        })
    })
}

fn gather<T: Element, I: IndexElement>(case: &Case) -> Outcome {
    let (data, indices) = (case.upload::<T>("data")?, case.upload::<I>("indices")?);
    let gather = Gather::along(case.param::<Option<isize>>("axis")?.unwrap_or(0));
    [None, Some(GatherVariant::InParts)].into_iter().try_for_each(|variant| {
        case.check(if variant.is_some() { "in parts" } else { "whole" }, || {
            let mut output = case.poisoned::<T>(indices.shape())?;
            forcing(variant, || gather.run(case.stream, &data, &indices, &mut output))?;
            Ok(output)
        })
    })
}

fn scatter<T: Element, I: IndexElement>(case: &Case) -> Outcome {
    let (data, updates) = (case.upload::<T>("data")?, case.upload::<T>("updates")?);
    let indices = case.upload::<I>("indices")?;
    let axis = case.param::<Option<isize>>("axis")?.unwrap_or(0);
    let reduce: Reduce =
        case.param::<Option<String>>("reduction")?.as_deref().unwrap_or("none").parse()?;
    check_strategies(case, &data, |deterministic, data, output| {
        macro_rules! run {
            ($scatter:expr) => {{
                let scatter = $scatter.reduce(reduce).deterministic(deterministic);
                match data {
                    Some(data) => scatter.run(case.stream, data, &indices, &updates, output),
                    None => scatter.run_in_place(case.stream, output, &indices, &updates),
                }
            }};
        }
        if case.op() == "scatter_nd" { run!(ScatterNd::new()) } else { run!(Scatter::along(axis)) }
    })
}

/// Checks a scatter into `data` on every strategy that takes it. `run` is told whether to be
/// deterministic, and gets the data and the output, or the output alone to work in place.
pub fn check_strategies<T: Element>(
    case: &Case,
    data: &Tensor<T>,
    run: impl Fn(bool, Option<&Tensor<T>>, &mut Tensor<T>) -> selvedge::Result<()>,
) -> Outcome {
    let needs_order = case.has_tag("last_duplicate_wins") || case.has_tag("subnormal");
    let forced = ScatterVariant::ALL.map(|strategy| (Some(strategy), needs_order));
    for (strategy, deterministic) in [(None, needs_order), (None, true)].into_iter().chain(forced) {
        for in_place in [false, true] {
            let mut output = if in_place {
                case.stream.to_contiguous(data)?
            } else {
                case.poisoned(data.shape())?
            };
            let data = (!in_place).then_some(data);
            let result = forcing(strategy, || run(deterministic, data, &mut output));
            if !matches!(result, Err(Error::Argument { argument: "strategy", .. })) {
                let variant =
                    format!("{strategy:?}, deterministic {deterministic}, in place {in_place}");
                case.check(variant, || Ok(result.map(|()| output)?))?;
            }
        }
    }
    Ok(())
}
