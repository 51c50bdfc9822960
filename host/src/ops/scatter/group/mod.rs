//! A grouping of rows, and the operations that use one.

mod call;
mod gradient;
mod grouping;
mod input;
mod reduce;
mod softmax;
mod walk;

pub use gradient::{DynGroupGradient, GroupGradient};
pub use grouping::{GroupVariant, Grouping};
pub use input::{DynGroupInput, GroupInput};
pub use reduce::GroupReduce;
pub use softmax::GroupSoftmax;
