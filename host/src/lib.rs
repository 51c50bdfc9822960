//! GPU tensors, image convolution, scatter and batched GEMM, with every kernel written in Rust.
//!
//! ```
//! use selvedge::{Border, Device, Filter};
//!
//! let device = Device::emulated(); // Or `Device::cuda(0)?`.
//! let stream = device.stream()?;
//! let image = stream.upload(&[0u8, 0, 90, 0, 0], [1, 5])?;
//! let blur = Filter::box_blur([1, 3])?.border(Border::Replicate);
//! let blurred = blur.apply::<u8, _>(&stream, &image)?;
//! assert_eq!(stream.download(&blurred)?, [0, 30, 30, 30, 0]);
//! # Ok::<(), selvedge::Error>(())
//! ```
//!
//! A [`Device`] is a GPU, or an [`Emulator`] that runs the same kernels on the CPU. Work goes to one
//! of its [`Stream`]s. A [`Tensor`] owns device memory; operations read [`TensorView`]s and write
//! [`TensorSpan`]s, with any strides. Streams wait for each other as their tensors require.
//!
//! An operation is a value: configure it once, then call `run` (into your tensor), `apply` (into a
//! new one) or `run_in_place`. Inputs come before outputs, and vertical before horizontal.
//!
//! | For | See |
//! |---|---|
//! | Exact integer filters of `u8` images | [`Convolution`] |
//! | Filters with float taps; Gaussian, box, Sobel | [`Filter`] |
//! | Taps in a tensor, for each channel or image | [`DepthwiseFilter`] |
//! | Volumes, and signals along any axis | [`VolumeFilter`], [`Filter::along`] |
//! | Borders | [`Border`], [`Pad`], [`FillBorder`] |
//! | Indexed updates and reads | [`Scatter`], [`ScatterNd`], [`Gather`] |
//! | Sums, softmax and their gradients over groups of rows | [`Grouping`], [`GroupReduce`], [`GroupSoftmax`], [`GroupGradient`] |
//! | Matrix products | [`Gemm`] |
//! | Transfers, copies, casts and shapes | [`Stream`], [`PinnedBuffer`], [`Staging`], [`Reshape`] |
//! | Images on the host that are larger than the device's memory | [`Tiler`] |
//! | Types that are known at run time | [`DynTensor`], and the methods that end in `_dyn` |
//! | Views that own a share of their tensor | [`SharedTensor`] |
//! | Your own closures and kernels | [`RunMap`], [`Launch`] |
//! | Your own closures before and after a filter, in its launch | [`FusedFilter`] |
//! | Replaying work, and inspecting it | [`Graph`], [`Plan`] |
//! | Other libraries' memory and streams | [`ForeignTensor`], [`Stream::lend`], [`Device::adopt_stream`], [`ForeignAllocator`] |
//!
//! The default `cuda` feature links NVIDIA's driver, and `cuda-dynamic` loads it at run time. With
//! neither there is only the emulator.

mod backend;
mod element;
mod error;
mod interop;
mod launch;
mod ops;
mod profiler;
mod runtime;
mod sync;
mod tensor;

#[cfg(all(cuda, feature = "internals"))]
pub use backend::compile_ptx;
pub use backend::{Activation, DeviceInfo, Emulator, Generation};
pub use element::{Element, Float};
pub use error::{ConversionError, Error, Result};
pub use half::{bf16, f16};
pub use launch::Launch;
#[cfg(all(feature = "ptx", feature = "internals"))]
pub use ops::ptx_modules;
pub use ops::{
    Border, BorderValue, Convolution, ConvolutionOutput, DepthwiseFilter, DeviceTaps,
    DynGroupGradient, DynGroupInput, FillBorder, Filter, FilterElement, FilterOutput, FusedFilter,
    FusedSum, Gather, Gemm, GroupGradient, GroupInput, GroupReduce, GroupSoftmax, Grouping,
    HostSpan, HostView, ImageLayout, IndexElement, MapInputs, MapOutputs, MapResults, Method, Pad,
    Reduce, Reduction, Region, Reshape, Rounding, RunMap, Scatter, ScatterNd, Staging, Tileable,
    Tiler, VolumeFilter,
};
pub use runtime::{
    Device, Event, ForeignAllocator, Graph, KernelLaunch, PinnedBuffer, Plan, PlanStep, Stream,
    Transfer,
};
pub use selvedge_kernel::{
    ElementType, Fused, Geometry, Global, Kernel, Map, ParseElementTypeError,
};
pub use tensor::{
    DynForeignTensor, DynSharedTensor, DynSpan, DynTensor, DynView, ForeignTensor, GraphOutputs,
    INFER, Layout, MAX_RANK, SharedTensor, Tensor, TensorSpan, TensorView,
};

/// Hooks for this repository's tests and tools. They may change in any release.
#[cfg(feature = "internals")]
pub mod internals {
    pub use crate::ops::{
        BandForm, ConvolutionVariant, CorrelationVariant, FilterVariant, FourierVariant,
        FusedVariant, GatherVariant, GemmVariant, GradientVariant, GroupVariant, MapVariant,
        PackVariant, ScatterVariant,
        variant::{Variant, forcing, reporting},
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/borders.md")]
#[doc = include_str!("../../docs/closures.md")]
#[doc = include_str!("../../docs/convolution.md")]
#[doc = include_str!("../../docs/depthwise.md")]
#[doc = include_str!("../../docs/emulator.md")]
#[doc = include_str!("../../docs/filters.md")]
#[doc = include_str!("../../docs/fourier.md")]
#[doc = include_str!("../../docs/frameworks.md")]
#[doc = include_str!("../../docs/fused.md")]
#[doc = include_str!("../../docs/gemm.md")]
#[doc = include_str!("../../docs/gradients.md")]
#[doc = include_str!("../../docs/grouping.md")]
#[doc = include_str!("../../docs/interop.md")]
#[doc = include_str!("../../docs/large-images.md")]
#[doc = include_str!("../../docs/own-kernels.md")]
#[doc = include_str!("../../docs/recipes.md")]
#[doc = include_str!("../../docs/run-time-types.md")]
#[doc = include_str!("../../docs/safety.md")]
#[doc = include_str!("../../docs/scatter.md")]
#[doc = include_str!("../../docs/tensors.md")]
#[doc = include_str!("../../docs/tuning.md")]
#[doc = include_str!("../../docs/volumes.md")]
struct Manual;
