//! Matrix products.

use super::call;
use crate::{
    arguments::{FLAG, Parameters},
    call::{Object, Output, Writes},
    error::Result,
};
use pyo3::{prelude::*, types::PyDict};
use selvedge::{Activation, Gemm};

const ACTIVATIONS: [(&str, Activation); 2] =
    [("relu", Activation::Relu), ("gelu", Activation::Gelu)];

#[pyfunction]
pub fn matmul<'py>(
    a: &Object<'py>,
    b: &Object<'py>,
    bias: Option<&Object<'py>>,
    options: &Bound<'py, PyDict>,
    out: Option<&Object<'py>>,
    dtype: Option<&str>,
    device: Option<&Object<'py>>,
) -> Result<Object<'py>> {
    let mut writes = Writes::All;
    let gemm = Parameters::read("Gemm", options, |given| {
        let own =
            given.apply(Gemm::new(), "alpha", |own, it| Ok(own.alpha(it.get("a number")?)))?;
        let own = given.apply(own, "transpose_a", |own, it| Ok(own.transpose_a(it.get(FLAG)?)))?;
        let own = given.apply(own, "transpose_b", |own, it| Ok(own.transpose_b(it.get(FLAG)?)))?;
        let own = given.apply(own, "allow_tf32", |own, it| Ok(own.allow_tf32(it.get(FLAG)?)))?;
        let own = given
            .apply(own, "activation", |own, it| Ok(own.activation(it.choice(&ACTIVATIONS)?)))?;
        given.apply(own, "beta", |own, it| {
            let beta = it.get("a number")?;
            if beta != 0.0 && bias.is_none() {
                out.ok_or_else(|| it.refuse("left out, with no `bias` or `out` to scale"))?;
                writes = Writes::Part;
            }
            Ok(own.beta(beta))
        })
    })?;
    let call = call("Gemm", &[("a", Some(a)), ("b", Some(b)), ("bias", bias)], out, device)?;
    let shape = gemm.output_shape(&call.input("a").shape, &call.input("b").shape)?;
    let output = Output::new(shape, call.result_type(dtype, "a")?).writing(writes);
    call.run(output, |stream, inputs, to| match inputs.get("bias") {
        Some(bias) => gemm.run_with_bias_dyn(stream, inputs["a"], inputs["b"], bias, to),
        None => gemm.run_dyn(stream, inputs["a"], inputs["b"], to),
    })
}
