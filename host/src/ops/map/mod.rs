//! Users' closures: applied to each element, or reduced along some axes.

mod api;
mod elementwise;
mod operands;
mod policy;
mod reduce;
mod rows;
mod stage;
mod tuples;

pub use api::{Reduction, RunMap};
pub use policy::MapVariant;
pub(crate) use tuples::{
    INPUT_NAMES, OUTPUT_NAMES, check_types, raw_inputs, raw_outputs, spans, typed, views,
};
pub use tuples::{MapInputs, MapOutputs, MapResults};
