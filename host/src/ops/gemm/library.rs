//! A batch as calls to cuBLAS.

use super::batch::{BIAS, Batch, LEFT, RESULTS, RIGHT};
use crate::{
    Activation, Result, Stream,
    runtime::{GemmCall, Matrices, Order, Scaling},
    tensor::{Joint, JointAxis},
};
use selvedge_device::gemm::policy::MAX_PART;
use std::ops::Range;

/// Whether cuBLAS can do all of the work, and round each result once. Nothing is written.
pub(super) fn takes(
    stream: &Stream,
    batch: &Batch<'_>,
    scaling: Scaling,
    longest: usize,
) -> Result<bool> {
    let is_in_pieces = batch.sizes()[2] > longest;
    if batch.bias.is_none() && scaling.activation == Activation::None {
        return Ok(!is_in_pieces || batch.results.element == batch.results.element.wide());
    }
    if !takes_bias(batch, scaling)
        || batch.sizes().iter().any(|&size| size > longest)
        || batch.axes.len() > MAX_PART
    {
        return Ok(false);
    }
    // The calls differ only in their addresses, so the first speaks for all.
    let mut positions = batch.axes;
    let axis = take_longest(&mut positions);
    let whole = batch.sizes().map(|size| 0..size);
    stream.blas_has_epilogue(call(batch, scaling, positions.addresses, axis, whole)?)
}

/// Whether the bias, if there is one, is of the kind that cuBLASLt adds.
pub(super) fn takes_bias(batch: &Batch<'_>, scaling: Scaling) -> bool {
    let is_one_dense_row = !batch.bias_varies(0)
        && batch.sides[1].1[BIAS] == batch.element(BIAS).size() as i64
        && batch.axes.axes().iter().all(|(_, strides)| strides[BIAS] == 0);
    batch.bias.is_none() || is_one_dense_row && scaling.beta == 1.0
}

/// Runs what cuBLAS [`takes`]. No call has a side above `longest`.
pub(super) fn run(
    stream: &Stream,
    batch: &Batch<'_>,
    scaling: Scaling,
    longest: usize,
) -> Result<()> {
    let Batch { operands: [a, b], bias, results, .. } = batch;
    if (bias.is_some() || scaling.beta == 0.0) && stream.blas_needs_written_results() {
        stream.axpby_raw(0.0, None, 0.0, *results)?;
    }
    batch.axes.for_each_part(MAX_PART, &mut |mut part| {
        let axis = take_longest(&mut part);
        part.for_each_part(1, &mut |position| {
            pieces(batch.sizes(), longest).try_for_each(|piece| {
                let call = call(batch, scaling, position.addresses, axis, piece)?;
                let inputs = [a, b, bias.as_ref().unwrap_or(a)].map(|view| view.read());
                let output =
                    if call.reads_output() { results.updated() } else { results.written() };
                // SAFETY: these are matrices of the batch's views, and a row of its bias.
                unsafe { stream.blas_gemm(call, inputs, output) }
            })
        })
    })
}

/// A call takes one batch axis. The longest leaves the fewest calls.
fn take_longest(axes: &mut Joint<4>) -> JointAxis<4> {
    let axis = (0..axes.axes().len()).max_by_key(|&axis| axes.axes()[axis].0);
    axis.map_or((1, [0; 4]), |axis| axes.remove(axis))
}

/// For one piece of each product along an axis, which starts at `addresses`.
fn call(
    batch: &Batch<'_>,
    scaling: Scaling,
    addresses: [u64; 4],
    (count, strides): JointAxis<4>,
    piece: [Range<usize>; 3],
) -> Result<GemmCall> {
    // cuBLAS sees each row-major matrix as its transpose, so the operands swap.
    let operands = [RIGHT, LEFT, RESULTS].map(|view| {
        let (lines, element) = (batch.lines(view), batch.element(view).size());
        let starts = piece.iter().zip(batch.sides);
        let offset = starts.map(|(range, (_, steps))| range.start as i64 * steps[view]).sum();
        Matrices {
            address: addresses[view].wrapping_add_signed(offset),
            order: if lines.are_rows { Order::ColumnMajor } else { Order::RowMajor },
            leading: lines.stride,
            stride: strides[view] as usize / element,
            alignment: batch.axes.alignment(view, lines.stride * element),
        }
    });
    let [rows, columns, terms] = piece;
    let beta = match batch.bias {
        Some(_) => 0.0,
        None if terms.start == 0 => scaling.beta,
        None => 1.0,
    };
    let types = [LEFT, RESULTS].map(|view| batch.element(view));
    let sizes = [columns.len(), rows.len(), terms.len()];
    let call = GemmCall::new(types, sizes, count, operands, Scaling { beta, ..scaling })?;
    Ok(call.with_bias(batch.bias.map(|_| addresses[BIAS])))
}

/// The rows, columns and terms of each piece of a product.
fn pieces(sizes: [usize; 3], longest: usize) -> impl Iterator<Item = [Range<usize>; 3]> {
    let [across_m, across_n, across_k] = sizes.map(|size| size.div_ceil(longest));
    (0..across_m * across_n * across_k).map(move |number| {
        let place = [number / across_k / across_n, number / across_k % across_n, number % across_k];
        [0, 1, 2].map(|side| place[side] * longest..sizes[side].min((place[side] + 1) * longest))
    })
}
