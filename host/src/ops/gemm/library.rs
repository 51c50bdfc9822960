//! A batch as calls to cuBLAS.

use super::batch::{Batch, Lines};
use crate::{
    ElementType, Result, Stream,
    runtime::{GemmCall, MAX_SIZE, Matrices, Order, Scaling},
    tensor::Joint,
};
use selvedge_device::gemm::policy::MAX_PART;
use std::ops::Range;

/// No call has a side above `longest`.
pub(super) fn run(
    stream: &Stream,
    batch: &Batch<'_>,
    scaling: Scaling,
    longest: usize,
) -> Result<()> {
    let (mut axes, mut sizes, mut lines) = (batch.axes, batch.sizes, batch.lines);
    let types = [batch.element, batch.element, batch.output];
    while stack_rows(&mut axes, &mut sizes[0], &mut lines, types.map(ElementType::size)) {}

    axes.for_each_part(MAX_PART, &mut |mut part| {
        // A call takes one batch axis. The longest leaves the fewest calls.
        let axis = (0..part.axes().len()).max_by_key(|&axis| part.axes()[axis].0);
        let (count, strides) = axis.map_or((1, [0; 3]), |axis| part.remove(axis));
        part.for_each_part(1, &mut |position| {
            pieces(sizes, longest).try_for_each(|[rows, columns, terms]| {
                let blocks = [[&rows, &terms], [&terms, &columns], [&rows, &columns]];
                // cuBLAS sees each row-major matrix as its transpose, so the operands swap.
                let operands = [1, 0, 2].map(|index| {
                    let (first, stride) = (position.addresses[index], strides[index] as usize);
                    block(first, stride, lines[index], types[index].size(), blocks[index])
                });
                let beta = if terms.start == 0 { scaling.beta } else { 1.0 };
                let (sizes, scaling) =
                    ([columns.len(), rows.len(), terms.len()], Scaling { beta, ..scaling });
                let call =
                    GemmCall::new([batch.element, batch.output], sizes, count, operands, scaling)?;
                let Batch { operands: [a, b], results, .. } = batch;
                let results = if beta == 0.0 { results.written() } else { results.updated() };
                // SAFETY: these are matrices of the batch's views.
                unsafe { stream.blas_gemm(call, [a.read(), b.read(), results]) }
            })
        })
    })
}

/// The rows, columns and terms of each piece of a product.
fn pieces(sizes: [usize; 3], longest: usize) -> impl Iterator<Item = [Range<usize>; 3]> {
    let [across_m, across_n, across_k] = sizes.map(|size| size.div_ceil(longest));
    (0..across_m * across_n * across_k).map(move |number| {
        let place = [number / across_k / across_n, number / across_k % across_n, number % across_k];
        [0, 1, 2].map(|side| place[side] * longest..sizes[side].min((place[side] + 1) * longest))
    })
}

/// Some rows and columns of matrices that start at `first` and lie `stride` bytes apart.
fn block(
    first: u64,
    stride: usize,
    lines: Lines,
    element: usize,
    [rows, columns]: [&Range<usize>; 2],
) -> Matrices {
    let (order, line, within) = match lines.are_rows {
        true => (Order::ColumnMajor, rows.start, columns.start),
        false => (Order::RowMajor, columns.start, rows.start),
    };
    let address = first + ((line * lines.stride + within) * element) as u64;
    Matrices { address, order, leading: lines.stride, stride: stride / element }
}

/// Where a batch axis repeats the right operand and merely continues the rows of the other two, as
/// in a linear layer, makes it part of one taller product.
fn stack_rows(
    axes: &mut Joint<3>,
    rows: &mut usize,
    lines: &mut [Lines; 3],
    elements: [usize; 3],
) -> bool {
    if !lines[0].are_rows {
        return false;
    }
    let next_row = |index: usize| (lines[index].stride * *rows * elements[index]) as i64;
    let continues = |&(len, strides): &(usize, [i64; 3])| {
        strides == [next_row(0), 0, next_row(2)] && len.saturating_mul(*rows) <= MAX_SIZE
    };
    let Some(axis) = axes.axes().iter().position(continues) else { return false };
    *rows *= axes.remove(axis).0;
    true
}
