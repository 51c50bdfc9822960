//! A batch as calls to cuBLAS.

use super::batch::{Batch, Lines, MAX_BATCH};
use crate::{
    Result, Stream,
    blas::{GemmCall, MAX_SIZE, Matrices, Order, Scaling},
    tensor::Joint,
};

pub(super) fn run(stream: &Stream, batch: &Batch<'_>, scaling: Scaling) -> Result<()> {
    let (mut axes, mut sizes, mut lines) = (batch.axes, batch.sizes, batch.lines);
    let element = batch.element.size();
    while stack_rows(&mut axes, &mut sizes[0], &mut lines, element) {}
    let [m, n, k] = sizes;

    axes.for_each_part(MAX_BATCH, &mut |mut part| {
        // A call takes one batch axis. The longest leaves the fewest calls.
        let longest = (0..part.axes().len()).max_by_key(|&axis| part.axes()[axis].0);
        let (count, strides) = longest.map_or((1, [0; 3]), |axis| part.remove(axis));
        part.for_each_part(1, &mut |position| {
            // cuBLAS sees each row-major matrix as its transpose, so it gets the operands swapped.
            let operands = [1, 0, 2].map(|index| Matrices {
                address: position.addresses[index],
                order: if lines[index].are_rows { Order::ColumnMajor } else { Order::RowMajor },
                leading: lines[index].stride,
                stride: strides[index] as usize / element,
            });
            let call = GemmCall::new(batch.element, [n, m, k], count, operands, scaling)?;
            // SAFETY: these are matrices of the batch's views, and its results come from a span.
            unsafe { stream.blas_gemm(call, batch.accesses(scaling.beta)) }
        })
    })
}

/// Where a batch axis repeats the right operand and merely continues the rows of the other two, as
/// in a linear layer, makes it part of one taller product.
fn stack_rows(
    axes: &mut Joint<3>,
    rows: &mut usize,
    lines: &mut [Lines; 3],
    element: usize,
) -> bool {
    if !lines[0].are_rows {
        return false;
    }
    let next_row = |index: usize| (lines[index].stride * *rows * element) as i64;
    let continues = |&(len, strides): &(usize, [i64; 3])| {
        strides == [next_row(0), 0, next_row(2)] && len.saturating_mul(*rows) <= MAX_SIZE
    };
    let Some(axis) = axes.axes().iter().position(continues) else { return false };
    *rows *= axes.remove(axis).0;
    true
}
