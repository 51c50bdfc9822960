//! What becomes of the sums, in a product's kernel or in a pass of its own.

use crate::{
    Activation, ElementType, Geometry, Launch, Result, Stream,
    runtime::Scaling,
    tensor::{Joint, RawSpan, RawView},
};
use selvedge_device::gemm::{
    Epilogue, Factor, PassParams, kernels,
    policy::{MAX_PART, PASS_RESULTS, THREADS},
};
use selvedge_kernel::{Global, offsets::OffsetCalculator};

pub(super) fn epilogue(scaling: Scaling, operands: ElementType, results: ElementType) -> Epilogue {
    let factor = |double: f64| Factor { double, single: double as f32 };
    Epilogue {
        alpha: factor(scaling.alpha),
        beta: factor(scaling.beta),
        relu: scaling.activation == Activation::Relu,
        gelu: scaling.activation == Activation::Gelu,
        is_wide: results != operands,
    }
}

/// Names the views of a launch. An input may be the results themselves.
pub(super) fn declare<'a, P>(
    launch: &mut Launch<'a, P>,
    inputs: impl IntoIterator<Item = RawView<'a>>,
    results: RawSpan<'a>,
) {
    let mut reads_results = false;
    for input in inputs {
        match input.is_same_as(&results.view()) {
            true => reads_results = true,
            false => drop(launch.reads_raw(input)),
        }
    }
    match reads_results {
        true => launch.updates_raw(results),
        false => launch.writes_raw(results),
    };
}

/// `results = activation(sums + beta * addend)`. The sums have the type that the results' is summed
/// in. Either input may be absent, or be the results.
pub(super) fn run_pass(
    stream: &Stream,
    scaling: Scaling,
    [sums, addend]: [Option<RawView<'_>>; 2],
    results: RawSpan<'_>,
) -> Result<()> {
    let (kernel, out) = (kernels::EPILOGUES.get(results.element)?, results.view());
    let views = [&sums.unwrap_or(out), &addend.unwrap_or(out), &out];
    let scaling = Scaling { beta: addend.map_or(0.0, |_| scaling.beta), ..scaling };
    Joint::new(views, out.layout.rank()).for_each_part(MAX_PART, &mut |part| {
        let params = PassParams {
            first: part.addresses.map(Global::at),
            offsets: OffsetCalculator::new(part.axes().iter().copied()),
            epilogue: epilogue(scaling, results.element, results.element),
            count: part.len() as u32,
            has_sums: sums.is_some(),
            has_addend: addend.is_some(),
        };
        let blocks = params.count.div_ceil(THREADS * PASS_RESULTS as u32);
        let mut launch = stream.launch(kernel);
        declare(&mut launch, sums.into_iter().chain(addend), results);
        // SAFETY: the offsets walk the declared views, and the positions of a span are distinct.
        unsafe { launch.run(Geometry::new([blocks, 1, 1], THREADS), &params) }
    })
}
