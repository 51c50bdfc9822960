//! Long signals as images, since a few long rows would leave every tile mostly empty.
//!
//! ```text
//! signal   |head|---- piece 0 ----|---- piece 1 ----|tail|
//! image         |---- piece 0 ----|--|                        Its rows overlap in the input,
//!               |---- piece 1 ----|--|                        and so need no border.
//! ```

use super::problem::Correlation;
use crate::{ElementType, MAX_RANK, Result, ops::image::Step, tensor::RawLayout};
use selvedge_device::correlate::policy::{FEW_ROWS, FOLDED_OUTPUTS, LONG_SIGNAL};

/// Keeps the pieces as well aligned as the signal.
const ALIGNED: usize = 16;

/// For outputs of this height and width, and taps of that `size`.
pub(crate) fn is_long_signal([rows, len]: [usize; 2], size: [usize; 2]) -> bool {
    size[0] == 1 && rows < FEW_ROWS && len >= LONG_SIGNAL
}

pub(super) struct Fold {
    /// The outputs before the first piece.
    head: usize,
    pieces: usize,
    /// The position under the first piece's first tap.
    start: usize,
}

impl Fold {
    /// `None` unless that helps.
    pub fn new(problem: &Correlation<'_>) -> Option<Self> {
        let (axis, size, [down, across]) =
            (problem.plane_rank(), problem.taps.size(), problem.steps);
        let [[height, len], lens @ [rows, outputs]] = [problem.input, *problem.output]
            .map(|view| [axis, axis + 1].map(|axis| view.layout.shape()[axis]));
        let suits = is_long_signal(lens, size)
            && (height, down.origin, down.stride, down.dilation, across.dilation)
                == (rows, 0, 1, 1, 1)
            && problem.sum_type() == ElementType::F32
            && axis + 2 < MAX_RANK;
        suits.then_some(())?;
        let before = across.origin.min(0).unsigned_abs() as usize;
        let head = before.div_ceil(across.stride).next_multiple_of(ALIGNED);
        let start = (across.origin + (head * across.stride) as i64) as usize;
        let inside = len.checked_sub(start + size[1])? / across.stride + 1;
        let pieces = inside.min(outputs.checked_sub(head)?) / FOLDED_OUTPUTS;
        (pieces >= FEW_ROWS).then_some(Self { head, pieces, start })
    }

    /// The image, and the ends that are left.
    pub fn parts<'a>(&self, problem: &Correlation<'a>) -> Result<Vec<Correlation<'a>>> {
        let (&Self { head, pieces, start }, Correlation { input, output, .. }) = (self, *problem);
        let (axis, across, skip) = (problem.plane_rank() + 1, problem.steps[1], start % ALIGNED);
        let (middle, step) = (head..head + pieces * FOLDED_OUTPUTS, input.layout.strides()[axis]);
        let piece = (pieces, step * (FOLDED_OUTPUTS * across.stride) as isize);
        let span = skip + (FOLDED_OUTPUTS - 1) * across.stride + problem.taps.size()[1];
        let layout =
            RawLayout::from_axes(input.layout.axes().take(axis).chain([piece, (span, step)]));
        let shape = [&output.layout.shape()[..axis], &[pieces, FOLDED_OUTPUTS]].concat();

        // The old rows become the outermost axis, so that the other operands still broadcast.
        let mut order = Vec::from_iter(0..axis as isize + 2);
        order[..axis].rotate_right(1);
        let image = Correlation {
            input: input.with_layout(layout, (start - skip) as isize * step).permute(&order)?,
            output: output
                .narrow(axis as isize, middle.clone())?
                .reshape(&shape)?
                .permute(&order)?,
            steps: [Step::from(0), Step { origin: skip as i64, ..across }],
            ..*problem
        };
        let ends = [0..head, middle.end..output.layout.shape()[axis]];
        let ends =
            ends.into_iter().filter(|end| !end.is_empty()).map(|end| problem.part(axis, end));
        [Ok(image)].into_iter().chain(ends).collect()
    }
}
