//! One axis of a filter: what its taps reach, and how often.

use crate::{
    ops::image::{Step, plane_size},
    tensor::RawView,
};
use selvedge_device::gradient::Window;
use selvedge_kernel::{block::tile::BorderMode, offsets::Divisor};

/// Tap `t` of output `o` lies on position `origin + o * stride + t`. No count is 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    /// The input's.
    pub len: usize,
    pub outputs: usize,
    pub taps: usize,
    pub origin: i64,
    pub stride: usize,
}

impl Line {
    /// Down the rows and along them, for planes of the input and of the output.
    pub fn both(views: [&RawView<'_>; 2], size: [usize; 2], steps: [Step; 2]) -> [Self; 2] {
        let [lens, outputs] = views.map(plane_size);
        [0, 1].map(|axis| {
            let Step { origin, stride, .. } = steps[axis];
            Self { len: lens[axis], outputs: outputs[axis], taps: size[axis], origin, stride }
        })
    }

    /// Each pixel is its own output.
    pub fn identity(len: usize) -> Self {
        Self { len, outputs: len, taps: 1, origin: 0, stride: 1 }
    }

    pub fn is_identity(&self) -> bool {
        (self.outputs, self.taps, self.origin) == (self.len, 1, 0)
    }

    pub fn window(&self) -> Window {
        Window {
            len: self.len as i64,
            origin: self.origin,
            stride: self.stride as i64,
            outputs: self.outputs as i64,
            taps: self.taps as u32,
            phases: Divisor::new(self.stride.min(self.taps) as u32),
        }
    }

    /// The positions that taps reach before the input, and after it.
    pub fn margins(&self) -> [usize; 2] {
        let end = self.origin + ((self.outputs - 1) * self.stride + self.taps) as i64;
        [-self.origin, end - self.len as i64].map(|margin| margin.max(0) as usize)
    }

    /// The same taps over an input that takes in the margins.
    pub fn framed(&self) -> Self {
        let [before, after] = self.margins();
        Self { len: before + self.len + after, origin: self.origin + before as i64, ..*self }
    }

    /// The padding that makes that input of this one.
    pub fn padding(&self) -> Self {
        let origin = -(self.margins()[0] as i64);
        Self { outputs: self.framed().len, origin, ..Self::identity(self.len) }
    }

    /// After so many positions a margin repeats itself.
    pub fn period(&self, border: BorderMode) -> usize {
        match border {
            BorderMode::Constant | BorderMode::Replicate => 1,
            BorderMode::Reflect => 2 * self.len,
            BorderMode::Reflect101 => (2 * self.len - 2).max(1),
            BorderMode::Wrap => self.len,
        }
    }

    /// The pixels at its start, and those at its end, among which are all that the margins copy.
    pub fn edges(&self, border: BorderMode) -> [usize; 2] {
        let margins @ [before, after] = self.margins();
        let [first, last] = match border {
            BorderMode::Constant => [0; 2],
            BorderMode::Replicate => margins.map(|margin| margin.min(1)),
            BorderMode::Reflect => margins,
            BorderMode::Reflect101 => margins.map(|margin| margin + margin.min(1)),
            BorderMode::Wrap => [after, before],
        };
        if first + last < self.len { [first, last] } else { [self.len, 0] }
    }

    /// About the most positions that hold one pixel.
    pub fn copies(&self, border: BorderMode) -> usize {
        let [before, after] = self.margins();
        match border {
            BorderMode::Constant => 1,
            BorderMode::Replicate if self.len > 1 => 1 + before.max(after),
            _ => 1 + before.div_ceil(self.len) + after.div_ceil(self.len),
        }
    }

    /// The most outputs whose taps reach one position.
    pub fn overlap(&self) -> usize {
        self.taps.div_ceil(self.stride).min(self.outputs)
    }

    /// About how many of the filter's products take a position inside the input, and how many there are.
    pub fn products(&self) -> [f64; 2] {
        let (all, overlap) = (self.outputs as f64 * self.taps as f64, self.overlap() as f64);
        let outside = self.margins().map(|margin| {
            let margin = margin as f64;
            margin * overlap.min((margin + 1.0) / (2 * self.stride) as f64)
        });
        [(all - outside[0] - outside[1]).max(0.0).min(self.len as f64 * overlap), all]
    }
}
