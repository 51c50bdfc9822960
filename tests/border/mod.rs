//! Padding and fill-border.

pub mod errors;
mod properties;
pub mod reference;
mod values;
