//! From any strides to matrices of dense lines, which is what both cuBLAS and our kernel take.

use super::shapes::Product;
use crate::{
    ElementType, Result, Stream,
    runtime::MAX_SIZE,
    tensor::{Joint, RawLayout, RawSpan, RawTensor, RawView},
};

/// A matrix as a series of dense lines, which run forwards and do not overlap.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lines {
    pub are_rows: bool,
    pub count: usize,
    pub len: usize,
    /// From one line to the next, in elements.
    pub stride: usize,
}

impl Lines {
    /// Of the last two axes, if their strides allow it. Fewer lines are better.
    fn of(layout: &RawLayout) -> Option<Self> {
        let mut axes = layout.axes().rev();
        let (columns, rows) = (axes.next()?, axes.next()?);
        let lines = |are_rows, (count, stride): (usize, isize), (len, step): (usize, isize)| {
            let stride = if count == 1 { len } else { usize::try_from(stride).ok()? };
            let fits = (len == 1 || step == 1) && (len..=MAX_SIZE).contains(&stride);
            fits.then_some(Self { are_rows, count, len, stride })
        };
        let choices = [lines(true, rows, columns), lines(false, columns, rows)];
        choices.into_iter().flatten().min_by_key(|lines| lines.count)
    }

    fn transposed(self) -> Self {
        Self { are_rows: !self.are_rows, ..self }
    }
}

/// A product's three views, with a dense stand-in for each whose strides will not do.
pub(super) struct Staged<'a> {
    /// These and the output are of rank 2 or more.
    operands: [RawView<'a>; 2],
    output: RawSpan<'a>,
    /// Of the operands, and of the output.
    copies: [Option<RawTensor>; 3],
    sizes: [usize; 3],
}

impl<'a> Staged<'a> {
    /// Copies the operands that need it. Only our kernel can step backwards through a batch.
    pub fn new(
        stream: &Stream,
        product: &Product<'a>,
        output: RawSpan<'a>,
        allow_reversed: bool,
    ) -> Result<Self> {
        let operands @ [a, b] = product.operands;
        let output = output.reshape(product.matrices.shape())?;
        let views = [a, b, output.view()];
        let mut copies = [None, None, None];
        for (index, (view, copy)) in views.iter().zip(&mut copies).enumerate() {
            let reversed = view.layout.axes().any(|(len, stride)| len > 1 && stride < 0);
            if Lines::of(&view.layout).is_some() && (allow_reversed || !reversed) {
                continue;
            }
            *copy = Some(match index {
                2 => RawTensor::shaped_like(stream, "Gemm", view)?,
                _ => stream.contiguous_raw("Gemm", without_repeats(*view))?,
            });
        }
        Ok(Self { operands, output, copies, sizes: product.sizes() })
    }

    /// Starts the results off as `old`, if they are to be added to.
    pub fn batch(&mut self, stream: &Stream, old: Option<RawView<'_>>) -> Result<Batch<'_>> {
        let [operand_copies @ .., output_copy] = &mut self.copies;
        let [a, b] =
            [0, 1].map(|i| operand_copies[i].as_ref().map_or(self.operands[i], RawTensor::view));
        let span = output_copy.as_mut().map_or(self.output, RawTensor::span);
        let mut views = [a, b, span.view()];
        let results = views[2].layout;
        if let Some(old) = old {
            let old = old.reshape(results.shape())?;
            if old.address != views[2].address || old.layout != results {
                stream.copy_raw(old, span)?;
            }
        }
        let rank = results.rank() - 2;
        for view in &mut views[..2] {
            // Not `broadcast_to`: the whole shape need not be a valid one, only each of its parts.
            let padded = std::iter::repeat_n((1, 0), results.rank() - view.layout.rank());
            let axes = padded.chain(view.layout.axes()).enumerate().map(|(axis, (len, stride))| {
                if axis < rank && len == 1 { (results.shape()[axis], 0) } else { (len, stride) }
            });
            view.layout = RawLayout::from_axes(axes);
        }
        let lines = views.map(|view| Lines::of(&view.layout).expect("the others were copied"));
        let [m, n, k] = self.sizes;
        let (views, lines, sizes) = match lines[2].are_rows {
            true => (views, lines, [m, n, k]),
            // The transposed results are the product of the transposes, the other way round.
            false => {
                ([1, 0, 2].map(|i| views[i]), [1, 0, 2].map(|i| lines[i].transposed()), [n, m, k])
            }
        };
        let axes = Joint::new(views.each_ref(), rank);
        let (element, operands) = (views[0].element, [views[0], views[1]]);
        Ok(Batch { element, output: span.element, sizes, lines, axes, operands, results: span })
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

/// A batch of products whose results' lines are rows. Arrays go left, right, result.
pub(super) struct Batch<'a> {
    /// Of the operands.
    pub element: ElementType,
    /// The same, or `f32` for cuBLAS.
    pub output: ElementType,
    /// The rows, the columns and the depth.
    pub sizes: [usize; 3],
    pub lines: [Lines; 3],
    pub axes: Joint<3>,
    pub operands: [RawView<'a>; 2],
    pub results: RawSpan<'a>,
}
