//! What the image operations share: borders, layouts, and the way from tensors to kernel parameters.

mod border;
mod gaussian;
mod job;
mod layout;
mod options;
mod pack;
mod planes;
mod reach;
mod rounding;
mod stencil;
mod steps;

pub(crate) use border::Constant;
pub use border::{Border, BorderValue};
pub(crate) use gaussian::{check_lengths, gaussian_span, gaussian_taps};
pub(crate) use job::Job;
pub(crate) use layout::{Addressing, ImageShape, MAX_JOB_CHANNELS};
pub use layout::{ImageLayout, Region};
pub(crate) use options::stencil_options;
pub use pack::PackVariant;
pub(crate) use pack::{Packs, Problem, Tiles, Work};
pub(crate) use planes::{PlaneScratch, Planes, Step, image_order, plane_order, plane_size};
pub(crate) use reach::{AxisReach, valid_range};
pub use rounding::Rounding;
pub use stencil::Method;
pub(crate) use stencil::Stencil;
pub(crate) use steps::InSteps;
