//! The operations. Each validates its arguments, plans, and launches.

mod border;
mod convert;
mod convolution;
mod convolve;
pub(crate) mod copy;
mod correlate;
mod depthwise;
mod filter;
mod fused;
mod gemm;
mod gradient;
mod host;
mod image;
mod map;
mod pipeline;
mod preload;
mod reshape;
mod scatter;
pub(crate) mod variant;
mod volume;

pub use border::{FillBorder, Pad};
pub use convolution::{Convolution, ConvolutionOutput};
pub use correlate::FilterElement;
pub use depthwise::{DepthwiseFilter, DeviceTaps};
pub use filter::{Filter, FilterOutput};
pub use fused::{FusedFilter, FusedSum};
pub use gemm::Gemm;
pub use host::{HostSpan, HostView, Staging, Tileable, Tiler};
pub use image::{Border, BorderValue, ImageLayout, Method, Region, Rounding};
pub use map::{MapInputs, MapOutputs, MapResults, Reduction, RunMap};
#[cfg(all(feature = "ptx", feature = "internals"))]
pub use preload::ptx_modules;
pub use reshape::Reshape;
pub use scatter::{
    DynGroupGradient, DynGroupInput, Gather, GroupGradient, GroupInput, GroupReduce, GroupSoftmax,
    Grouping, IndexElement, Reduce, Scatter, ScatterNd,
};
pub use volume::VolumeFilter;
#[cfg_attr(not(feature = "internals"), expect(unused_imports))]
pub use {
    convolve::ConvolutionVariant,
    correlate::CorrelationVariant,
    filter::{BandForm, FilterVariant, FourierVariant},
    gemm::GemmVariant,
    gradient::GradientVariant,
    image::PackVariant,
    map::MapVariant,
    pipeline::FusedVariant,
    scatter::{GatherVariant, GroupVariant, ScatterVariant},
};
