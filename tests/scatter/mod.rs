pub mod bad_index;
mod bad_input;
mod deterministic;
mod indexing;
pub mod indices;
mod known;
pub mod operand;
mod properties;
pub mod reference;
mod stress;

use selvedge::{
    Element, Error, Result, Scatter, Stream,
    internals::{ScatterVariant, forcing},
};

/// Whether a forced strategy turned the call down.
fn declined<T>(result: &Result<T>) -> bool {
    matches!(result, Err(Error::Argument { argument: "strategy", .. }))
}

/// The planner's own choice, and then each strategy.
fn strategies() -> impl Iterator<Item = Option<ScatterVariant>> {
    [None].into_iter().chain(ScatterVariant::ALL.map(Some))
}

/// The result of a scatter of rank 1 under every strategy that takes it.
fn results<T: Element>(
    stream: &Stream,
    scatter: &Scatter,
    data: &[T],
    indices: &[i64],
    updates: &[T],
) -> Vec<(Option<ScatterVariant>, Vec<T>)> {
    let [data, updates] = [data, updates].map(|all| stream.upload(all, [all.len()]).unwrap());
    let indices = stream.upload(indices, [indices.len()]).unwrap();
    let run = |strategy| {
        let output = forcing(strategy, || scatter.apply(stream, &data, &indices, &updates));
        (!declined(&output)).then(|| (strategy, stream.download(&output.unwrap()).unwrap()))
    };
    let results: Vec<_> = strategies().filter_map(run).collect();
    assert!(results.len() >= 3);
    results
}
