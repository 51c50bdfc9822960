//! The two scatters, which share their options and their three ways to run.

use super::{
    elements::{self, Indexing},
    indices::{INDEX_TYPES, IndexElement},
    job::Operands,
    nd,
    problem::Options,
    reduce::Reduce,
};
use crate::{
    DynSpan, DynTensor, DynView, Element, Result, Stream, Tensor, TensorSpan, TensorView,
    element::{check_same_type, check_type},
    profiler,
    tensor::{RawSpan, RawTensor, RawView},
};
use selvedge_device::scatter::Reduction;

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
    indexing: Indexing,
    options: Options,
}

impl Scatter {
    /// A scatter along `axis`, with no reduction. A negative axis counts from the end.
    #[must_use]
    pub fn along(axis: isize) -> Self {
        Self { indexing: Indexing { axis, whole_rows: false }, options: Options::default() }
    }

    /// A scatter of whole rows along `axis`, with no reduction: PyTorch's `index_copy` and, with a
    /// reduction, `index_add` and `index_reduce`.
    ///
    /// The indices have rank 1. The updates have the shape of the data, with one row for each index
    /// along the axis. Without a reduction, each element of a repeated index has its own winner, so
    /// its row may mix several. If it is [`deterministic`](Self::deterministic), the last row wins.
    ///
    /// ```
    /// use selvedge::{Device, Reduce, Scatter};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let mut table = stream.upload(&[1.0, 1.0, 2.0, 2.0], [2, 2])?;
    /// let words = stream.upload(&[1u16, 1], [2])?;
    /// let gradients = stream.upload(&[1.0, 2.0, 3.0, 4.0], [2, 2])?;
    /// let step = Scatter::rows(0).reduce(Reduce::Add).alpha(-0.5);
    /// step.run_in_place(&stream, &mut table, &words, &gradients)?;
    /// assert_eq!(stream.download(&table)?, [1.0, 1.0, 0.0, -1.0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    #[doc(alias = "index_add", alias = "index_reduce", alias = "index_copy")]
    #[must_use]
    pub fn rows(axis: isize) -> Self {
        Self { indexing: Indexing { axis, whole_rows: true }, options: Options::default() }
    }

    const NAME: &str = elements::NAME;

    fn validate(&self, inputs: [&RawView<'_>; 3]) -> Result<usize> {
        elements::validate(self.indexing, inputs)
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

    fn validate(&self, inputs: [&RawView<'_>; 3]) -> Result<usize> {
        nd::validate(inputs)
    }
}

macro_rules! shared_methods {
    ($($name:ident in $module:ident),*) => {$(
        impl $name {
            /// How updates combine with the data. The default is [`Reduce::None`].
            #[must_use]
            pub fn reduce(mut self, reduce: Reduce) -> Self {
                self.options.reduce = reduce;
                self
            }

            /// Whether an element's old value counts among its updates. If not, the mean of 10 and
            /// 30 is 20, whatever was there. An element that gets no update keeps its value either
            /// way. The default is `true`.
            #[must_use]
            pub fn include_self(mut self, include_self: bool) -> Self {
                self.options.include_self = include_self;
                self
            }

            /// A factor on every update, for [`Reduce::Add`] and [`Reduce::Mean`]. For integers it
            /// is a whole number that their type holds, and the products wrap. The default is 1.
            #[must_use]
            pub fn alpha(mut self, alpha: f64) -> Self {
                self.options.alpha = alpha;
                self
            }

            /// An index whose updates are skipped, as for padding. It is compared with the indices
            /// as they are stored, and need not be in range. A tuple is skipped if any of its
            /// coordinates is this.
            #[doc(alias = "padding_idx")]
            #[must_use]
            pub fn ignore_index(mut self, index: i64) -> Self {
                self.options.ignored = Some(index);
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
            /// not fit together; [`Argument`](crate::Error::Argument) for an
            /// [`alpha`](Self::alpha) that does not suit them; [`WrongDevice`](crate::Error::WrongDevice);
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
                self.run_dyn(stream, data.into(), indices.into(), updates.into(), output.into())
            }

            /// As [`run`](Self::run), for types that are known at run time.
            ///
            /// # Errors
            /// As [`run`](Self::run), and [`Type`](crate::Error::Type) unless the indices are of an
            /// [`IndexElement`] type, and the others of one type.
            pub fn run_dyn<'a, 'b>(
                &self,
                stream: &Stream,
                data: impl Into<DynView<'a>>,
                indices: impl Into<DynView<'a>>,
                updates: impl Into<DynView<'a>>,
                output: impl Into<DynSpan<'b>>,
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
                self.run_in_place_dyn(stream, data.into(), indices.into(), updates.into())
            }

            /// As [`run_in_place`](Self::run_in_place), for types that are known at run time.
            ///
            /// # Errors
            /// As [`run_in_place`](Self::run_in_place), and [`Type`](crate::Error::Type) unless the
            /// indices are of an [`IndexElement`] type, and the others of one type.
            pub fn run_in_place_dyn<'a, 'b>(
                &self,
                stream: &Stream,
                data: impl Into<DynSpan<'b>>,
                indices: impl Into<DynView<'a>>,
                updates: impl Into<DynView<'a>>,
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
                let output = self.apply_dyn(stream, data.into(), indices.into(), updates.into())?;
                Ok(output.assume_typed())
            }

            /// As [`apply`](Self::apply), for types that are known at run time.
            ///
            /// # Errors
            /// As [`apply`](Self::apply), and [`Type`](crate::Error::Type) unless the indices are
            /// of an [`IndexElement`] type, and the others of one type.
            pub fn apply_dyn<'a>(
                &self,
                stream: &Stream,
                data: impl Into<DynView<'a>>,
                indices: impl Into<DynView<'a>>,
                updates: impl Into<DynView<'a>>,
            ) -> Result<DynTensor> {
                let [data, indices, updates] =
                    [data.into(), indices.into(), updates.into()].map(|view| view.raw);
                // Bad types and shapes come before a failure to allocate.
                self.prepare([&data, &indices, &updates])?;
                let mut output = RawTensor::shaped_like(stream, Self::NAME, &data)?;
                self.run_raw(stream, Some(data), indices, updates, output.span())?;
                Ok(DynTensor::from_raw(output))
            }

            /// The axis, or the coordinates in a tuple, and the reduction.
            fn prepare(&self, inputs: [&RawView<'_>; 3]) -> Result<(usize, Reduction)> {
                let [data, indices, updates] = inputs.map(|view| view.element);
                check_type(Self::NAME, "indices", indices, INDEX_TYPES)?;
                check_same_type(Self::NAME, "updates", updates, ("data", data))?;
                let Options { reduce, alpha, .. } = self.options;
                Ok((self.validate(inputs)?, reduce.scaled(Self::NAME, data, alpha)?))
            }

            fn run_raw(
                &self,
                stream: &Stream,
                data: Option<RawView<'_>>,
                indices: RawView<'_>,
                updates: RawView<'_>,
                output: RawSpan<'_>,
            ) -> Result<()> {
                let _range = profiler::range(Self::NAME);
                let operands = Operands::new(data, indices, updates, output);
                operands.check(stream, Self::NAME)?;
                let (axis, reduction) = self.prepare(operands.inputs())?;
                $module::run(stream, self.options, reduction, axis, &operands)
            }
        }
    )*};
}
shared_methods!(Scatter in elements, ScatterNd in nd);
