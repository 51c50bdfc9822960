//! Gather: a scatter's positions, with the data read rather than written.

use super::{
    elements,
    indices::{Checked, IndexElement},
    launch,
    plan::{Direct, Limits},
    reduce::Reduce,
};
use crate::{
    Element, Result, Stream, Tensor, TensorSpan, TensorView,
    ops::variant::{self, Variant},
    tensor::{RawSpan, RawView},
};
use selvedge_device::scatter::kernels::GATHER;

const NAME: &str = "Gather";

/// Reads elements at indices along one axis: ONNX's `GatherElements` and PyTorch's `gather`.
///
/// For rank 2 and axis 0, `output[i][j]` is `data[indices[i][j]][j]`. The indices have the rank of
/// the data, and off the axis are no larger. The output has their shape. A negative index counts
/// from the end.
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
    axis: isize,
}

/// A way to run a gather that a test can force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GatherVariant {
    /// In several launches, as if it were huge.
    InParts,
}

impl Variant for GatherVariant {}

impl Gather {
    /// A gather along `axis`. A negative axis counts from the end.
    #[must_use]
    pub fn along(axis: isize) -> Self {
        Self { axis }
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
        let (data, indices) = (data.into(), indices.into());
        elements::check_indices(NAME, self.axis, &data.raw.layout, &indices.raw.layout)?;
        let mut output = Tensor::uninitialized(stream, NAME, indices.shape())?;
        self.run(stream, data, indices, &mut output)?;
        Ok(output)
    }

    fn run_raw(
        &self,
        stream: &Stream,
        data: RawView<'_>,
        indices: RawView<'_>,
        out: RawSpan<'_>,
    ) -> Result<()> {
        for (name, view) in [("data", data), ("indices", indices), ("output", out.view())] {
            stream.check_device(NAME, name, view.device())?;
        }
        let axis = elements::check_indices(NAME, self.axis, &data.layout, &indices.layout)?;
        out.layout.expect_shape(NAME, "output", indices.layout.shape())?;
        if out.layout.is_empty() {
            return Ok(());
        }
        let len = data.layout.shape()[axis];
        let checked = Checked::new(stream, NAME, indices, &[len], false)?;
        // The output stands where a scatter has its updates, and the data where it has its output.
        let problem = elements::problem(axis, [&data, &indices, &out], &data);
        let limits = match variant::forced() == Some(GatherVariant::InParts) {
            true => Limits::tiny(&problem),
            false => Limits::of(stream.device().info()),
        };
        let plan = Direct::new(&problem, &[16, 8, 4, 2], limits).without_windows();
        let kernel = GATHER.get(plan.unit)?;
        let reduction = Reduce::None.reduction(data.element);
        plan.for_each_launch(&mut |part, window| {
            let (geometry, params) =
                launch::positions(part, &problem.target, checked.params(len), reduction, window);
            let mut launch = stream.launch(kernel);
            launch.reads_raw(data);
            launch.reads_raw(indices);
            launch.reports_to(&checked.check);
            launch.writes_raw(out);
            // SAFETY: each position writes its own element of the output, and only a checked index
            // is followed into the data.
            unsafe { launch.run(geometry, &params) }
        })
    }
}
