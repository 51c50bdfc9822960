/// Calls `$check::<T>` with the float type of this number.
macro_rules! with_floats {
    ($number:expr, $check:ident $arguments:tt) => {{
        let all = [$check::<selvedge::f16>, $check::<selvedge::bf16>, $check::<f32>, $check::<f64>];
        all[$number % all.len()] $arguments
    }};
}

mod backward;
mod bad_index;
mod bad_input;
mod cases;
mod forward;
mod graphs;
mod groups;
mod input;
mod known;
mod reference;
mod repeatable;
mod stress;

use selvedge::{
    Element, Reduce, Stream, Tensor,
    internals::{GroupVariant, forcing},
};

const REDUCTIONS: [Reduce; 4] = [Reduce::Add, Reduce::Mean, Reduce::Max, Reduce::Min];

/// Runs a check as the planner would, and again on the paths of large inputs.
fn in_each_variant(mut check: impl FnMut(Option<GroupVariant>)) {
    for variant in [None, Some(GroupVariant::InParts)] {
        forcing(variant, || check(variant));
    }
}

fn vector<T: Element>(stream: &Stream, values: &[T]) -> Tensor<T> {
    stream.upload(values, [values.len()]).unwrap()
}
