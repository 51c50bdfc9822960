//! How an image is cut into tiles.
//!
//! Each tile is filtered as a whole image would be, and only the outputs that its halo covers are kept.
//! A window never hangs over the image's edge: it is moved inward, so that the filter meets the true
//! edge and applies its own border. Every window then has one shape. Only a wrapped border is read
//! from the far side.
//!
//! ```text
//! input     |--------------------------------|
//! tile 0    |==========....|                      = kept, . read only
//! tile 1            |..===========..|
//! tile 2                      |....==========|
//! ```

use crate::ops::image::AxisReach;
use std::ops::Range;

/// Starting a run of host memory costs about as much as copying so many bytes of it, and far more
/// in a file. So tiles are wide.
const RUN_BYTES: f64 = 4096.0;

/// The tiles of an image that is not empty.
#[derive(Clone, Debug)]
pub(super) struct Tiles(Vec<Cut>);

/// One axis, in parts of up to `kept` outputs.
#[derive(Clone, Debug)]
struct Cut {
    axis: AxisReach,
    kept: usize,
    /// The inputs that each part reads.
    window: usize,
}

/// One tile, along one axis.
pub(super) struct Part {
    /// Ranges of the input, which fill the window in turn. Unless it wraps, the second is empty.
    pub sources: [Range<usize>; 2],
    pub output_axis: usize,
    /// The outputs to keep, in the tile and in the image.
    pub kept: Range<usize>,
    pub target: Range<usize>,
}

impl Cut {
    fn new(axis: &AxisReach, kept: usize) -> Self {
        let whole = Self { axis: axis.clone(), kept: axis.outputs(), window: axis.len };
        let Some(halo) = axis.halo.filter(|_| kept < whole.kept) else { return whole };
        let needed = ((kept - 1) * axis.stride + 1 + halo).saturating_add(whole.margin());
        // The last window ends with the image, and starts at a multiple of the stride like the others.
        match axis.len.saturating_sub(needed) / axis.stride * axis.stride {
            0 => whole,
            spare => Self { kept, window: axis.len - spare, ..whole },
        }
    }

    /// The inputs before a part's first output.
    fn margin(&self) -> usize {
        self.axis.halo.unwrap_or(0).next_multiple_of(self.axis.stride)
    }

    fn parts(&self) -> usize {
        self.axis.outputs().div_ceil(self.kept.max(1))
    }

    /// With twice the parts, if their windows are smaller. No part is narrower than its halo, so at
    /// most three times the axis is read.
    fn halved(&self) -> Option<Self> {
        let least = (self.margin() / self.axis.stride).max(1);
        let cut = Self::new(&self.axis, self.kept.div_ceil(2).max(least));
        let cut = if cut.window < self.window { cut } else { Self::new(&self.axis, least) };
        (cut.window < self.window).then_some(cut)
    }

    fn part(&self, number: usize) -> Part {
        let AxisReach { len, stride, wraps, ref valid, output_axis, .. } = self.axis;
        let first = number * self.kept;
        let (start, before) = match wraps && self.window < len {
            true => ((first * stride + len - self.margin()) % len, self.margin()),
            false => {
                let start = (first * stride).saturating_sub(self.margin()).min(len - self.window);
                (start, first * stride - start)
            }
        };
        let end = start + self.window;
        let within = |output: usize| output.clamp(first, first + self.kept);
        let target = within(valid.start)..within(valid.end);
        let in_tile = |output: usize| output - first + before / stride;
        Part {
            sources: [start..end.min(len), 0..end.saturating_sub(len)],
            output_axis,
            kept: in_tile(target.start)..in_tile(target.end),
            target,
        }
    }
}

impl Tiles {
    /// One tile.
    pub fn whole(axes: &[AxisReach]) -> Self {
        Self(axes.iter().map(|axis| Cut::new(axis, axis.outputs())).collect())
    }

    /// Smaller ones, if there are any. It halves the axis for which that costs least.
    pub fn halved(&self, element_bytes: usize) -> Option<Self> {
        let candidates = self.0.iter().enumerate().filter_map(|(axis, cut)| {
            let mut tiles = self.clone();
            tiles.0[axis] = cut.halved()?;
            Some(tiles)
        });
        let cost = |tiles: &Self| {
            let run = tiles.run_len() as f64 * element_bytes as f64;
            tiles.times_read() * (1.0 + RUN_BYTES / run)
        };
        candidates.min_by(|a, b| cost(a).total_cmp(&cost(b)))
    }

    /// How often each input is read, on average.
    pub fn times_read(&self) -> f64 {
        let along = |cut: &Cut| cut.parts() as f64 * cut.window as f64 / cut.axis.len as f64;
        self.0.iter().map(along).product()
    }

    /// How many of a window's inputs lie side by side in a dense image.
    fn run_len(&self) -> usize {
        let last_cut = self.0.iter().rposition(|cut| cut.window < cut.axis.len).unwrap_or(0);
        self.0[last_cut..].iter().map(|cut| cut.window).product()
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(Cut::parts).product()
    }

    /// The shapes of each tile's input and output.
    pub fn shapes(&self) -> [Vec<usize>; 2] {
        let mut output = vec![0; self.0.len()];
        for cut in &self.0 {
            output[cut.axis.output_axis] = cut.window.div_ceil(cut.axis.stride);
        }
        [self.0.iter().map(|cut| cut.window).collect(), output]
    }

    /// A part for each axis of the input. Tiles are numbered in row-major order.
    pub fn tile(&self, mut number: usize) -> Vec<Part> {
        let mut parts = Vec::new();
        for cut in self.0.iter().rev() {
            parts.insert(0, cut.part(number % cut.parts()));
            number /= cut.parts();
        }
        parts
    }
}
