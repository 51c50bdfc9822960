//! The public front.

use super::{
    elementwise,
    operands::Operands,
    reduce::{self, ReducedAxes},
    tuples::{MapInputs, MapOutputs, MapResults, raw_inputs, raw_outputs, spans, typed, views},
};
use crate::{DynSpan, DynTensor, DynView, Result, Stream, tensor::RawView};
use selvedge_kernel::{Map, map::Operator};
use std::{fmt, sync::Arc};

/// Runs a closure from [`selvedge_kernel::map!`]. One that has scalar arguments is first given them,
/// by [`Map::with`]. The trait is sealed.
///
/// ```
/// use selvedge::{Device, RunMap};
///
/// // For a GPU, this stands in a crate of kernels.
/// selvedge_kernel::map! {
///     fn distance(x: u8, centre: f32; scale: f32) -> f32 {
///         scale * (x as f32 - centre).abs()
///     }
/// }
///
/// let stream = Device::emulated().stream()?;
/// let pixels = stream.upload(&[1u8, 2, 3, 4, 5, 6], [2, 3])?;
/// let centres = stream.upload(&[2.0, 2.0, 5.0], [3])?;
///
/// let each = distance.with(10.0).apply(&stream, (&pixels, &centres))?;
/// assert_eq!(stream.download(&each)?, [10.0, 0.0, 20.0, 20.0, 30.0, 10.0]);
/// let rows = distance.with(10.0).sum().over([1]).apply(&stream, (&pixels, &centres))?;
/// assert_eq!(stream.download(&rows)?, [30.0, 60.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
pub trait RunMap<I, O>: sealed::Sealed<I, O> {
    /// Writes the closure's result at each position of `outputs`, to whose shape each input
    /// broadcasts. All may have any strides. It is one launch, for up to 2^30 positions, and takes no
    /// device memory.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if an input does not broadcast, or two outputs differ in shape;
    /// [`WrongDevice`](crate::Error::WrongDevice); [`Kernel`](crate::Error::Kernel) if the closure
    /// panics on the emulator.
    fn run<'a, 'b>(
        &self,
        stream: &Stream,
        inputs: impl MapInputs<'a, I>,
        outputs: impl MapOutputs<'b, O>,
    ) -> Result<()> {
        let operands = Operands::new(stream, self.as_map().erased(), raw_inputs(inputs))?;
        elementwise::run(operands, &raw_outputs(outputs))
    }

