//! The operations. Each validates its arguments, plans, and launches.

mod border;
mod convert;
mod convolve;
pub(crate) mod copy;
mod filter;
mod gemm;
mod image;
mod preload;
mod reshape;
mod scatter;
pub(crate) mod variant;

pub use border::*;
pub use convolve::*;
pub use filter::*;
pub use gemm::*;
pub use image::*;
#[cfg(all(feature = "ptx", feature = "internals"))]
pub use preload::ptx_modules;
pub use reshape::Reshape;
pub use scatter::*;
