//! Tensors: an owner, a mutable borrow and a shared borrow, over one layout type.

mod borrowed;
mod handles;
mod layout;
mod owned;
mod raw;
mod transfer;
mod transform;

pub use borrowed::{TensorSpan, TensorView};
pub use layout::{Layout, MAX_RANK};
pub(crate) use owned::RawTensor;
pub use owned::Tensor;
pub(crate) use raw::RawView;
