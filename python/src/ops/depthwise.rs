//! The filter whose taps are arrays.

use super::{call, image_options, writes_under};
use crate::{
    arguments::Parameters,
    call::{Inputs, Object, Output, Writes},
    error::Result,
};
use pyo3::{prelude::*, types::PyDict};
use selvedge::{DepthwiseFilter, DeviceTaps};

const NAME: &str = "DepthwiseFilter";

#[pyclass(frozen, module = "selvedge._native")]
pub struct Depthwise {
    filter: DepthwiseFilter,
    writes: Writes,
}

/// Each method takes a matrix of `taps`, or those as the vertical factor beside a `horizontal` one.
#[pymethods]
impl Depthwise {
    #[new]
    fn new(parameters: &Bound<'_, PyDict>) -> Result<Self> {
        Parameters::read(NAME, parameters, |given| {
            let (filter, border) =
                (DepthwiseFilter::new(given.required("size")?.counts()?)?, given.border()?);
            Ok(Self {
                writes: writes_under(&border),
                filter: image_options!(filter.border(border), given),
            })
        })
    }

    fn size(&self) -> [usize; 2] {
        self.filter.size()
    }

    fn output_shape(&self, shape: Vec<usize>) -> Result<Vec<usize>> {
        Ok(self.filter.output_shape(shape)?)
    }

    fn run<'py>(
        &self,
        image: &Object<'py>,
        taps: &Object<'py>,
        horizontal: Option<&Object<'py>>,
        out: Option<&Object<'py>>,
        dtype: Option<&str>,
        device: Option<&Object<'py>>,
    ) -> Result<Object<'py>> {
        let inputs = [("image", Some(image)), ("taps", Some(taps)), ("horizontal", horizontal)];
        let call = call(NAME, &inputs, out, device)?;
        let shape = self.filter.output_shape(&call.input("image").shape)?;
        let output = Output::new(shape, call.result_type(dtype, "image")?).writing(self.writes);
        call.run(output, |stream, inputs, to| {
            self.filter.run_dyn(stream, inputs["image"], device_taps(inputs), to)
        })
    }

    /// The gradient of an input of this shape and type.
    fn backward<'py>(
        &self,
        gradient: &Object<'py>,
        taps: &Object<'py>,
        horizontal: Option<&Object<'py>>,
        shape: Vec<usize>,
        dtype: Option<&str>,
    ) -> Result<Object<'py>> {
        let inputs =
            [("gradient", Some(gradient)), ("taps", Some(taps)), ("horizontal", horizontal)];
        let call = call(NAME, &inputs, None, None)?;
        let output = Output::new(shape, call.result_type(dtype, "gradient")?);
        call.run(output, |stream, inputs, to| {
            self.filter.backward_dyn(stream, device_taps(inputs), inputs["gradient"], to)
        })
    }

    /// The gradient of the matrix, or those of both factors.
    fn backward_taps<'py>(
        &self,
        gradient: &Object<'py>,
        image: &Object<'py>,
        taps: &Object<'py>,
        horizontal: Option<&Object<'py>>,
    ) -> Result<Vec<Object<'py>>> {
        let arrays = [("gradient", gradient), ("image", image), ("taps", taps)];
        let [gradient, image, taps] = arrays.map(|(name, array)| (name, Some(array)));
        let call = call(NAME, &[gradient, image, taps, ("horizontal", horizontal)], None, None)?;
        let of_taps = Output::like(call.input("taps"));
        if horizontal.is_none() {
            let matrix = call.run(of_taps, |stream, inputs, to| {
                self.filter.backward_matrix_dyn(stream, inputs["image"], inputs["gradient"], to)
            });
            return Ok(vec![matrix?]);
        }
        let outputs = [of_taps, Output::like(call.input("horizontal"))];
        let ((), factors) = call.run_many(outputs, |stream, inputs, to| {
            let factors = [inputs["taps"], inputs["horizontal"]];
            self.filter.backward_separable_dyn(
                stream,
                inputs["image"],
                factors,
                inputs["gradient"],
                to,
            )
        })?;
        Ok(factors.into())
    }
}

fn device_taps<'a>(inputs: &Inputs<'a>) -> DeviceTaps<'a> {
    match inputs.get("horizontal") {
        Some(horizontal) => DeviceTaps::separable(inputs["taps"], horizontal),
        None => DeviceTaps::matrix(inputs["taps"]),
    }
}
