//! Tensors: an owner, a mutable borrow and a shared borrow, over one layout type.

mod axes;
mod borrowed;
mod fault;
mod foreign;
mod handles;
mod joint;
mod layout;
mod owned;
mod queries;
mod raw;
mod replay;
mod reshape;
mod shaping;
mod span;
mod squeeze;
mod transform;

pub(crate) use axes::{JointAxis, MergedAxes};
pub use borrowed::{TensorSpan, TensorView};
pub use foreign::ForeignTensor;
pub(crate) use joint::Joint;
pub use layout::MAX_RANK;
pub(crate) use layout::{RawLayout, broadcast_together};
pub(crate) use owned::RawTensor;
pub use owned::Tensor;
pub use queries::Layout;
pub(crate) use raw::RawView;
pub use replay::GraphOutputs;
pub(crate) use replay::{Lend, Lent};
pub use reshape::INFER;
pub(crate) use span::RawSpan;
