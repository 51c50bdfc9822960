//! The gradients of the input and of the taps.

use super::{
    operation::{DepthwiseFilter, OPERATION},
    taps::{DeviceTaps, check},
};
use crate::{
    DynSpan, DynView, FilterElement, Float, Result, Stream, TensorSpan, TensorView,
    ops::{
        correlate::{PerPlane, Surround, check_types},
        gradient::{InputGradient, TapsGradient, check_floats},
        image::Stencil,
    },
    profiler,
    tensor::RawView,
};
use selvedge_kernel::block::tile::BorderMode;

impl DepthwiseFilter {
    /// Writes the gradient of the input, from the `gradient` of the output, as
    /// [`Filter::backward`](crate::Filter::backward) does.
    ///
    /// # Errors
    /// As [`run`](Self::run), where `input_gradient` stands for the input and `gradient` for the output.
    pub fn backward<'a, 'b, T: Float, U: Float>(
        &self,
        stream: &Stream,
        taps: DeviceTaps<'_>,
        gradient: impl Into<TensorView<'a, T>>,
        input_gradient: impl Into<TensorSpan<'b, U>>,
    ) -> Result<()> {
        self.backward_dyn(stream, taps, gradient.into(), input_gradient.into())
    }

    /// As [`backward`](Self::backward), for types that are known at run time.
    ///
    /// # Errors
    /// As [`backward`](Self::backward), and [`Type`](crate::Error::Type) unless both are floats.
    pub fn backward_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        taps: DeviceTaps<'_>,
        gradient: impl Into<DynView<'a>>,
        input_gradient: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        let _range = profiler::range("DepthwiseFilter::backward");
        let (stencil, gradient, output) =
            (&self.stencil, gradient.into().raw, input_gradient.into().raw);
        check_floats(stream, OPERATION, [("gradient", gradient), ("input_gradient", *output)])?;
        stencil.check_gradient("input_gradient", output.layout.shape(), &gradient)?;
        let taps = self.check(stream, *output, taps, gradient.element)?;
        let (gradient, steps) = stencil.gradient_planes(output.layout.shape(), gradient)?;
        let problem = InputGradient {
            gradient,
            output: output.permute(&stencil.input_order(output.layout.rank()))?,
            taps: if stencil.flipped { taps.flipped()? } else { taps },
            steps,
            border: stencil.border.mode().unwrap_or(BorderMode::Constant),
            scaling: PerPlane::scaled([1.0, 0.0]),
            tuned: None,
        };
        problem.launch(stream)
    }

    /// Writes the gradient of [matrices](DeviceTaps::matrix) of taps, from the `input` and the `gradient` of
    /// the output. `taps_gradient` has the shape of the taps, and each of its matrices is summed over the
    /// planes that share it.
    ///
    /// The same call always gives the same bits. A pixel that is not finite may make NaN of any tap that
    /// its plane has.
    ///
    /// ```
    /// use selvedge::{Border, DepthwiseFilter, Device, ImageLayout};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let planes = stream.upload(&[1f32, 2.0, 4.0, 10.0, 20.0, 40.0], [2, 1, 3])?;
    /// let gradient = stream.upload(&[1f32; 6], [2, 1, 3])?;
    /// let filter = DepthwiseFilter::new([1, 3])?.layout(ImageLayout::Planar).border(Border::constant(0));
    /// let mut shared = stream.zeros::<f32>([1, 3])?;
    /// filter.backward_matrix(&stream, &planes, &gradient, &mut shared)?;
    /// assert_eq!(stream.download(&shared)?, [33.0, 77.0, 66.0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`run`](Self::run), where `gradient` stands for the output and `taps_gradient` for the taps.
    pub fn backward_matrix<'a, 'b, T: FilterElement, U: Float, V: Float>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
        gradient: impl Into<TensorView<'a, U>>,
        taps_gradient: impl Into<TensorSpan<'b, V>>,
    ) -> Result<()> {
        self.backward_matrix_dyn(stream, input.into(), gradient.into(), taps_gradient.into())
    }

    /// As [`backward_matrix`](Self::backward_matrix), for types that are known at run time.
    ///
    /// # Errors
    /// As [`backward_matrix`](Self::backward_matrix), and [`Type`](crate::Error::Type) unless the input is a
    /// [`FilterElement`] and the others are floats.
    pub fn backward_matrix_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        gradient: impl Into<DynView<'a>>,
        taps_gradient: impl Into<DynSpan<'b>>,
    ) -> Result<()> {
        let _range = profiler::range("DepthwiseFilter::backward_matrix");
        let (input, output, size) = (input.into().raw, taps_gradient.into().raw, self.stencil.size);
        self.with_taps_gradient(stream, input, gradient.into().raw, |problem, planes| {
            check(stream, OPERATION, "taps_gradient", *output, planes, &size)?;
            Stencil::of_matrix(OPERATION, size, size[0] * size[1])?;
            problem.launch(
                stream,
                if self.stencil.flipped { output.flip(-2)?.flip(-1)? } else { output },
            )
        })
    }

    /// As [`backward_matrix`](Self::backward_matrix), for [separable](DeviceTaps::separable) taps. `factors`
    /// and their gradients are each `[vertical, horizontal]`, and have the same shapes.
    ///
    /// Each gradient takes an intermediate image of sums: the input under the other factor.
    ///
    /// # Errors
    /// As [`run`](Self::run), where `gradient` stands for the output, and [`Shape`](crate::Error::Shape) if a
    /// factor and its gradient differ in shape.
    pub fn backward_separable<'a, 'b, T: FilterElement, U: Float, V: Float, W: Float>(
        &self,
        stream: &Stream,
        input: impl Into<TensorView<'a, T>>,
        factors: [impl Into<TensorView<'a, V>>; 2],
        gradient: impl Into<TensorView<'a, U>>,
        factor_gradients: [impl Into<TensorSpan<'b, W>>; 2],
    ) -> Result<()> {
        let (factors, outputs) = (factors.map(Into::into), factor_gradients.map(Into::into));
        self.backward_separable_dyn(stream, input.into(), factors, gradient.into(), outputs)
    }

    /// As [`backward_separable`](Self::backward_separable), for types that are known at run time.
    ///
    /// # Errors
    /// As [`backward_separable`](Self::backward_separable), and [`Type`](crate::Error::Type) unless the input
    /// is a [`FilterElement`] and the others are floats.
    pub fn backward_separable_dyn<'a, 'b>(
        &self,
        stream: &Stream,
        input: impl Into<DynView<'a>>,
        factors: [impl Into<DynView<'a>>; 2],
        gradient: impl Into<DynView<'a>>,
        factor_gradients: [impl Into<DynSpan<'b>>; 2],
    ) -> Result<()> {
        let _range = profiler::range("DepthwiseFilter::backward_separable");
        let mut factors = factors.map(|factor| factor.into().raw);
        let mut outputs = factor_gradients.map(|output| output.into().raw);
        self.with_taps_gradient(stream, input.into().raw, gradient.into().raw, |problem, planes| {
            for (axis, (factor, output)) in factors.iter_mut().zip(&mut outputs).enumerate() {
                let own = &self.stencil.size[axis..=axis];
                check(stream, OPERATION, ["vertical", "horizontal"][axis], *factor, planes, own)?;
                check_floats(stream, OPERATION, [("factor_gradients", **output)])?;
                output.layout.expect_shape(OPERATION, "factor_gradients", factor.layout.shape())?;
                if self.stencil.flipped {
                    (*factor, *output) = (factor.flip(-1)?, output.flip(-1)?);
                }
            }
            (0..2).try_for_each(|axis| {
                problem.launch_factor(stream, axis, factors[1 - axis], outputs[axis])
            })
        })
    }

    /// Checks the images. `then` is also given the lengths of their batch axes and channels.
    fn with_taps_gradient(
        &self,
        stream: &Stream,
        input: RawView<'_>,
        gradient: RawView<'_>,
        then: impl FnOnce(TapsGradient<'_>, &[usize]) -> Result<()>,
    ) -> Result<()> {
        let stencil = &self.stencil;
        check_floats(stream, OPERATION, [("gradient", gradient)])?;
        check_types(OPERATION, [input.element, gradient.element])?;
        stream.check_device(OPERATION, "input", input.device())?;
        stencil.check_gradient("input", input.layout.shape(), &gradient)?;
        let (gradient, steps) = stencil.gradient_planes(input.layout.shape(), gradient)?;
        let (surround, input) =
            (Surround::of(stream, stencil, &input)?, stencil.input_planes(input)?);
        let (border, constant) = (surround.mode, surround.constant()?);
        let planes = &input.layout.shape()[..input.layout.rank() - 2];
        then(TapsGradient { input, gradient, steps, border, constant }, planes)
    }
}
