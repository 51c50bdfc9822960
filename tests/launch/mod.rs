//! The public launch, with kernels from a crate that is built as a user's is.

mod emulator;
mod faults;
mod graphs;
mod instructions;
mod ordering;
mod refusals;
mod values;

use selvedge::{Geometry, Global, Launch, Result, Stream, TensorSpan, TensorView};
use selvedge_test_kernels::{
    selftest_sum,
    sum::{MAX_INPUTS, Params, THREADS},
};

/// A thread for each element.
fn covering(len: usize) -> Geometry {
    Geometry::new([(len as u32).div_ceil(THREADS), 1, 1], THREADS)
}

fn params(inputs: &[Global<i32>], output: Global<i32>, len: usize) -> Params {
    let mut all = [Global::at(0); MAX_INPUTS];
    all[..inputs.len()].copy_from_slice(inputs);
    Params { inputs: all, output, count: inputs.len() as u32, len: len as u32 }
}

/// Replaces `output` with the sum of the inputs.
fn sum<'a>(
    stream: &'a Stream,
    inputs: &[TensorView<'a, i32>],
    output: TensorSpan<'a, i32>,
) -> Result<()> {
    let geometry = covering(output.len());
    sum_with(stream.launch(&selftest_sum), geometry, inputs, output)
}

fn sum_with<'a>(
    mut launch: Launch<'a, Params>,
    geometry: Geometry,
    inputs: &[TensorView<'a, i32>],
    output: TensorSpan<'a, i32>,
) -> Result<()> {
    let len = output.len();
    assert!(
        output.is_contiguous()
            && inputs.iter().all(|input| input.is_contiguous() && input.len() == len)
    );
    let inputs = Vec::from_iter(inputs.iter().map(|input| launch.reads(input)));
    let params = params(&inputs, launch.writes(output), len);
    // SAFETY: the views are dense and this long. Any other geometry than `covering` is refused.
    unsafe { launch.run(geometry, &params) }
}

/// Adds `input` to the start of `total`, which may be longer.
fn accumulate(
    stream: &Stream,
    input: TensorView<'_, i32>,
    total: TensorSpan<'_, i32>,
) -> Result<()> {
    assert!(input.is_contiguous() && total.is_contiguous() && input.len() <= total.len());
    let mut launch = stream.launch(&selftest_sum);
    let total = launch.updates(total);
    let params = params(&[total, launch.reads(input)], total, input.len());
    // SAFETY: the views are dense and long enough, and each thread has its own element.
    unsafe { launch.run(covering(input.len()), &params) }
}
