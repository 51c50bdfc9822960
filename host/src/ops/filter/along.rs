//! Signals along any axis, as the rows or the columns of images.

use super::{general::Call, prepared::Prepared};
use crate::{
    ImageLayout, Result,
    ops::image::{MAX_JOB_CHANNELS, Stencil},
    tensor::{RawSpan, RawView},
};

impl Call<'_> {
    /// Calls `run` for images, in place of a stencil with an axis, which is `axis` from the front. `column` is
    /// its taps on end. The views have been checked, and differ in shape only along that axis.
    pub fn along(
        &self,
        column: &Prepared,
        axis: usize,
        mut input: RawView<'_>,
        mut output: RawSpan<'_>,
        run: &dyn Fn(Call<'_>, RawView<'_>, RawSpan<'_>) -> Result<()>,
    ) -> Result<()> {
        let (stencil, shape) = (self.stencil, input.layout.shape());
        // One value serves all signals, however they are regarded below.
        let constants = stencil.border.constant_values(stencil.operation, input.element, 1)?;
        let border = match constants[..] {
            [constant] => crate::Border::Constant(constant.into()),
            _ => stencil.border.clone(),
        };

        // The axes after it make one long row, if they can.
        let inner = shape[axis + 1..].iter().fold(1, |all: usize, &len| all.saturating_mul(len));
        let merged = |view: &RawView<'_>| {
            [&view.layout.shape()[..=axis], &[inner][..usize::from(inner != 1)]].concat()
        };
        if let (Ok(from), Ok(to)) =
            (input.reshape(&merged(&input)), output.reshape(&merged(&output)))
        {
            (input, output) = (from, to);
        }

        let (rank, [_, taps]) = (input.layout.rank(), stencil.size);
        let rows = Stencil { border, axis: None, stride: [1, stencil.stride[1]], ..*stencil };
        let are_channels = rank == axis + 2 && (1..=MAX_JOB_CHANNELS).contains(&inner);
        if rank == axis + 1 || are_channels {
            if axis == 0 {
                let with_row = |view: &RawView<'_>| [&[1], view.layout.shape()].concat();
                (input, output) =
                    (input.reshape(&with_row(&input))?, output.reshape(&with_row(&output))?);
            }
            let layout = if are_channels { ImageLayout::Interleaved } else { ImageLayout::Planar };
            let stencil = &Stencil { layout: Some(layout), ..rows };
            return run(Call { stencil, ..*self }, input, output);
        }

        let mut order = Vec::from_iter(0..rank as isize);
        order[axis..rank - 1].rotate_left(1);
        let stencil = &Stencil {
            size: [taps, 1],
            anchor: stencil.anchor.map(|[_, along]| [along, 0]),
            stride: [stencil.stride[1], 1],
            layout: Some(ImageLayout::Planar),
            ..rows
        };
        let call = Call { stencil, prepared: column, ..*self };
        run(call, input.permute(&order)?, output.permute(&order)?)
    }
}
