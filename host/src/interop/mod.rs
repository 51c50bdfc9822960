//! Transfers to and from other crates' types, each behind a feature.

#[cfg(feature = "image-0_25")]
mod image;
#[cfg(feature = "ndarray-0_17")]
mod ndarray;
