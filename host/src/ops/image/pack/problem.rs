//! What is to be packed, and what the kernel does with each pack.

use crate::{ElementType, ops::image::job::Job};
use selvedge_kernel::block::tile::{BorderMode, Images};

/// Outputs that each come from a window of the input. Pairs go input first, or vertical first.
#[derive(Clone, Copy)]
pub(crate) struct Problem {
    /// The output starts at the first pixel that is written.
    pub images: [Images; 2],
    /// The lengths of the outer and the inner batch axis.
    pub batch: [u64; 2],
    pub input_size: [usize; 2],
    pub output_size: [usize; 2],
    pub channels: usize,
    pub element_bytes: [usize; 2],
    /// Where the first output's window starts in the input.
    pub origin: [i64; 2],
    /// One less than the sides of a window.
    pub halo: [usize; 2],
    pub border: BorderMode,
    pub constant: [u64; 4],
}

/// A row sum is an `f32` or an `i32`.
pub(super) const ROW_SUM_BYTES: u32 = 4;

/// What a kernel does between its load and its store.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    /// If not, it sums from the staging, and takes only whole images.
    pub gathers: bool,
    /// The bytes of an element of its planes, or 0 if it has none.
    pub plane_bytes: u32,
    /// The slots for each row sum, if it keeps those in planes too.
    pub row_slots: Option<f64>,
    /// The slots for each output.
    pub slots: f64,
}

impl Problem {
    /// For taps of `size`.
    pub fn of_stencil(job: &Job<'_>, size: [usize; 2], types: [ElementType; 2]) -> Self {
        let Job { source, target, shape, batch, reach, .. } = *job;
        let pixel_bytes = (shape.channels * types[1].size()) as i64;
        let [rows, pixels] = [target.rows, target.bytes.map(|byte| byte / pixel_bytes)];
        let data = target.images.data.offset(rows[0] * target.images.row_stride + target.bytes[0]);
        Self {
            images: [source.images, Images { data, ..target.images }],
            batch,
            input_size: [source.height as usize, source.width as usize],
            output_size: [rows, pixels].map(|[start, end]| (end - start) as usize),
            channels: shape.channels,
            element_bytes: types.map(ElementType::size),
            origin: [rows[0] - reach[0] as i64, pixels[0] - reach[1] as i64],
            halo: size.map(|len| len - 1),
            border: source.border,
            constant: [source.constant[0], source.constant[1], 0, 0],
        }
    }

    /// The same, with the longer batch axis inside, since a pack takes its images along that one.
    pub fn with_long_inner_axis(mut self) -> Self {
        if self.batch[0] > self.batch[1] {
            self.batch.reverse();
            self.images.iter_mut().for_each(|images| images.batch_strides.reverse());
        }
        self
    }

    /// The elements that are written.
    pub(super) fn outputs(&self) -> f64 {
        let images = self.batch[0] as f64 * self.batch[1] as f64;
        images * self.output_size[0] as f64 * (self.output_size[1] * self.channels) as f64
    }

    /// The furthest that a window lies beyond an edge.
    pub(super) fn overhang(&self, axis: usize) -> i64 {
        let end = self.origin[axis] + (self.output_size[axis] + self.halo[axis]) as i64;
        (-self.origin[axis]).max(end - self.input_size[axis] as i64).max(0)
    }

    /// Whether the kernels' 32-bit positions reach all of it.
    pub fn is_addressable(&self) -> bool {
        let lens = [self.input_size, self.output_size].into_iter().flatten().map(|len| len as u64);
        lens.chain(self.batch).all(|len| (1..1 << 29).contains(&len))
    }
}
