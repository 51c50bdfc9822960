//! The gradient of the input.

use super::{
    launch::depth_as_columns,
    operation::VolumeFilter,
    options::{OPERATION, Options},
};
use crate::{
    Border, DynSpan, DynView, Float, Result, Stream, TensorSpan, TensorView,
    ops::{correlate::sum_type, gradient::check_floats},
    profiler,
    tensor::{RawSpan, RawTensor, RawView},
};

impl VolumeFilter {
    /// Writes the gradient of the input, from the `gradient` of the output, as
    /// [`Filter::backward`](crate::Filter::backward) does. Both have one shape.
    ///
    /// Under a constant border it runs as the filter does. Others take a volume of sums.
    ///
    /// # Errors
    /// As [`run`](Self::run), where `input_gradient` stands for the input and `gradient` for the output.
    pub fn backward<'a, 'b, T: Float, U: Float>(
        &self,
        stream: &Stream,
        gradient: impl Into<TensorView<'a, T>>,
        input_gradient: impl Into<TensorSpan<'b, U>>,
    ) -> Result<()> {
        self.backward_dyn(stream, gradient.into(), input_gradient.into())
    }

    /// As [`backward`](Self::backward), for types that are known at run time.
    ///
    /// # Errors
    /// As [`backward`](Self::backward), and [`Type`](crate::Error::Type) unless both are floats.
    pub fn backward_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        gradient: impl Into<DynView<'a>>,
        input_gradient: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        let _range = profiler::range("VolumeFilter::backward");
        self.0.backward(stream, gradient.into().raw, input_gradient.into().raw)
    }
}

impl Options {
    fn backward(&self, stream: &Stream, gradient: RawView<'_>, output: RawSpan<'_>) -> Result<()> {
        check_floats(stream, OPERATION, [("gradient", gradient), ("input_gradient", *output)])?;
        let shape = output.layout.shape();
        let axis = self.depth_axis("input_gradient", shape)? as isize;
        gradient.layout.expect_shape(OPERATION, "gradient", shape)?;
        if let Border::Constant(_) = self.border {
            let (flipped, border) = (!self.flipped, Border::constant(0));
            return Self { flipped, border, delta: 0.0, ..self.clone() }
                .run(stream, gradient, output);
        }

        let [deep, flat] = self.filters();
        if self.taps[0] == [1.0] {
            return flat.gain(self.gain).backward_raw(stream, gradient, output);
        }
        let element = sum_type([gradient.element, output.element]);
        let mut sums = RawTensor::uninitialized(stream, OPERATION, element, shape)?;
        let [slices, ..] = self.valid_region(shape)?;
        let valid = gradient.narrow(axis, slices.clone())?;
        flat.backward_raw(stream, valid, sums.span().narrow(axis, slices)?)?;

        let (sums, output) = depth_as_columns(axis as usize, sums.view(), output)?;
        deep.gain(self.gain).backward_raw(stream, sums, output)
    }
}
