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
pub use tuples::{MapInputs, MapOutputs, MapResults};
