//! The gradient of the input.

use super::{general::Call, operation::Filter, taps::OPERATION};
use crate::{
    Border, DynSpan, DynView,
    ElementType::F64,
    Float, Result, Stream, TensorSpan, TensorView,
    ops::{
        correlate::{PerPlane, sum_type},
        gradient::{InputGradient, Tuned, check_floats},
        image::{Stencil, image_order},
    },
    profiler,
    tensor::{RawSpan, RawView},
};
use selvedge_kernel::block::tile::BorderMode;

impl Filter {
    /// Writes the gradient of the input, from the `gradient` of the output. `input_gradient` has the input's
    /// shape and layout, and `gradient` the [`output_shape`](Self::output_shape) of that.
    ///
    /// This is the transpose of the filter: what a pixel of the border receives goes to the pixel that it
    /// copies. Gains count, and deltas and a constant border do not. Outside the
    /// [valid region](Self::valid_region) the gradient is not read. The same call always gives the same bits.
    ///
    /// ```
    /// use selvedge::{Border, Device, Filter};
    ///
    /// let stream = Device::emulated().stream()?;
    /// let filter = Filter::new([[1.0, 10.0, 100.0]])?.border(Border::Replicate).stride([1, 2]);
    /// let gradient = stream.upload(&[1f32, 2.0], [1, 2])?;
    /// let mut input_gradient = stream.zeros::<f32>([1, 4])?;
    /// filter.backward(&stream, &gradient, &mut input_gradient)?;
    /// assert_eq!(stream.download(&input_gradient)?, [11.0, 102.0, 20.0, 200.0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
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
        self.backward_raw(stream, gradient.into().raw, input_gradient.into().raw)
    }

    pub(crate) fn backward_raw(
        &self,
        stream: &Stream,
        gradient: RawView<'_>,
        output: RawSpan<'_>,
    ) -> Result<()> {
        let _range = profiler::range("Filter::backward");
        check_floats(stream, OPERATION, [("gradient", gradient), ("input_gradient", *output)])?;
        let shape = output.layout.shape();
        self.stencil.check_gradient("input_gradient", shape, &gradient)?;
        let border = match &self.stencil.border {
            Border::Constant(_) => Border::constant(0),
            other => other.clone(),
        };
        let (stencil, scaling) =
            (&Stencil { border, ..self.stencil }, &self.scaling.without_delta());
        let call = Call { stencil, scaling, ..self.call(shape)? };
        call.check_method([gradient.element, output.element])?;
        match self.column() {
            Some(column) => {
                let axis = stencil.image_shape(shape)?.row_axis;
                call.along(column, axis, gradient, output, &|call, from, to| {
                    call.backward(stream, from, to)
                })
            }
            None => call.backward(stream, gradient, output),
        }
    }
}

impl Call<'_> {
    /// It has no delta, and its views have been checked.
    fn backward(&self, stream: &Stream, gradient: RawView<'_>, output: RawSpan<'_>) -> Result<()> {
        let Self { stencil, prepared, scaling, allows_fourier } = *self;
        let (rank, table) = (output.layout.rank(), prepared.wide.on(stream.device(), false)?);
        let gains =
            scaling.uniform().is_none().then(|| scaling.table(stream.device())).transpose()?;

        // Under a border of zeros, the transpose is the filter with its taps turned.
        let layouts = [stencil.output_layout.or(stencil.layout), stencil.layout];
        let turned = &Stencil {
            flipped: !stencil.flipped,
            border: Border::constant(0),
            layout: layouts[0],
            output_layout: layouts[1],
            ..*stencil
        };
        let [from, to] = layouts.map(|layout| image_order(layout, rank));
        let run = &|gradient: RawView<'_>, output: RawSpan<'_>| {
            Call { stencil: turned, ..*self }.run(
                stream,
                gradient.permute(&from)?,
                output.permute(&to)?,
            )
        };
        let slots = prepared.job_slots(gradient.element, stencil.method, allows_fourier);
        let is_tuned =
            stencil.stride == [1, 1] && sum_type([gradient.element, output.element]) != F64;

        let (gradient, steps) = stencil.gradient_planes(output.layout.shape(), gradient)?;
        let problem = InputGradient {
            gradient,
            output: output.permute(&stencil.input_order(rank))?,
            taps: if stencil.flipped { table.taps()?.flipped()? } else { table.taps()? },
            steps,
            border: stencil.border.mode().unwrap_or(BorderMode::Constant),
            scaling: match &gains {
                Some(table) => PerPlane::of_table(table, F64)?,
                None => PerPlane::scaled(scaling.uniform().unwrap_or_default()),
            },
            tuned: is_tuned.then_some(Tuned { run, reach: stencil.reach()?, slots }),
        };
        problem.launch(stream)
    }
}
