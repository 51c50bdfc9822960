//! Operations on whole rows: by a scatter on every strategy, and by a grouping.

use crate::{
    array::Array,
    case::{Case, Outcome},
    scatter::check_strategies,
};
use selvedge::{
    Float, Gather, GroupInput, GroupReduce, GroupSoftmax, Grouping, IndexElement, Reduce, Scatter,
    Tensor, TensorView, bf16, f16,
    internals::{GroupVariant, forcing},
};

pub fn run(case: &Case) -> Outcome {
    let values = case.input(if case.has_input("table") { "table" } else { "src" })?;
    dispatch!(values.element, T in [f16, bf16, f32, f64] => {
        dispatch!(case.input("index")?.element, I in [i32, i64] => match case.op() {
            "reduce_rows" => reduce::<T, I>(case),
            "winner_rows" => winners::<T, I>(case),
            "softmax_rows" => softmax::<T, I>(case),
            "gather_reduce" => gather_reduce::<T, I>(case),
            _ => Err(case.unsupported()),
        })
    })
}

fn reduction(case: &Case) -> Outcome<Reduce> {
    Ok(case.param::<String>("reduction")?.parse()?)
}

/// Checks `run` with a grouping of the indices, whole and in parts.
fn check_groupings<I: IndexElement>(
    case: &Case,
    indices: &Tensor<I>,
    groups: usize,
    run: impl Fn(&Grouping) -> Outcome<Array>,
) -> Outcome {
    [None, Some(GroupVariant::InParts)].into_iter().try_for_each(|variant| {
        case.check_array(format!("grouped, {variant:?}"), || {
            forcing(variant, || run(&Grouping::from_indices(case.stream, indices, groups)?))
        })
    })
}

fn check_scatters<T: Float, I: IndexElement>(
    case: &Case,
    include_self: bool,
    data: &Tensor<T>,
    rows: TensorView<T>,
) -> Outcome {
    let indices = case.upload::<I>("index")?;
    let scatter = Scatter::rows(0).reduce(reduction(case)?).include_self(include_self);
    check_strategies(case, data, |deterministic, data, output| {
        let scatter = scatter.clone().deterministic(deterministic);
        match data {
            Some(data) => scatter.run(case.stream, data, &indices, rows, output),
            None => scatter.run_in_place(case.stream, output, &indices, rows),
        }
    })
}

fn reduce<T: Float, I: IndexElement>(case: &Case) -> Outcome {
    let (data, rows) = (case.upload::<T>("data")?, case.upload::<T>("src")?);
    let include_self = case.param("include_self")?;
    check_scatters::<T, I>(case, include_self, &data, rows.view())?;

    // A grouping has no old values, so those that count go in as further rows.
    let (targets, columns) = (data.shape()[0], data.shape()[1]);
    let mut indices =
        case.stream.download(&case.stream.cast::<i64, _>(&case.upload::<I>("index")?)?)?;
    let mut rows = case.input("src")?.values::<T>()?;
    for (target, old) in (0..).zip(case.input("data")?.values::<T>()?.chunks(columns)) {
        if include_self || !indices.contains(&target) {
            indices.push(target);
            rows.extend(old);
        }
    }
    let rows = case.stream.upload(&rows, [indices.len(), columns])?;
    let indices = case.stream.upload(&indices, [indices.len()])?;
    check_groupings(case, &indices, targets, |grouping| {
        let mut output = case.poisoned::<T>(data.shape())?;
        GroupReduce::new(reduction(case)?).run(case.stream, grouping, &rows, &mut output)?;
        case.download(&output)
    })
}

fn winners<T: Float, I: IndexElement>(case: &Case) -> Outcome {
    let rows = case.upload::<T>("src")?;
    let shape = [case.param("targets")?, rows.shape()[1]];
    let reduce = GroupReduce::new(reduction(case)?);
    check_groupings(case, &case.upload::<I>("index")?, shape[0], |grouping| {
        let (mut output, mut winners) = (case.poisoned::<T>(shape)?, case.poisoned(shape)?);
        reduce.run_with_winners(case.stream, grouping, &rows, &mut output, &mut winners)?;
        case.download(&winners)
    })
}

fn softmax<T: Float, I: IndexElement>(case: &Case) -> Outcome {
    let rows = case.upload::<T>("src")?;
    check_groupings(case, &case.upload::<I>("index")?, case.param("targets")?, |grouping| {
        let mut output = case.poisoned::<T>(rows.shape())?;
        GroupSoftmax::new().run(case.stream, grouping, &rows, &mut output)?;
        case.download(&output)
    })
}

fn gather_reduce<T: Float, I: IndexElement>(case: &Case) -> Outcome {
    let (table, sources) = (case.upload::<T>("table")?, case.upload::<I>("source")?);
    let weights = case.has_input("weight").then(|| case.upload::<T>("weight")).transpose()?;
    let shape = [case.param("targets")?, table.shape()[1]];
    let messages = Gather::rows(0).apply(case.stream, &table, &sources)?;
    if weights.is_none() {
        check_scatters::<T, I>(case, false, &case.stream.zeros(shape)?, messages.view())?;
    }
    let indices = case.upload::<I>("index")?;
    for input in [GroupInput::gather(&table, &sources), GroupInput::new(&messages)] {
        let input = weights.as_ref().map_or(input, |weights| input.weighted(weights));
        check_groupings(case, &indices, shape[0], |grouping| {
            let mut output = case.poisoned::<T>(shape)?;
            GroupReduce::new(reduction(case)?).run(case.stream, grouping, input, &mut output)?;
            case.download(&output)
        })?;
    }
    Ok(())
}
