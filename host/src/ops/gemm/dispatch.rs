//! Gives a checked product to our kernels or to cuBLAS.

use super::{
    batch::Batch, dots, epilogue::run_pass, library, route::GemmVariant, shapes::Product, slices,
    staging::Staged,
};
use crate::{
    Activation, ElementType, Result, Stream,
    ops::variant,
    profiler,
    runtime::Scaling,
    tensor::{RawSpan, RawTensor, RawView},
};
use selvedge_device::gemm::policy::MAX_PART;

/// `beta` scales `bias` if there is one, else what `output` holds. Both have the product's shape.
pub(super) fn run(
    stream: &Stream,
    product: &Product<'_>,
    scaling: Scaling,
    bias: Option<RawView<'_>>,
    output: RawSpan<'_>,
) -> Result<()> {
    let _range = profiler::range("Gemm");
    let Scaling { alpha, beta, activation, .. } = scaling;
    let addend = (beta != 0.0).then(|| bias.unwrap_or(output.view()));
    if output.layout.is_empty() || product.depth() == 0 || alpha == 0.0 {
        return match bias {
            _ if activation != Activation::None && !output.layout.is_empty() => {
                run_pass(stream, scaling, [None, addend], output)
            }
            Some(bias) => stream.axpby_raw(beta, Some(bias), 0.0, output),
            None => stream.axpby_raw(0.0, None, beta, output),
        };
    }
    // Our products' kernels have no GELU in `f64`, and cuBLAS does not say how precise its own is.
    if activation == Activation::Gelu && output.element == ElementType::F64 {
        run(stream, product, Scaling { activation: Activation::None, ..scaling }, bias, output)?;
        return run_pass(stream, scaling, [Some(output.view()), None], output);
    }

    let shape = product.matrices.shape();
    let addend = addend.map(|addend| addend.reshape(shape)).transpose()?;
    let mut staged = Staged::new(stream, product.operands, output.reshape(shape)?)?;
    let (operands, results) = staged.views();
    let mut batch = Batch::new(operands, addend, results);
    let route = GemmVariant::choose(&batch, scaling, stream.device().info(), variant::forced());
    variant::report(route);
    match route {
        GemmVariant::Dots => dots::run(stream, &batch, scaling)?,
        GemmVariant::Slices(arithmetic) => {
            if let Some(bias) = batch.bias.filter(|_| batch.has_matrix_bias()) {
                stream.copy_raw(bias, results)?;
                batch.forget_bias();
            }
            slices::run(stream, &batch, scaling, arithmetic)?;
        }
        GemmVariant::Library => through_cublas(stream, &mut staged, addend, scaling, MAX_PART)?,
        GemmVariant::LibraryInPieces => through_cublas(stream, &mut staged, addend, scaling, 5)?,
    }
    staged.finish(stream)
}

/// Leaves as much of the epilogue to cuBLAS as it takes. No call has a side above `longest`.
fn through_cublas(
    stream: &Stream,
    staged: &mut Staged<'_>,
    addend: Option<RawView<'_>>,
    scaling: Scaling,
    longest: usize,
) -> Result<()> {
    stream.prepare_blas()?;
    // Turing has neither `bf16` nor TF32, and cuBLAS stands in for only some calls that ask for them.
    let is_turing = stream.device().info().is_turing();
    let scaling = Scaling { allow_tf32: scaling.allow_tf32 && !is_turing, ..scaling };
    if is_turing && staged.views().0[0].element == ElementType::BF16 {
        staged.widen_operands(stream)?;
    }
    staged.replace_reversed(stream)?;
    let (operands, results) = staged.views();
    let batch = Batch::new(operands, addend, results);
    let can_write = operands[0].element.size() <= results.element.size();
    if can_write && library::takes(stream, &batch, scaling, longest)? {
        return library::run(stream, &batch, scaling, longest);
    }
    let unbiased = Batch::new(operands, None, results);
    if let Some(bias) = batch.bias
        && can_write
        && library::takes(stream, &unbiased, scaling, longest)?
    {
        stream.copy_raw(bias, results)?;
        return library::run(stream, &unbiased, scaling, longest);
    }

    // The epilogue is a pass of its own. Until then 16-bit sums stay in `f32`, to be rounded once.
    let (wide, shape) = (results.element.wide(), results.layout.shape());
    let mut scratch = (results.element != wide)
        .then(|| RawTensor::uninitialized(stream, "Gemm", wide, shape))
        .transpose()?;
    let sums = scratch.as_mut().map_or(results, RawTensor::span);
    // An addend that the sums overwrite must be added now.
    let addend = addend.filter(|addend| !addend.is_same_as(&sums.view()));
    let beta = if addend.is_some() { 0.0 } else { scaling.beta };
    let plain = Scaling { beta, activation: Activation::None, ..scaling };
    library::run(stream, &Batch::new(operands, None, sums), plain, longest)?;
    run_pass(stream, scaling, [Some(sums.view()), addend], results)
}
