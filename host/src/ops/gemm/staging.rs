//! From any strides to matrices of dense lines, which is what both cuBLAS and our kernels take.

use super::batch::Lines;
use crate::{
    ElementType, Result, Stream,
    tensor::{RawLayout, RawSpan, RawTensor, RawView},
};

/// A product's three views, with a dense stand-in for each whose strides will not do.
pub(super) struct Staged<'a> {
    /// These and the output are of rank 2 or more.
    operands: [RawView<'a>; 2],
    output: RawSpan<'a>,
    /// Of the operands, and of the output.
    copies: [Option<RawTensor>; 3],
}

impl<'a> Staged<'a> {
    /// Copies the operands that need it.
    pub fn new(stream: &Stream, operands: [RawView<'a>; 2], output: RawSpan<'a>) -> Result<Self> {
        let mut staged = Self { operands, output, copies: [None, None, None] };
        staged.replace(stream, |layout| {
            let mut axes = layout.axes().rev().map(|(len, stride)| (len, stride as i64));
            axes.next().zip(axes.next()).and_then(|(n, m)| Lines::new(m, n)).is_none()
        })?;
        Ok(staged)
    }

    /// For cuBLAS, which cannot step backwards through a batch.
    pub fn replace_reversed(&mut self, stream: &Stream) -> Result<()> {
        self.replace(stream, |layout| layout.axes().any(|(len, stride)| len > 1 && stride < 0))
    }

    /// Copies the operands into `f32`.
    pub fn widen_operands(&mut self, stream: &Stream) -> Result<()> {
        for (operand, copy) in self.operands.iter().zip(&mut self.copies) {
            let operand = without_repeats(*operand);
            let shape = operand.layout.shape();
            let mut wide = RawTensor::uninitialized(stream, "Gemm", ElementType::F32, shape)?;
            stream.cast_raw(operand, wide.span())?;
            *copy = Some(wide);
        }
        Ok(())
    }

    fn replace(&mut self, stream: &Stream, is_unfit: impl Fn(&RawLayout) -> bool) -> Result<()> {
        let views = [self.operands[0], self.operands[1], self.output.view()];
        for (index, (view, copy)) in views.iter().zip(&mut self.copies).enumerate() {
            if copy.is_none() && is_unfit(&view.layout) {
                *copy = Some(match index {
                    2 => RawTensor::shaped_like(stream, "Gemm", view)?,
                    _ => stream.contiguous_raw("Gemm", without_repeats(*view))?,
                });
            }
        }
        Ok(())
    }

    /// The operands and the results.
    pub fn views(&mut self) -> ([RawView<'_>; 2], RawSpan<'_>) {
        let [operand_copies @ .., output_copy] = &mut self.copies;
        let operands =
            [0, 1].map(|i| operand_copies[i].as_ref().map_or(self.operands[i], RawTensor::view));
        (operands, output_copy.as_mut().map_or(self.output, RawTensor::span))
    }

    /// Moves the results to the output, if they are not there already.
    pub fn finish(&self, stream: &Stream) -> Result<()> {
        self.copies[2].as_ref().map_or(Ok(()), |copy| stream.copy_raw(copy.view(), self.output))
    }
}

/// One position of each batch axis that is only a broadcast.
fn without_repeats(view: RawView<'_>) -> RawView<'_> {
    let rank = view.layout.rank() - 2;
    let axes =
        view.layout.axes().enumerate().map(|(axis, (len, stride))| {
            (if axis < rank && stride == 0 { 1 } else { len }, stride)
        });
    view.with_layout(RawLayout::from_axes(axes), 0)
}
