//! Gather: a scatter's positions, with the data read rather than written.

use super::{
    elements::{self, Indexing},
    indices::{Checked, INDEX_TYPES, IndexElement, Kind},
    items::ItemMap,
    plan::{Direct, Limits},
    problem::Problem,
    reduce::Reduce,
    row_launch::{MOST_COLUMNS, MOST_ROWS, RowLaunch, Rows},
    space::{Axis, INDEX, OUT, UPDATE},
};
use crate::{
    DynSpan, DynTensor, DynView, Element, Launch, Result, Stream, Tensor, TensorSpan, TensorView,
    element::{check_same_type, check_type},
    ops::variant::{self, Variant},
    profiler,
    tensor::{RawLayout, RawSpan, RawTensor, RawView},
};
use selvedge_device::scatter::{
    kernels::{GATHER, GATHER_ROWS},
    policy::GATHERED_ROWS,
    rows::{VIEWS, view},
};
use selvedge_kernel::Kernel;

const NAME: &str = "Gather";
/// The bytes that one access can move.
const UNITS: [usize; 4] = [16, 8, 4, 2];

/// Reads elements at indices along one axis: ONNX's `GatherElements` and PyTorch's `gather`.
///
/// For rank 2 and axis 0, `output[i][j]` is `data[indices[i][j]][j]`. The indices have the rank of
/// the data, and off the axis are no larger. The output has their shape. A negative index counts
/// from the end. So indices of shape `[E, 1]` read one column: for whole rows, see
/// [`rows`](Self::rows).
///
/// ```
/// use selvedge::{Device, Gather};
///
/// let stream = Device::emulated().stream()?;
/// let data = stream.upload(&[1, 2, 3, 4], [2, 2])?;
/// let indices = stream.upload(&[0, 0, -1, 0], [2, 2])?;
/// let output = Gather::along(1).apply(&stream, &data, &indices)?;
/// assert_eq!(stream.download(&output)?, [1, 1, 4, 3]);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[doc(alias = "GatherElements")]
#[derive(Clone, Debug)]
pub struct Gather {
    indexing: Indexing,
    ignored: Option<i64>,
}

/// A way to run a gather that a test can force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GatherVariant {
    /// By its positions, in several launches, as if it were huge.
    InParts,
}

impl Variant for GatherVariant {}

impl Gather {
    /// A gather along `axis`. A negative axis counts from the end.
    #[must_use]
    pub fn along(axis: isize) -> Self {
        Self { indexing: Indexing { axis, whole_rows: false }, ignored: None }
    }

    /// A gather of whole rows along `axis`: PyTorch's `index_select`.
    ///
    /// The indices have rank 1. The output has the shape of the data, with one row for each index
    /// along the axis.
    ///
    /// ```
    /// use selvedge::{Device, Gather};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let table = stream.upload(&[1, 2, 3, 4], [2, 2])?;
    /// let words = stream.upload(&[1u8, 0, 1], [3])?;
    /// let rows = Gather::rows(0).apply(&stream, &table, &words)?;
    /// assert_eq!(stream.download(&rows)?, [3, 4, 1, 2, 3, 4]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    #[doc(alias = "index_select", alias = "embedding")]
    #[must_use]
    pub fn rows(axis: isize) -> Self {
        Self { indexing: Indexing { axis, whole_rows: true }, ignored: None }
    }

    /// An index that gives zeros, as for padding. It is compared with the indices as they are
    /// stored, and need not be in range.
    #[must_use]
    pub fn ignore_index(mut self, index: i64) -> Self {
        self.ignored = Some(index);
        self
    }

    /// The shape of the output, for data and indices of these shapes.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) or [`Axis`](crate::Error::Axis) if they do not suit each other.
    pub fn output_shape(
        &self,
        data: impl AsRef<[usize]>,
        indices: impl AsRef<[usize]>,
    ) -> Result<Vec<usize>> {
        let data = RawLayout::contiguous(NAME, data.as_ref())?;
        let indices = RawLayout::contiguous(NAME, indices.as_ref())?;
        Ok(self.indexing.resolve(NAME, &data, &indices)?.1.shape().to_vec())
    }

    /// Writes the elements that the indices name to `output`.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) or [`Axis`](crate::Error::Axis) if the arguments do not fit
    /// together; [`WrongDevice`](crate::Error::WrongDevice).
    ///
    /// An index out of range is found on the device, so the next synchronise or download reports
    /// it, as [`Index`](crate::Error::Index). The output has zero in its place, and cannot be
    /// downloaded until it is overwritten or given to [`Stream::clear_fault`].
    pub fn run<'a, 'b, T: Element, I: IndexElement>(
        &self,
        stream: &Stream,
        data: impl Into<TensorView<'a, T>>,
        indices: impl Into<TensorView<'a, I>>,
        output: impl Into<TensorSpan<'b, T>>,
    ) -> Result<()> {
        self.run_dyn(stream, data.into(), indices.into(), output.into())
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
        output: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        self.run_raw(stream, data.into().raw, indices.into().raw, output.into().raw)
    }

