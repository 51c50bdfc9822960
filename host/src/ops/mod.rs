//! The operations. Each validates its arguments, plans, and launches.

mod border;
mod convert;
mod convolve;
pub(crate) mod copy;
mod filter;
mod gemm;
mod image;
mod map;
mod preload;
mod reshape;
mod scatter;
pub(crate) mod variant;

pub use border::{FillBorder, Pad};
pub use convolve::{Convolution, ConvolutionOutput};
pub use filter::{Filter, FilterOutput};
pub use gemm::Gemm;
pub use image::{Border, BorderValue, ImageLayout, Method, Region};
pub use map::{MapInputs, MapOutputs, MapResults, Reduction, RunMap};
#[cfg(all(feature = "ptx", feature = "internals"))]
pub use preload::ptx_modules;
pub use reshape::Reshape;
pub use scatter::{
    DynGroupGradient, DynGroupInput, Gather, GroupGradient, GroupInput, GroupReduce, GroupSoftmax,
    Grouping, IndexElement, Reduce, Scatter, ScatterNd,
};
#[cfg_attr(not(feature = "internals"), expect(unused_imports))]
pub use {
    convolve::ConvolutionVariant,
    filter::{BandForm, FilterVariant, FourierVariant},
    gemm::GemmVariant,
    image::PackVariant,
    map::MapVariant,
    scatter::{GatherVariant, GroupVariant, ScatterVariant},
};
