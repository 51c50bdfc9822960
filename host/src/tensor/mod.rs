//! Tensors: an owner, a mutable borrow and a shared borrow, over one layout type. Each has a typed
//! front, and one whose type is known at run time.

mod axes;
mod borrowed;
mod fault;
mod foreign;
mod fronts;
mod handles;
mod joint;
mod layout;
mod owned;
mod queries;
mod raw;
mod reinterpret;
mod replay;
mod reshape;
mod shaping;
mod shared;
mod slicing;
mod span;
mod squeeze;
mod transform;

pub(crate) use axes::{JointAxis, MergedAxes};
pub use borrowed::{DynSpan, DynView, TensorSpan, TensorView};
pub(crate) use foreign::strided_layout;
pub use foreign::{DynForeignTensor, ForeignTensor};
pub(crate) use joint::Joint;
pub use layout::MAX_RANK;
pub(crate) use layout::{RawLayout, broadcast_together};
pub(crate) use owned::RawTensor;
pub use owned::{DynTensor, Tensor};
pub use queries::Layout;
pub(crate) use raw::RawView;
pub use replay::GraphOutputs;
pub(crate) use replay::{Lend, Lent};
pub use reshape::INFER;
pub use shared::{DynSharedTensor, SharedTensor};
pub(crate) use span::RawSpan;
