//! Scatter, ScatterND and gather: in place and out of place, on every strategy that can take a case.

use crate::case::{Case, Outcome};
use selvedge::{
    Element, Error, Gather, IndexElement, Reduce, Scatter, ScatterNd,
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
    let needs_order = case.has_tag("last_duplicate_wins") || case.has_tag("subnormal");

    let forced = ScatterVariant::ALL.map(|strategy| (Some(strategy), needs_order));
    for (strategy, deterministic) in [(None, needs_order), (None, true)].into_iter().chain(forced) {
        for in_place in [false, true] {
            let mut output =
                if in_place { case.upload("data")? } else { case.poisoned(data.shape())? };
            macro_rules! run {
                ($scatter:expr) => {{
                    let scatter = $scatter.reduce(reduce).deterministic(deterministic);
                    forcing(strategy, || match in_place {
                        true => scatter.run_in_place(case.stream, &mut output, &indices, &updates),
                        false => scatter.run(case.stream, &data, &indices, &updates, &mut output),
                    })
                }};
            }
            let is_nd = case.op() == "scatter_nd";
            let result = if is_nd { run!(ScatterNd::new()) } else { run!(Scatter::along(axis)) };
            if !matches!(result, Err(Error::Argument { argument: "strategy", .. })) {
                let variant =
                    format!("{strategy:?}, deterministic {deterministic}, in place {in_place}");
                case.check(variant, || Ok(result.map(|()| output)?))?;
            }
        }
    }
    Ok(())
}
