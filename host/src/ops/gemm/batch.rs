//! A batch of products, in the simplest form that its strides allow.

use crate::{
    ElementType,
    runtime::{MAX_SIZE, Scaling},
    tensor::{Joint, JointAxis, RawLayout, RawSpan, RawView},
};

/// The places of a batch's views in its arrays.
pub(super) const LEFT: usize = 0;
pub(super) const RIGHT: usize = 1;
pub(super) const BIAS: usize = 2;
pub(super) const RESULTS: usize = 3;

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
    /// From the length and the stride of both axes, if they allow it. Fewer lines are better.
    pub fn new(rows: (usize, i64), columns: (usize, i64)) -> Option<Self> {
        let lines = |are_rows, (count, stride): (usize, i64), (len, step): (usize, i64)| {
            let stride = if count == 1 { len } else { usize::try_from(stride).ok()? };
            let fits = (len == 1 || step == 1) && (len..=MAX_SIZE).contains(&stride);
            fits.then_some(Self { are_rows, count, len, stride })
        };
        let choices = [lines(true, rows, columns), lines(false, columns, rows)];
        choices.into_iter().flatten().min_by_key(|lines| lines.count)
    }

    /// Whether each holds the terms of one sum, if they are those of this view.
    pub fn along_depth(&self, view: usize) -> bool {
        view != RESULTS && self.are_rows == (view == LEFT)
    }
}

/// Products whose results' lines are rows.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    /// The rows, the columns and the depth, each with its stride in every view, in bytes.
    pub sides: [JointAxis<4>; 3],
    pub axes: Joint<4>,
    pub operands: [RawView<'a>; 2],
    /// What is added to the products, unless that is what the results hold, or nothing.
    pub bias: Option<RawView<'a>>,
    pub results: RawSpan<'a>,
}

impl<'a> Batch<'a> {
    /// The operands and the results have [`Lines`]. The addend has the results' shape.
    pub fn new(
        operands: [RawView<'a>; 2],
        addend: Option<RawView<'a>>,
        results: RawSpan<'a>,
    ) -> Self {
        let out = results.view();
        let bias = addend.filter(|view| !view.is_same_as(&out));
        let rank = out.layout.rank() - 2;
        let [a, b] = operands.map(|view| over_batch(view, &out.layout));
        let repeated = RawLayout::from_axes(out.layout.axes().map(|(len, _)| (len, 0)));
        let added = bias.unwrap_or(RawView { layout: repeated, ..out });
        let step = |view: &RawView<'_>, axis: usize| view.byte_stride(rank + axis);
        let (m, n) = (out.layout.shape()[rank], out.layout.shape()[rank + 1]);
        let sides = [
            (m, [step(&a, 0), 0, step(&added, 0), step(&out, 0)]),
            (n, [0, step(&b, 1), step(&added, 1), step(&out, 1)]),
            (a.layout.shape()[rank + 1], [step(&a, 1), step(&b, 0), 0, 0]),
        ];
        let axes = Joint::new([&a, &b, &added, &out], rank);
        let batch = Self { sides, axes, operands, bias, results };
        // One side at most grows, so that small products stay within reach of our kernels.
        let mut batch = batch.stacked(0).or_else(|| batch.stacked(1)).unwrap_or(batch);
        if !batch.lines(RESULTS).are_rows {
            batch.transpose();
        }
        batch
    }

    /// The rows, the columns and the depth.
    pub fn sizes(&self) -> [usize; 3] {
        self.sides.map(|(len, _)| len)
    }

    /// The type of one of the views.
    pub fn element(&self, view: usize) -> ElementType {
        if view < BIAS { self.operands[view].element } else { self.results.element }
    }

    /// The views that are read.
    pub fn inputs(&self, scaling: Scaling) -> impl Iterator<Item = RawView<'a>> {
        let addend = (scaling.beta != 0.0).then(|| self.bias.unwrap_or(self.results.view()));
        self.operands.into_iter().chain(addend)
    }

    /// Of an operand, or of the results.
    pub fn lines(&self, view: usize) -> Lines {
        self.find_lines(view).expect("views without lines were copied")
    }

    fn find_lines(&self, view: usize) -> Option<Lines> {
        let [m, n, k] = self
            .sides
            .map(|(len, strides)| (len, strides[view] / self.element(view).size() as i64));
        match view {
            LEFT => Lines::new(m, k),
            RIGHT => Lines::new(k, n),
            _ => Lines::new(m, n),
        }
    }

    /// Whether the bias changes along the rows (0) or the columns (1).
    pub fn bias_varies(&self, side: usize) -> bool {
        self.sides[side].0 > 1 && self.sides[side].1[BIAS] != 0
    }

    /// Whether each product's bias is more than one row or one column.
    pub fn has_matrix_bias(&self) -> bool {
        self.bias_varies(0) && self.bias_varies(1)
    }

    /// For when it has been copied to the results.
    pub fn forget_bias(&mut self) {
        self.bias = None;
        self.sides.iter_mut().for_each(|(_, strides)| strides[BIAS] = 0);
    }

    /// Where batch axes repeat one operand and merely continue the other's side, as in a linear
    /// layer, makes them part of one longer product.
    fn stacked(&self, side: usize) -> Option<Self> {
        let (len, steps) = self.sides[side];
        let mut candidates = self.axes.axes().iter().enumerate();
        let longer = candidates.find_map(|(axis, &(times, strides))| {
            let steps = if len == 1 { strides } else { steps };
            let mut longer = *self;
            longer.sides[side] = (len.saturating_mul(times), steps);
            longer.axes.remove(axis);
            let continues = strides == steps.map(|step| step.wrapping_mul(len as i64))
                && strides[1 - side] == 0
                && longer.sides[side].0 <= MAX_SIZE
                && longer.has_matrix_bias() == self.has_matrix_bias()
                && [side, RESULTS].iter().all(|&view| longer.find_lines(view).is_some());
            continues.then_some(longer)
        })?;
        Some(longer.stacked(side).unwrap_or(longer))
    }

    /// The transposed results are the product of the transposes, the other way round.
    fn transpose(&mut self) {
        let swapped = |&(len, [a, b, bias, out]): &JointAxis<4>| (len, [b, a, bias, out]);
        let ([m, n, k], [a, b, bias, out]) = (&self.sides, self.axes.addresses);
        self.sides = [n, m, k].map(swapped);
        self.axes = Joint::in_order([b, a, bias, out], self.axes.axes().iter().map(swapped));
        self.operands.swap(LEFT, RIGHT);
    }
}

/// An operand with the results' batch axes. Not `broadcast_to`: the whole shape need not be a valid
/// one, only each of its parts.
fn over_batch<'a>(view: RawView<'a>, results: &RawLayout) -> RawView<'a> {
    let padded = std::iter::repeat_n((1, 0), results.rank() - view.layout.rank());
    let axes = padded.chain(view.layout.axes()).enumerate().map(|(axis, (len, stride))| {
        let repeats = axis < results.rank() - 2 && len == 1;
        if repeats { (results.shape()[axis], 0) } else { (len, stride) }
    });
    RawView { layout: RawLayout::from_axes(axes), ..view }
}
