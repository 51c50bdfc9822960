//! The filters whose taps are on the host.

use super::{call, image_options, window_options, writes_under};
use crate::{
    arguments::{Argument, ByChannel, FLAG, NUMBERS, Parameters},
    call::{Object, Output, Writes},
    error::Result,
};
use pyo3::{prelude::*, types::PyDict};
use selvedge::{Border, Convolution, Filter, Method, Rounding, Tileable, VolumeFilter};

const METHODS: [(&str, Method); 4] = [
    ("auto", Method::Auto),
    ("direct", Method::Direct),
    ("separable", Method::Separable),
    ("fourier", Method::Fourier),
];
const ROUNDINGS: [(&str, Rounding); 3] = [
    ("toward_zero", Rounding::TowardZero),
    ("half_even", Rounding::HalfEven),
    ("half_up", Rounding::HalfUp),
];

#[pyclass(frozen, module = "selvedge._native")]
pub struct Stencil {
    operation: &'static str,
    kind: Kind,
    writes: Writes,
}

#[expect(clippy::large_enum_variant, reason = "it lives in a Python object, and is never moved")]
enum Kind {
    Float(Filter),
    Integer(Convolution),
    Volume(VolumeFilter),
}

#[pymethods]
impl Stencil {
    /// `parameters` are the constructor's arguments and the options.
    #[new]
    fn new(
        kind: &Object<'_>,
        constructor: &Object<'_>,
        parameters: &Bound<'_, PyDict>,
    ) -> Result<Self> {
        type Build = fn(&Argument<'_>, &Parameters<'_>, Border) -> Result<Kind>;
        let classes: [(&str, Build); 3] =
            [("Filter", float), ("Convolution", integer), ("VolumeFilter", volume)];
        let choices = classes.map(|(name, build)| (name, (name, build)));
        let (operation, build) = Argument::new("Stencil", "kind", kind).choice(&choices)?;
        Parameters::read(operation, parameters, |parameters| {
            let border = parameters.border()?;
            let constructor = Argument::new(operation, "constructor", constructor);
            let writes = writes_under(&border);
            Ok(Self { operation, writes, kind: build(&constructor, parameters, border)? })
        })
    }

    fn size(&self) -> Vec<usize> {
        match &self.kind {
            Kind::Float(filter) => filter.size().into(),
            Kind::Integer(filter) => filter.size().into(),
            Kind::Volume(filter) => filter.size().into(),
        }
    }

    fn output_shape(&self, shape: Vec<usize>) -> Result<Vec<usize>> {
        Ok(match &self.kind {
            Kind::Float(filter) => filter.output_shape(shape)?,
            Kind::Integer(filter) => filter.output_shape(shape)?,
            Kind::Volume(filter) => filter.valid_region(&shape).map(|_| shape)?,
        })
    }

    fn halo(&self, shape: Vec<usize>) -> Result<Vec<Option<usize>>> {
        Ok(self.tileable().halo(&shape)?)
    }

    fn run<'py>(
        &self,
        image: &Object<'py>,
        out: Option<&Object<'py>>,
        dtype: Option<&str>,
        device: Option<&Object<'py>>,
        memory_limit: Option<&Object<'py>>,
        progress: Option<&Object<'py>>,
    ) -> Result<Object<'py>> {
        let limit = memory_limit.map(|limit| Argument::new(self.operation, "memory_limit", limit));
        let limit = limit.map(|limit| limit.get("a whole number of bytes")).transpose()?;
        if let Some(progress) = progress.filter(|progress| !progress.is_callable()) {
            return Err(Argument::new(self.operation, "progress", progress).refuse("callable"));
        }
        let call = call(self.operation, &[("image", Some(image))], out, device)?;
        let shape = self.output_shape(call.input("image").shape.clone())?;
        let output = Output::new(shape, call.result_type(dtype, "image")?).writing(self.writes);
        if call.goes_in_tiles(&output, limit.is_some() || progress.is_some())? {
            return call.run_in_tiles(
                self.tileable(),
                output,
                limit,
                progress.map(Bound::as_unbound),
            );
        }
        call.run(output, |stream, inputs, to| match &self.kind {
            Kind::Float(filter) => filter.run_dyn(stream, inputs["image"], to),
            Kind::Integer(filter) => filter.run_dyn(stream, inputs["image"], to),
            Kind::Volume(filter) => filter.run_dyn(stream, inputs["image"], to),
        })
    }

    /// The gradient of an input of this shape and type.
    fn backward<'py>(
        &self,
        gradient: &Object<'py>,
        shape: Vec<usize>,
        dtype: Option<&str>,
    ) -> Result<Object<'py>> {
        let call = call(self.operation, &[("gradient", Some(gradient))], None, None)?;
        let output = Output::new(shape, call.result_type(dtype, "gradient")?);
        match &self.kind {
            Kind::Float(own) => {
                call.run(output, |on, from, to| own.backward_dyn(on, from["gradient"], to))
            }
            Kind::Volume(own) => {
                call.run(output, |on, from, to| own.backward_dyn(on, from["gradient"], to))
            }
            Kind::Integer(_) => {
                Err(call.input("gradient").named.type_error("given", "of a float filter"))
            }
        }
    }
}

impl Stencil {
    fn tileable(&self) -> &dyn Tileable {
        match &self.kind {
            Kind::Float(filter) => filter,
            Kind::Integer(filter) => filter,
            Kind::Volume(filter) => filter,
        }
    }
}