    /// As [`run`](Self::run), for tensors whose types are known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](crate::Error::Type) if a tensor is not of the closure's
    /// type, or [`Argument`](crate::Error::Argument) if there are too few or too many.
    fn run_dyn(
        &self,
        stream: &Stream,
        inputs: &[DynView<'_>],
        outputs: &mut [DynSpan<'_>],
    ) -> Result<()> {
        let operands = Operands::new(stream, self.as_map().erased(), views(inputs))?;
        elementwise::run(operands, &spans(outputs))
    }

    /// As [`run`](Self::run), into new dense tensors of the shape to which the inputs broadcast.
    ///
    /// # Errors
    /// As [`run`](Self::run); [`OutOfMemory`](crate::Error::OutOfMemory).
    fn apply<'a>(&self, stream: &Stream, inputs: impl MapInputs<'a, I>) -> Result<O::Tensors>
    where
        O: MapResults,
    {
        let operands = Operands::new(stream, self.as_map().erased(), raw_inputs(inputs))?;
        elementwise::apply(operands).map(typed::<O>)
    }

    /// As [`apply`](Self::apply), for tensors whose types are known at run time. It gives one tensor
    /// for each of the closure's outputs.
    ///
    /// # Errors
    /// As [`run_dyn`](Self::run_dyn); [`OutOfMemory`](crate::Error::OutOfMemory).
    fn apply_dyn(&self, stream: &Stream, inputs: &[DynView<'_>]) -> Result<Vec<DynTensor>> {
        elementwise::apply(Operands::new(stream, self.as_map().erased(), views(inputs))?)
    }

    /// The sum of the closure's results. Integers wrap, so have it give a type that holds the sum.
    /// The 16-bit floats are summed in `f32`, and rounded once. An empty sum is 0.
    fn sum(&self) -> Reduction<I, O> {
        Reduction::new(self.as_map(), Operator::Sum)
    }

    /// The least of the closure's results, with -0 below +0, or NaN if any is NaN.
    fn min(&self) -> Reduction<I, O> {
        Reduction::new(self.as_map(), Operator::Min)
    }

    /// The greatest of the closure's results, with -0 below +0, or NaN if any is NaN.
    fn max(&self) -> Reduction<I, O> {
        Reduction::new(self.as_map(), Operator::Max)
    }
}

impl<I, O> RunMap<I, O> for Map<I, O> {}

mod sealed {
    use super::Map;

    pub trait Sealed<I, O> {
        fn as_map(&self) -> Map<I, O>;
    }

    impl<I, O> Sealed<I, O> for Map<I, O> {
        fn as_map(&self) -> Self {
            *self
        }
    }
}

/// A closure followed by a sum, a minimum or a maximum, from [`RunMap`]. Its results are never stored.
///
/// The order of terms follows from the inputs' shapes, strides and alignment alone. So the bits are
/// the same on every run, on every card, and on the emulator.
#[must_use]
pub struct Reduction<I, O> {
    map: Map<I, O>,
    operator: Operator,
    /// `None` for all.
    axes: Option<Arc<[isize]>>,
    keeps_axes: bool,
}

impl<I, O> Reduction<I, O> {
    fn new(map: Map<I, O>, operator: Operator) -> Self {
        Self { map, operator, axes: None, keeps_axes: false }
    }

    /// Reduces only these axes of the shape to which the inputs broadcast. The default is all of them.
    pub fn over(mut self, axes: impl AsRef<[isize]>) -> Self {
        self.axes = Some(axes.as_ref().into());
        self
    }

    /// Leaves each reduced axis in the result with length 1, so that it broadcasts against the inputs.
    #[doc(alias = "keepdims")]
    pub fn keep_axes(mut self, keep: bool) -> Self {
        self.keeps_axes = keep;
        self
    }

    /// Writes the results to `outputs`. Long reductions take further small launches, and scratch for
    /// their partial results.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the inputs do not broadcast together, an output has another
    /// shape, an axis is named twice, or a minimum or maximum would have no terms;
    /// [`Axis`](crate::Error::Axis); [`WrongDevice`](crate::Error::WrongDevice);
    /// [`OutOfMemory`](crate::Error::OutOfMemory); [`Kernel`](crate::Error::Kernel) if the closure
    /// panics on the emulator.
    pub fn run<'a, 'b>(
        &self,
        stream: &Stream,
        inputs: impl MapInputs<'a, I>,
        outputs: impl MapOutputs<'b, O>,
    ) -> Result<()> {
        let (operands, axes) = self.prepare(stream, raw_inputs(inputs))?;
        reduce::run(&operands, self.operator, &axes, &raw_outputs(outputs))
    }

    /// As [`run`](Self::run), for tensors whose types are known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run), and [`Type`](crate::Error::Type) if a tensor is not of the closure's
    /// type, or [`Argument`](crate::Error::Argument) if there are too few or too many.
    pub fn run_dyn(
        &self,
        stream: &Stream,
        inputs: &[DynView<'_>],
        outputs: &mut [DynSpan<'_>],
    ) -> Result<()> {
        let (operands, axes) = self.prepare(stream, views(inputs))?;
        reduce::run(&operands, self.operator, &axes, &spans(outputs))
    }

    /// As [`run`](Self::run), into new dense tensors.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply<'a>(&self, stream: &Stream, inputs: impl MapInputs<'a, I>) -> Result<O::Tensors>
    where
        O: MapResults,
    {
        self.apply_raw(stream, raw_inputs(inputs)).map(typed::<O>)
    }

    /// As [`apply`](Self::apply), for tensors whose types are known at run time. It gives one tensor
    /// for each of the closure's outputs.
    ///
    /// # Errors
    /// As [`run_dyn`](Self::run_dyn).
    pub fn apply_dyn(&self, stream: &Stream, inputs: &[DynView<'_>]) -> Result<Vec<DynTensor>> {
        self.apply_raw(stream, views(inputs))
    }

    fn apply_raw(&self, stream: &Stream, inputs: Vec<RawView<'_>>) -> Result<Vec<DynTensor>> {
        let (operands, axes) = self.prepare(stream, inputs)?;
        operands.new_outputs(&axes.result_shape(), |outputs| {
            reduce::run(&operands, self.operator, &axes, outputs)
        })
    }

    fn prepare<'a>(
        &self,
        stream: &'a Stream,
        inputs: Vec<RawView<'a>>,
    ) -> Result<(Operands<'a>, ReducedAxes)> {
        let mut operands = Operands::new(stream, self.map.erased(), inputs)?;
        operands.broadcast_to(&operands.common_shape()?)?;
        let axes = ReducedAxes::new(&operands, self.axes.as_deref(), self.keeps_axes)?;
        Ok((operands, axes))
    }
}

impl<I, O> Clone for Reduction<I, O> {
    fn clone(&self) -> Self {
        Self { axes: self.axes.clone(), ..*self }
    }
}

impl<I, O> fmt::Debug for Reduction<I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {:?}", self.operator, self.map)?;
        self.axes.as_ref().map_or(Ok(()), |axes| write!(f, " over {axes:?}"))
    }
}
