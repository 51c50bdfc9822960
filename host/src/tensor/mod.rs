//! Tensors: an owner, a mutable borrow and a shared borrow, over one layout type.

mod borrowed;
mod fault;
mod handles;
mod joint;
mod layout;
mod owned;
mod raw;
mod reshape;
mod transform;

pub use borrowed::{TensorSpan, TensorView};
pub(crate) use joint::Joint;
pub use layout::{Layout, MAX_RANK};
pub(crate) use owned::RawTensor;
pub use owned::Tensor;
pub(crate) use raw::RawView;
pub use reshape::INFER;
