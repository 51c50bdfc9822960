//! Work that is noted and not run: the ground of plans and graphs.

mod arena;
mod captured;
mod foreign;
mod mode;
mod move_reports;
mod replay;
mod step;

pub(super) use captured::Captured;
pub(super) use foreign::ForeignGraph;
pub(super) use mode::Mode;
pub(crate) use replay::OWN_KERNELS;
pub(super) use replay::Replay;
