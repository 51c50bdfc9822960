//! Matrix products.

use crate::case::{Case, Outcome};
use selvedge::{
    Float, Gemm, bf16, f16,
    internals::{GemmVariant, forcing},
};

pub fn run(case: &Case) -> Outcome {
    dispatch!(case.input("a")?.element, T in [f16, bf16, f32, f64] => run_as::<T>(case))
}

fn run_as<T: Float>(case: &Case) -> Outcome {
    let (stream, a, b) = (case.stream, case.upload::<T>("a")?, case.upload::<T>("b")?);
    let bias = case.has_input("c").then(|| case.upload::<T>("c")).transpose()?;
    let gemm = match case.op() {
        "matmul" => {
            case.check("matmul", || Ok(stream.matmul(&a, &b)?))?;
            Gemm::new()
        }
        // Without a C, ONNX's beta has nothing to scale.
        "gemm" => Gemm::new()
            .alpha(case.param("alpha")?)
            .beta(if bias.is_some() { case.param("beta")? } else { 0.0 })
            .transpose_a(case.param::<u8>("transA")? != 0)
            .transpose_b(case.param::<u8>("transB")? != 0),
        _ => return Err(case.unsupported()),
    };
    let apply = || match &bias {
        Some(bias) => gemm.apply_with_bias(stream, &a, &b, bias),
        None => gemm.apply(stream, &a, &b),
    };
    case.check("apply", || Ok(apply()?))?;
    GemmVariant::all().try_for_each(|variant| {
        case.check(format!("{variant:?}"), || {
            let mut output = case.poisoned::<T>(apply()?.shape())?;
            forcing(variant, || match &bias {
                Some(bias) => gemm.run_with_bias(stream, &a, &b, bias, &mut output),
                None => gemm.run(stream, &a, &b, &mut output),
            })?;
            Ok(output)
        })
    })
}
