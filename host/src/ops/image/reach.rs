//! Which inputs along one axis a filter's outputs depend on.

use super::{border::Border, layout::ImageLayout};
use std::ops::Range;

/// What is needed to filter an axis of the input in parts.
// `pub` only because a sealed trait names it.
#[derive(Clone, Debug)]
pub struct AxisReach {
    pub len: usize,
    /// How far the taps reach, to the farther side: a reflected border reads that far on either.
    /// `None` if the axis cannot be split.
    pub halo: Option<usize>,
    pub stride: usize,
    pub wraps: bool,
    /// The outputs that are written.
    pub valid: Range<usize>,
    pub output_axis: usize,
}

impl AxisReach {
    /// Axes with no taps along them. A pixel's channels stay together.
    pub fn of_batch(shape: &[usize], layout: Option<ImageLayout>) -> Vec<Self> {
        let axes = shape.iter().enumerate().map(|(axis, &len)| {
            let is_channel = layout == Some(ImageLayout::Interleaved) && axis + 1 == shape.len();
            let halo = (!is_channel).then_some(0);
            Self { len, halo, stride: 1, wraps: false, valid: 0..len, output_axis: axis }
        });
        axes.collect()
    }

    /// Puts so many taps along it, of which `reach` come before the output.
    pub fn filter(&mut self, border: &Border, taps: usize, reach: usize, stride: usize) {
        self.halo = Some(reach.max(taps - 1 - reach));
        self.stride = stride.min(self.len).max(1);
        self.wraps = *border == Border::Wrap;
        let valid = valid_range(border, self.len, taps, reach);
        self.valid = valid.start.div_ceil(self.stride)..valid.end.div_ceil(self.stride);
    }

    pub fn outputs(&self) -> usize {
        self.len.div_ceil(self.stride)
    }
}

/// The positions along an axis of `len` whose outputs are defined, at a stride of 1.
pub(crate) fn valid_range(border: &Border, len: usize, taps: usize, reach: usize) -> Range<usize> {
    match border {
        Border::Undefined => reach.min(len)..reach.min(len) + len.saturating_sub(taps - 1),
        _ => 0..len,
    }
}
