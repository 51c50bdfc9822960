//! A fused filter whose outputs are added up, and never stored.

use super::{erased::Erased, operation::FusedFilter, shapes::Batch};
use crate::{
    DynTensor, DynView, ElementType, Error, MapInputs, Result, Stream, Tensor, TensorSpan,
    ops::{
        map::{raw_inputs, views},
        pipeline::{Pipeline, Results},
    },
    profiler,
    tensor::{RawSpan, RawTensor, RawView},
};
use selvedge_kernel::fused::channels;
use std::{fmt, marker::PhantomData};

impl<I, O> FusedFilter<I, O> {
    /// The sum of its outputs over the [valid region](Self::valid_region) of each image.
    pub fn sum(&self) -> FusedSum<I> {
        FusedSum { filter: self.erased.clone(), is_mean: false, inputs: PhantomData }
    }

    /// That sum, over the number of pixels in the region.
    pub fn mean(&self) -> FusedSum<I> {
        FusedSum { is_mean: true, ..self.sum() }
    }
}

/// A [`FusedFilter`] followed by a [sum](FusedFilter::sum) or a [mean](FusedFilter::mean) over each image.
///
/// The result is of `f64`, with the axes of the batch. Unless the epilogue gives one plain number, a last
/// axis holds each channel of each output in turn. Sums of integers are exact up to 2⁵³. No atomic is used,
/// so a device gives the same bits on every run.
#[must_use]
pub struct FusedSum<I> {
    filter: Erased,
    is_mean: bool,
    inputs: PhantomData<fn(I)>,
}

impl<I> FusedSum<I> {
    /// Writes the results to `output`. That takes the filter's launch and a tiny one, and scratch for a
    /// partial sum from each warp.
    ///
    /// # Errors
    /// As [`FusedFilter::run`], and [`Shape`](Error::Shape) for the mean of an image with no valid pixel.
    pub fn run<'a, 'b>(
        &self,
        stream: &Stream,
        inputs: impl MapInputs<'a, I>,
        output: impl Into<TensorSpan<'b, f64>>,
    ) -> Result<()> {
        self.run_raw(stream, &raw_inputs(inputs), output.into().raw)
    }

    /// As [`run`](Self::run), for inputs whose types are known at run time.
    ///
    /// # Errors
    /// As [`run`](Self::run) and [`FusedFilter::run_dyn`].
    pub fn run_dyn<'b>(
        &self,
        stream: &Stream,
        inputs: &[DynView<'_>],
        output: impl Into<TensorSpan<'b, f64>>,
    ) -> Result<()> {
        self.run_raw(stream, &views(inputs), output.into().raw)
    }

    /// As [`run`](Self::run), into a new tensor.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn apply<'a>(&self, stream: &Stream, inputs: impl MapInputs<'a, I>) -> Result<Tensor<f64>> {
        self.apply_raw(stream, &raw_inputs(inputs))
    }

    /// As [`apply`](Self::apply), for inputs whose types are known at run time.
    ///
    /// # Errors
    /// As [`run_dyn`](Self::run_dyn).
    pub fn apply_dyn(&self, stream: &Stream, inputs: &[DynView<'_>]) -> Result<Tensor<f64>> {
        self.apply_raw(stream, &views(inputs))
    }

    fn run_raw<'a>(
        &'a self,
        stream: &'a Stream,
        inputs: &[RawView<'a>],
        output: RawSpan<'_>,
    ) -> Result<()> {
        let _range = profiler::range(self.filter.kernels.name);
        let (name, (pipeline, batch)) =
            (self.filter.kernels.name, self.filter.pipeline(stream, inputs)?);
        stream.check_device(name, "output", output.device())?;
        output.layout.expect_shape(name, "output", &self.shape(batch))?;
        pipeline.plan(true)?.run(Results::Totals(output, self.divisor(&pipeline)?))
    }

    fn apply_raw<'a>(&'a self, stream: &'a Stream, inputs: &[RawView<'a>]) -> Result<Tensor<f64>> {
        let _range = profiler::range(self.filter.kernels.name);
        let (name, (pipeline, batch)) =
            (self.filter.kernels.name, self.filter.pipeline(stream, inputs)?);
        let (planned, divisor) = (pipeline.plan(true)?, self.divisor(&pipeline)?);
        let mut output =
            RawTensor::uninitialized(stream, name, ElementType::F64, &self.shape(batch))?;
        planned.run(Results::Totals(output.span(), divisor))?;
        Ok(DynTensor::from_raw(output).assume_typed())
    }

    fn shape(&self, batch: Batch) -> Vec<usize> {
        match self.filter.kernels.signature.outputs {
            [only] if !only.is_array => batch.shape,
            outputs => [batch.shape, vec![channels(outputs)]].concat(),
        }
    }

    /// What divides each sum.
    fn divisor(
        &self,
        Pipeline { kernels, taps, inputs, extent, .. }: &Pipeline<'_>,
    ) -> Result<f64> {
        if self.is_mean && extent.region.is_empty() && extent.images > 0 {
            let ([height, width], shape) = (taps.size(), inputs[0].raw.layout.shape());
            let needs = format!(
                "large enough for a valid pixel under {height}x{width} taps, to have a mean"
            );
            return Err(Error::shape(
                kernels.name,
                "input 0",
                format!("of shape {shape:?}"),
                needs,
            ));
        }
        let pixels = extent.region.rows.len() as f64 * extent.region.columns.len() as f64;
        Ok(if self.is_mean { pixels.max(1.0) } else { 1.0 })
    }
}

impl<I> Clone for FusedSum<I> {
    fn clone(&self) -> Self {
        Self { filter: self.filter.clone(), ..*self }
    }
}

impl<I> fmt::Debug for FusedSum<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} of FusedFilter({})",
            if self.is_mean { "Mean" } else { "Sum" },
            self.filter.kernels.name
        )
    }
}
