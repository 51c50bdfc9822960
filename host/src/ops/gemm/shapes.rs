//! NumPy's rules for the shapes of a product.

use crate::{
    ElementType, Error, Result, Stream,
    element::{FLOATS, check_same_type, check_type},
    runtime::MAX_SIZE,
    tensor::{RawLayout, RawView, broadcast_together},
};

/// Two operands whose shapes agree.
pub(super) struct Product<'a> {
    /// Each of rank 2 or more, and transposed if that was asked for.
    pub operands: [RawView<'a>; 2],
    /// The batch axes, the rows and the columns.
    pub matrices: RawLayout,
    /// The same, less the axes that were added to vectors.
    pub result: RawLayout,
    /// The type of the results, and of a bias.
    results: ElementType,
}

/// The layouts of a [`Product`].
pub(super) struct Shapes {
    operands: [RawLayout; 2],
    matrices: RawLayout,
    pub result: RawLayout,
}

impl Shapes {
    pub fn new(given: [RawLayout; 2], transpose: [bool; 2]) -> Result<Self> {
        let mut operands = given;
        for (side, (operand, name)) in operands.iter_mut().zip(["a", "b"]).enumerate() {
            match operand.rank() {
                0 => return Err(Error::shape("Gemm", name, "of shape []", "of rank 1 or more")),
                1 => *operand = operand.unsqueezed(side as isize)?,
                rank if transpose[side] => {
                    let batch = operand.axes().take(rank - 2);
                    *operand = RawLayout::from_axes(batch.chain(operand.axes().rev().take(2)));
                }
                _ => {}
            }
        }
        let describe = |side: usize| {
            let note = if transpose[side] { " before its transpose" } else { "" };
            format!("of shape {:?}{note}", given[side].shape())
        };
        let refuse = |needs: &str| {
            Error::shape("Gemm", "b", describe(1), format!("{needs}, for `a` {}", describe(0)))
        };
        let [(left, [m, k]), (right, [depth, n])] = operands.each_ref().map(split);
        if k != depth {
            return Err(refuse(&format!("of {k} rows")));
        }
        let rank = left.len().max(right.len());
        let mut shape = broadcast_together(left, right)
            .ok_or_else(|| refuse("one whose batch axes broadcast"))?;
        (shape[rank], shape[rank + 1]) = (m, n);
        let matrices = RawLayout::contiguous("Gemm", &shape[..rank + 2])?;
        if m.max(n).max(k) > MAX_SIZE && !matrices.is_empty() && k > 0 {
            return Err(refuse("one that leaves every side below cuBLAS's limit of 2^31"));
        }
        let added = |axis: usize| axis >= rank && given[axis - rank].rank() == 1;
        let kept = matrices.axes().enumerate().filter(|&(axis, _)| !added(axis));
        let result = RawLayout::from_axes(kept.map(|(_, axis)| axis));
        Ok(Self { operands, matrices, result })
    }
}

impl<'a> Product<'a> {
    pub fn new(
        stream: &Stream,
        given: [RawView<'a>; 2],
        transpose: [bool; 2],
        results: ElementType,
    ) -> Result<Self> {
        check_types(given.map(|operand| operand.element), results)?;
        for (operand, name) in given.iter().zip(["a", "b"]) {
            stream.check_device("Gemm", name, operand.device())?;
        }
        let Shapes { operands, matrices, result } =
            Shapes::new(given.map(|operand| operand.layout), transpose)?;
        let operands = [0, 1].map(|side| RawView { layout: operands[side], ..given[side] });
        Ok(Self { operands, matrices, result, results })
    }

    /// The terms of each sum.
    pub fn depth(&self) -> usize {
        split(&self.operands[0].layout).1[1]
    }

    pub fn check_output(&self, stream: &Stream, output: RawView<'_>) -> Result<()> {
        stream.check_device("Gemm", "output", output.device())?;
        output.layout.expect_shape("Gemm", "output", self.result.shape())
    }

    pub fn broadcast_bias<'b>(&self, stream: &Stream, bias: RawView<'b>) -> Result<RawView<'b>> {
        stream.check_device("Gemm", "bias", bias.device())?;
        let like = if self.results == self.operands[0].element { "a" } else { "output" };
        check_same_type("Gemm", "bias", bias.element, (like, self.results))?;
        bias.broadcast_to("Gemm", "bias", self.result.shape())
    }
}

fn check_types([a, b]: [ElementType; 2], results: ElementType) -> Result<()> {
    check_type("Gemm", "a", a, FLOATS)?;
    check_same_type("Gemm", "b", b, ("a", a))?;
    match a.wide() == a {
        true => check_same_type("Gemm", "output", results, ("a", a)),
        false => check_type("Gemm", "output", results, &[a, a.wide()]),
    }
}

/// The batch axes, and the rows and columns.
fn split(layout: &RawLayout) -> (&[usize], [usize; 2]) {
    let (batch, matrix) = layout.shape().split_at(layout.rank() - 2);
    (batch, [matrix[0], matrix[1]])
}
