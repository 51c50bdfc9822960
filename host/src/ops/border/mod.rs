//! Borders as operations of their own: around a copy of an image, or in place.

mod fill;
mod frame;
mod packed;
mod pad;
mod plan;

pub use fill::FillBorder;
pub use pad::Pad;
