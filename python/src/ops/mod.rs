//! The operations. Each says what its outputs are, and calls one method of selvedge's.

pub mod border;
pub mod depthwise;
pub mod filter;
pub mod gemm;
pub mod group;
pub mod scatter;

use crate::{
    call::{Call, DeviceChoice, Object, Writes},
    error::Result,
};
use selvedge::Border;

/// A call with `out` and `device`.
fn call<'py>(
    operation: &'static str,
    inputs: &[(&'static str, Option<&Object<'py>>)],
    out: Option<&Object<'py>>,
    device: Option<&Object<'py>>,
) -> Result<Call<'py>> {
    Call::new(operation, inputs, out.map(|out| ("out", out)), DeviceChoice::Named(device))
}

fn writes_under(border: &Border) -> Writes {
    if *border == Border::Undefined { Writes::Part } else { Writes::All }
}

/// Gives a builder the options that all filters have.
macro_rules! window_options {
    ($filter:expr, $parameters:expr) => {{
        let (own, parameters) = ($filter, $parameters);
        let own = parameters.apply(own, "layout", |own, it| Ok(own.layout(it.layout()?)))?;
        let own = parameters.apply(own, "anchor", |own, it| Ok(own.anchor(it.counts()?)))?;
        parameters
            .apply(own, "flipped", |own, it| Ok(own.flipped(it.get($crate::arguments::FLAG)?)))?
    }};
}

/// The same, and those of the filters of two axes.
macro_rules! image_options {
    ($filter:expr, $parameters:expr) => {{
        let (own, parameters) = ($crate::ops::window_options!($filter, $parameters), $parameters);
        let own = parameters.apply(own, "stride", |own, it| Ok(own.stride(it.counts()?)))?;
        parameters.apply(own, "output_layout", |own, it| Ok(own.output_layout(it.layout()?)))?
    }};
}
use {image_options, window_options};