fn float(constructor: &Argument<'_>, given: &Parameters<'_>, border: Border) -> Result<Kind> {
    let filter = match constructor.get::<String>("a name")?.as_str() {
        "taps" => {
            let (taps, size) = matrix(&given.required("taps")?)?;
            Filter::from_slice(&floats(taps), size)
        }
        "separable" => {
            Filter::separable(floats(row(given, "vertical")?), floats(row(given, "horizontal")?))
        }
        "gaussian" => Filter::gaussian(given.required("size")?.counts()?, sigma(given)?),
        "box_blur" => Filter::box_blur(given.required("size")?.counts()?),
        "sobel" => {
            Filter::sobel(given.required("order")?.counts()?, given.required("size")?.count()?)
        }
        "scharr" => Filter::scharr(given.required("order")?.counts()?),
        "laplacian" => Filter::laplacian(given.required("size")?.count()?),
        _ => return Err(constructor.refuse("one of the class's")),
    };
    let own = image_options!(filter?.border(border), given);
    let own = given.apply(own, "method", |own, it| Ok(own.method(it.choice(&METHODS)?)))?;
    let own = given.apply(own, "allow_fourier", |own, it| Ok(own.allow_fourier(it.get(FLAG)?)))?;
    let own = given.apply(own, "axis", |own, it| Ok(own.along(it.get("an integer")?)))?;
    let own = given.apply(own, "gain", |own, it| match it.get(NUMBERS)? {
        ByChannel::All(gain) => Ok(own.gain(gain)),
        ByChannel::Each(gains) => Ok(own.channel_gains(gains)),
    })?;
    let own = given.apply(own, "delta", |own, it| match it.get(NUMBERS)? {
        ByChannel::All(delta) => Ok(own.delta(delta)),
        ByChannel::Each(deltas) => Ok(own.channel_deltas(deltas)),
    })?;
    Ok(Kind::Float(own))
}

fn integer(constructor: &Argument<'_>, given: &Parameters<'_>, border: Border) -> Result<Kind> {
    let factor = |name| {
        let taps = given.required(name)?;
        integers(&taps, taps.get(ROW)?)
    };
    let filter = match constructor.get::<String>("a name")?.as_str() {
        "taps" => {
            let argument = given.required("taps")?;
            let (taps, size) = matrix(&argument)?;
            Convolution::from_slice(&integers(&argument, taps)?, size)
        }
        "separable" => Convolution::separable(factor("vertical")?, factor("horizontal")?),
        "opencv_gaussian" => {
            Convolution::opencv_gaussian(given.required("size")?.counts()?, sigma(given)?)
        }
        _ => return Err(constructor.refuse("one of the class's")),
    };
    let own = image_options!(filter?.border(border), given);
    let own = given.apply(own, "method", |own, it| Ok(own.method(it.choice(&METHODS)?)))?;
    let own = given.apply(own, "scale", |own, it| Ok(own.scale(it.count()? as u64)))?;
    let own = given.apply(own, "rounding", |own, it| Ok(own.rounding(it.choice(&ROUNDINGS)?)))?;
    Ok(Kind::Integer(own))
}

fn volume(constructor: &Argument<'_>, given: &Parameters<'_>, border: Border) -> Result<Kind> {
    let factor = |name| row(given, name).map(floats);
    let filter = match constructor.get::<String>("a name")?.as_str() {
        "taps" => {
            VolumeFilter::separable(factor("depth")?, factor("vertical")?, factor("horizontal")?)
        }
        "gaussian" => VolumeFilter::gaussian(given.required("size")?.counts()?, sigma(given)?),
        _ => return Err(constructor.refuse("one of the class's")),
    };
    let own = window_options!(filter?.border(border), given);
    let own = given.apply(own, "gain", |own, it| Ok(own.gain(it.get("a number")?)))?;
    let own = given.apply(own, "delta", |own, it| Ok(own.delta(it.get("a number")?)))?;
    Ok(Kind::Volume(own))
}

const ROW: &str = "a sequence of numbers";

fn row(given: &Parameters<'_>, name: &'static str) -> Result<Vec<f64>> {
    given.required(name)?.get(ROW)
}

fn sigma<const N: usize>(given: &Parameters<'_>) -> Result<[f64; N]> {
    given.required("sigma")?.for_axes("numbers")
}

fn matrix(taps: &Argument<'_>) -> Result<(Vec<f64>, [usize; 2])> {
    const NEEDS: &str = "a matrix: rows of numbers, all of one length";
    let rows: Vec<Vec<f64>> = taps.get(NEEDS)?;
    let size @ [_, width] = [rows.len(), rows.first().map_or(0, Vec::len)];
    if rows.iter().any(|row| row.len() != width) {
        Err(taps.refuse(NEEDS))
    } else {
        Ok((rows.concat(), size))
    }
}

fn floats(taps: Vec<f64>) -> Vec<f32> {
    taps.into_iter().map(|tap| tap as f32).collect()
}

fn integers(argument: &Argument<'_>, taps: Vec<f64>) -> Result<Vec<i16>> {
    let whole = |tap: f64| Some(tap as i16).filter(|&whole| f64::from(whole) == tap);
    let taps = taps.into_iter().map(whole).collect::<Option<_>>();
    taps.ok_or_else(|| argument.refuse("whole numbers from -32768 to 32767"))
}