    /// As [`run`](Self::run), into a new dense tensor.
    ///
    /// # Errors
    /// As [`run`](Self::run); [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn apply<'a, T: Element, I: IndexElement>(
        &self,
        stream: &Stream,
        data: impl Into<TensorView<'a, T>>,
        indices: impl Into<TensorView<'a, I>>,
    ) -> Result<Tensor<T>> {
        self.apply_dyn(stream, data.into(), indices.into()).map(DynTensor::assume_typed)
    }

    /// As [`apply`](Self::apply), for types that are known at run time.
    ///
    /// # Errors
    /// As [`apply`](Self::apply), and [`Type`](crate::Error::Type) unless the indices are of an
    /// [`IndexElement`] type.
    pub fn apply_dyn<'a>(
        &self,
        stream: &Stream,
        data: impl Into<DynView<'a>>,
        indices: impl Into<DynView<'a>>,
    ) -> Result<DynTensor> {
        let (data, indices) = (data.into().raw, indices.into().raw);
        let (_, layout) = self.resolve(&data, &indices)?;
        let mut output = RawTensor::uninitialized(stream, NAME, data.element, layout.shape())?;
        self.run_raw(stream, data, indices, output.span())?;
        Ok(DynTensor::from_raw(output))
    }

    /// The position of the axis and the shape of the output, if the indices suit the data.
    fn resolve(&self, data: &RawView<'_>, indices: &RawView<'_>) -> Result<(usize, RawLayout)> {
        check_type(NAME, "indices", indices.element, INDEX_TYPES)?;
        self.indexing.resolve(NAME, &data.layout, &indices.layout)
    }

    fn run_raw(
        &self,
        stream: &Stream,
        data: RawView<'_>,
        indices: RawView<'_>,
        out: RawSpan<'_>,
    ) -> Result<()> {
        let _range = profiler::range(NAME);
        for (name, view) in [("data", data), ("indices", indices), ("output", out.view())] {
            stream.check_device(NAME, name, view.device())?;
        }
        let (axis, layout) = self.resolve(&data, &indices)?;
        check_same_type(NAME, "output", out.element, ("data", data.element))?;
        out.layout.expect_shape(NAME, "output", layout.shape())?;
        if indices.layout.is_empty() {
            return Ok(());
        }
        let len = data.layout.shape()[axis];
        let checked = Checked::new(stream, NAME, indices, &[len], Kind::Indices, self.ignored)?;
        if out.layout.is_empty() {
            return checked.check_all(stream, None);
        }
        // The output stands where a scatter has its updates, and the data where it has its output.
        let problem = elements::problem(axis, [&data, &indices, &out], &data);
        let call = Call { stream, data, checked, out, problem };
        if variant::forced() == Some(GatherVariant::InParts) {
            return call.by_positions(Limits::tiny(&call.problem));
        }
        let limits = Limits::of(stream.device().info());
        call.by_rows(limits).unwrap_or_else(|| call.by_positions(limits))
    }
}

struct Call<'a> {
    stream: &'a Stream,
    data: RawView<'a>,
    checked: Checked<'a>,
    out: RawSpan<'a>,
    problem: Problem,
}

impl Call<'_> {
    fn launch<P>(&self, kernel: &'static Kernel<P>) -> Launch<'_, P> {
        let mut launch = self.stream.launch(kernel);
        launch.reads_raw(self.data);
        launch.reads_raw(self.checked.view);
        launch.reports_to(&self.checked.check);
        launch.writes_raw(self.out);
        launch
    }

    /// Takes any layout.
    fn by_positions(&self, limits: Limits) -> Result<()> {
        let (target, plan) = (&self.problem.target, Direct::new(&self.problem, &UNITS, limits));
        let kernel = GATHER.get(plan.unit)?;
        plan.for_each_part(&mut |part| {
            let items = ItemMap::striped(part);
            let params = items.positions(target, self.checked.params(target.len));
            // SAFETY: each item writes its own element of the output, and only a checked index is
            // followed into the data.
            unsafe { self.launch(kernel).run(items.geometry(), &params) }
        })
    }

    /// Runs it if the indices lie along one axis, which is not the output's fastest.
    fn by_rows(&self, limits: Limits) -> Option<Result<()>> {
        let Problem { ref space, ref target, element, .. } = self.problem;
        space.row()?;
        let (space, unit) = self.problem.widest(&UNITS);
        let (indexed, columns): (Vec<Axis>, _) =
            space.axes.iter().partition(|axis| axis.strides[INDEX] != 0);
        let [rows] = indexed[..] else { return None };
        if !rows.collides()
            || rows.len.max(target.len) > MOST_ROWS
            || space.len() / rows.len > MOST_COLUMNS
        {
            return None;
        }

        let mut views = [Rows::default(); VIEWS];
        let rows_of = |role: usize, axis: &Axis| Rows {
            address: space.origins[role],
            stride: axis.strides[role],
            element_bytes: unit,
        };
        (views[view::INPUT], views[view::OUTPUT]) = (rows_of(OUT, target), rows_of(UPDATE, &rows));
        let columns = columns.iter().rev().map(|axis| {
            let mut strides = [0; VIEWS];
            (strides[view::INPUT], strides[view::OUTPUT]) =
                (axis.strides[OUT], axis.strides[UPDATE]);
            (axis.len, strides)
        });
        let mut launch = RowLaunch::new(views, columns, |_| 1, Reduce::None.reduction(element));
        launch.fit_cache(target.len, rows.len, unit, limits);
        launch.params.rows = rows.len as u32;
        launch.params.sources = self.checked.sources(&rows, target.len);
        let geometry = launch.geometry(rows.len.div_ceil(GATHERED_ROWS));
        // SAFETY: each thread writes its own column of its own rows, and only a checked index is
        // followed into the data.
        let run = |kernel| unsafe { self.launch(kernel).run(geometry, &launch.params) };
        Some(GATHER_ROWS.get(unit).map_err(Into::into).and_then(run))
    }
}
