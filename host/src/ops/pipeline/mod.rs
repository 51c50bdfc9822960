//! Plans and launches the kernels that `fused!` makes: a prologue, sets of taps, and an epilogue.

mod bands;
mod images;
mod launch;
mod policy;
mod rolling;
mod sets;
mod tiles;

pub(crate) use images::{Extent, ImageView};
pub(crate) use launch::{Pipeline, Results};
pub use policy::FusedVariant;
pub(crate) use sets::{TapSet, TapSets};
