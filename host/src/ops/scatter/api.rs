//! The two scatters, which share their options and their three ways to run.

use super::{elements, indices::IndexElement, job::Operands, nd, problem::Options, reduce::Reduce};
use crate::{
    Element, Result, Stream, Tensor, TensorSpan, TensorView,
    tensor::{RawSpan, RawView},
};

/// Writes updates into a tensor at indices along one axis: ONNX's `ScatterElements`, OpenCV's
/// `Scatter` layer and PyTorch's `scatter_reduce`.
///
/// For rank 2 and axis 0, `updates[i][j]` goes to `output[indices[i][j]][j]`. The data, indices
/// and updates have one rank. The updates have the shape of the indices, which off the axis is no
/// larger than the data's. A negative index counts from the end.
///
/// ```
/// use selvedge::{Device, Reduce, Scatter};
///
/// let stream = Device::emulated().stream()?;
/// let mut totals = stream.zeros::<f32>([2])?;
/// let indices = stream.upload(&[0, 1, 0, -1, 0], [5])?;
/// let updates = stream.upload(&[1.0, 2.0, 3.0, 4.0, 5.0], [5])?;
/// Scatter::along(0).reduce(Reduce::Add).run_in_place(&stream, &mut totals, &indices, &updates)?;
/// assert_eq!(stream.download(&totals)?, [9.0, 6.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[doc(alias = "ScatterElements")]
#[derive(Clone, Debug)]
pub struct Scatter {
    axis: isize,
    options: Options,
}

impl Scatter {
    /// A scatter along `axis`, with no reduction. A negative axis counts from the end.
    #[must_use]
    pub fn along(axis: isize) -> Self {
        Self { axis, options: Options::default() }
    }

    const NAME: &str = elements::NAME;

    fn prepare(&self, inputs: [&RawView<'_>; 3]) -> Result<usize> {
        elements::validate(self.axis, inputs)
    }

    fn launch(&self, stream: &Stream, operands: &Operands<'_>) -> Result<()> {
        elements::run(stream, self.options, self.prepare(operands.inputs())?, operands)
    }
}

/// Writes slices into a tensor at tuples of coordinates: ONNX's `ScatterND`.
///
/// The last axis of the indices holds `k` coordinates, which pick a slice by the first `k` axes of
/// the data. The updates have the other axes of the indices, followed by those of a slice.
///
/// ```
/// use selvedge::{Device, ScatterNd};
///
/// let stream = Device::emulated().stream()?;
/// let data = stream.zeros::<u8>([2, 3])?;
/// let indices = stream.upload(&[0, 2, 1, 0], [2, 2])?;
/// let updates = stream.upload(&[7, 8], [2])?;
/// let output = ScatterNd::new().apply(&stream, &data, &indices, &updates)?;
/// assert_eq!(stream.download(&output)?, [0, 0, 7, 8, 0, 0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ScatterNd {
    options: Options,
}

impl ScatterNd {
    /// A scatter with no reduction.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    const NAME: &str = nd::NAME;

    fn prepare(&self, inputs: [&RawView<'_>; 3]) -> Result<usize> {
        nd::validate(inputs)
    }

    fn launch(&self, stream: &Stream, operands: &Operands<'_>) -> Result<()> {
        nd::run(stream, self.options, self.prepare(operands.inputs())?, operands)
    }
}

macro_rules! shared_methods {
    ($($name:ident)*) => {$(
        impl $name {
            /// How updates combine with the data. The default is [`Reduce::None`].
            #[must_use]
            pub fn reduce(mut self, reduce: Reduce) -> Self {
                self.options.reduce = reduce;
                self
            }

            /// Whether every run gives the same bits. Without a reduction, the last duplicate in
            /// row-major order then wins; float reductions keep subnormals. The default is `false`.
            #[must_use]
            pub fn deterministic(mut self, deterministic: bool) -> Self {
                self.options.deterministic = deterministic;
                self
            }

            /// Whether to check all indices first, so that one bad index cancels every update and
            /// a run in place leaves the data as it was. It costs a pass over the indices, and no
            /// wait. The default is `false`, which skips only the bad ones.
            #[must_use]
            pub fn check_first(mut self, check_first: bool) -> Self {
                self.options.check_first = check_first;
                self
            }

            /// Writes the data, with the updates applied, to `output`.
            ///
            /// # Errors
            /// [`Shape`](crate::Error::Shape) or [`Axis`](crate::Error::Axis) if the arguments do
            /// not fit together; [`WrongDevice`](crate::Error::WrongDevice);
            /// [`OutOfMemory`](crate::Error::OutOfMemory) for scratch.
            ///
            /// An index out of range is found on the device, so the next synchronise or download
            /// reports it, as [`Index`](crate::Error::Index). The output cannot be downloaded until
            /// it is overwritten or given to [`Stream::clear_fault`].
            pub fn run<'a, 'b, T: Element, I: IndexElement>(
                &self,
                stream: &Stream,
                data: impl Into<TensorView<'a, T>>,
                indices: impl Into<TensorView<'a, I>>,
                updates: impl Into<TensorView<'a, T>>,
                output: impl Into<TensorSpan<'b, T>>,
            ) -> Result<()> {
                let (data, output) = (data.into().raw, output.into().raw);
                self.run_raw(stream, Some(data), indices.into().raw, updates.into().raw, output)
            }

            /// Applies the updates to the data itself.
            ///
            /// # Errors
            /// As [`run`](Self::run).
            pub fn run_in_place<'a, 'b, T: Element, I: IndexElement>(
                &self,
                stream: &Stream,
                data: impl Into<TensorSpan<'b, T>>,
                indices: impl Into<TensorView<'a, I>>,
                updates: impl Into<TensorView<'a, T>>,
            ) -> Result<()> {
                self.run_raw(stream, None, indices.into().raw, updates.into().raw, data.into().raw)
            }

            /// As [`run`](Self::run), into a new dense tensor.
            ///
            /// # Errors
            /// As [`run`](Self::run).
            pub fn apply<'a, T: Element, I: IndexElement>(
                &self,
                stream: &Stream,
                data: impl Into<TensorView<'a, T>>,
                indices: impl Into<TensorView<'a, I>>,
                updates: impl Into<TensorView<'a, T>>,
            ) -> Result<Tensor<T>> {
                let (data, indices, updates) = (data.into(), indices.into(), updates.into());
                // Bad shapes come before a failure to allocate.
                self.prepare([&data.raw, &indices.raw, &updates.raw])?;
                let mut output = Tensor::uninitialized(stream, Self::NAME, data.shape())?;
                self.run(stream, data, indices, updates, &mut output)?;
                Ok(output)
            }

            fn run_raw(
                &self,
                stream: &Stream,
                data: Option<RawView<'_>>,
                indices: RawView<'_>,
                updates: RawView<'_>,
                output: RawSpan<'_>,
            ) -> Result<()> {
                let operands = Operands::new(data, indices, updates, output);
                operands.check(stream, Self::NAME)?;
                self.launch(stream, &operands)
            }
        }
    )*};
}
shared_methods!(Scatter ScatterNd);
