//! Writing a border out.

use super::{call, writes_under};
use crate::{
    arguments::Parameters,
    call::{Call, DeviceChoice, Object, Output, Writes},
    error::Result,
};
use pyo3::{prelude::*, types::PyDict};
use selvedge::FillBorder;

#[pyclass(frozen, module = "selvedge._native")]
pub struct Pad {
    pad: selvedge::Pad,
    writes: Writes,
}

#[pymethods]
impl Pad {
    #[new]
    fn new(parameters: &Bound<'_, PyDict>) -> Result<Self> {
        Parameters::read("Pad", parameters, |given| {
            let ([rows, columns], border) = (widths(given)?, given.border()?);
            let (writes, pad) = (writes_under(&border), selvedge::Pad::new(rows, columns, border));
            Ok(Self {
                writes,
                pad: given.apply(pad, "layout", |own, it| Ok(own.layout(it.layout()?)))?,
            })
        })
    }

    fn run<'py>(
        &self,
        image: &Object<'py>,
        out: Option<&Object<'py>>,
        device: Option<&Object<'py>>,
    ) -> Result<Object<'py>> {
        let call = call("Pad", &[("image", Some(image))], out, device)?;
        let image = call.input("image");
        let output = Output::new(self.pad.output_shape(&image.shape)?, image.element);
        call.run(output.writing(self.writes), |on, from, to| {
            self.pad.run_dyn(on, from["image"], to)
        })
    }

    /// The gradient of an input of this shape.
    fn backward<'py>(&self, gradient: &Object<'py>, shape: Vec<usize>) -> Result<Object<'py>> {
        let call = call("Pad", &[("gradient", Some(gradient))], None, None)?;
        let output = Output::new(shape, call.input("gradient").element);
        call.run(output, |on, from, to| self.pad.backward_dyn(on, from["gradient"], to))
    }
}

#[pyfunction]
pub fn fill_border<'py>(
    image: &Object<'py>,
    parameters: &Bound<'py, PyDict>,
    device: Option<&Object<'py>>,
) -> Result<Object<'py>> {
    let (fill, region) = Parameters::read("FillBorder", parameters, |given| {
        let [rows, columns] = widths(given)?;
        let fill = FillBorder::new(rows, columns, given.border()?);
        let fill = given.apply(fill, "layout", |own, it| Ok(own.layout(it.layout()?)))?;
        let region: [[usize; 2]; 2] =
            given.required("region")?.get("((top, bottom), (left, right))")?;
        Ok((fill, region.map(|[start, end]| start..end)))
    })?;
    let call = Call::new("FillBorder", &[], Some(("image", image)), DeviceChoice::Named(device))?;
    let output = call.like_out().writing(Writes::Part);
    call.run(output, |stream, _, image| fill.run_in_place_dyn(stream, image, region))
}

fn widths(given: &Parameters<'_>) -> Result<[[usize; 2]; 2]> {
    Ok([given.required("rows")?.counts()?, given.required("columns")?.counts()?])
}
