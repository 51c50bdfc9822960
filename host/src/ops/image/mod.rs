//! What the image operations share: borders, layouts, and the way from tensors to kernel parameters.

mod border;
mod gaussian;
mod layout;
mod pack;
mod stencil;

pub use border::{Border, BorderValue};
pub(crate) use gaussian::{check_lengths, gaussian_span, gaussian_taps};
pub(crate) use layout::{Addressing, ImageShape};
pub use layout::{ImageLayout, Region};
pub use pack::PackVariant;
pub(crate) use pack::{Packs, Problem, Tiles, Work};
pub use stencil::Method;
pub(crate) use stencil::{Job, Stencil, stencil_options};
