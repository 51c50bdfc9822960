//! The last step: a warp's sums are scaled, rounded once, and written out through shared memory.

use super::{Format, RUN};
use crate::{
    arch::{Global, Plain, Shared, WARP, hint, math, thread, warp},
    image::Target,
};

/// Where the sums go, and how they become elements.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// The images.
    pub target: Target,
    /// The type of their elements.
    pub format: Format,
    /// Multiplies each sum.
    pub gain: f32,
    /// Is added to each product.
    pub delta: f32,
}

/// A warp's [`RUN`] rows of 32 elements.
pub(super) struct Square {
    pub image: Global<u8>,
    /// The image row of its first row.
    pub top: i64,
    /// How many rows at its top hold no results.
    pub skipped: u32,
    /// The place in an image row of its first element.
    pub left: i64,
    /// Shared memory for its elements, aligned to 16.
    pub staging: Shared<u8>,
}

impl Output {
    /// Writes the part of `square` that lies in the target. Each lane brings one column.
    /// `narrowest` is a constant: the code for elements of fewer bytes is left out.
    ///
    /// # Safety
    /// The whole warp calls it alike, and nothing else is using the staging memory.
    #[inline(always)]
    pub(super) unsafe fn write(&self, narrowest: usize, square: &Square, mut sums: [f32; RUN]) {
        crate::unroll!(RUN, |i| sums[i] = math::fma(sums[i], self.gain, self.delta));
        if narrowest == 4 || self.format == Format::F32 {
            square.stage(sums, |sum| sum);
            square.flush::<f32>(&self.target);
        } else if narrowest == 1 && self.format == Format::U8 {
            square.stage(sums, math::round_to_u8);
            square.flush::<u8>(&self.target);
        } else {
            match self.format {
                Format::F16 => square.stage(sums, math::f32_to_f16),
                Format::I16 => square.stage(sums, math::round_to_i16),
                _ => square.stage(sums, math::round_to_u16),
            }
            square.flush::<u16>(&self.target);
        }
    }
}

impl Square {
    #[inline(always)]
    unsafe fn stage<T: Plain>(&self, sums: [f32; RUN], round: impl Fn(f32) -> T) {
        let column = self.staging.cast::<T>().add(hint::pin(thread::index()) % WARP);
        crate::unroll!(RUN, |row| column.add(row as u32 * WARP).store(round(sums[row])));
    }

    #[inline(always)]
    unsafe fn flush<T: Plain>(&self, target: &Target) {
        warp::sync();
        let (size, lane) = (size_of::<T>() as u32, hint::pin(thread::index()) % WARP);
        let (stride, left) = (target.images.row_stride, hint::pin_i64(self.left) * i64::from(size));
        let corner = self.image.offset(self.top * stride + left);
        let whole = (self.skipped == 0)
            & (self.top >= target.rows[0])
            & (self.top + RUN as i64 <= target.rows[1]);
        let full_width =
            (left >= target.bytes[0]) & (left + i64::from(WARP * size) <= target.bytes[1]);
        let in_runs = full_width & (corner.address() as u32 | stride as u32).is_multiple_of(16);

        // One store of the warp covers `step` rows.
        let (step, run_row) = (16 / size, lane / (2 * size));
        let run = corner.offset(i64::from(run_row) * stride + i64::from(lane % (2 * size) * 16));
        let staged_runs = self.staging.cast::<[u32; 4]>().add(lane);
        if whole & in_runs {
            let mut to = run;
            crate::unroll!(8, |i| if (i as u32) < 2 * size {
                to.cast().store(staged_runs.add(i as u32 * WARP).load());
                to = to.offset(i64::from(step) * stride);
            });
            return;
        }

        let clip = |row: i64| (row - self.top).max(0).min(RUN as i64) as u32;
        let rows = clip(target.rows[0]).max(self.skipped)..clip(target.rows[1]);
        let byte = left + i64::from(lane * size);
        if in_runs {
            let mut row = 0;
            while row < RUN as u32 {
                hint::keep_rolled();
                if rows.contains(&(row + run_row)) {
                    run.offset(i64::from(row) * stride)
                        .cast()
                        .store(staged_runs.add(row * 2 * size).load());
                }
                row += step;
            }
        } else if (byte >= target.bytes[0]) & (byte < target.bytes[1]) {
            let mut to = corner.offset(i64::from(rows.start) * stride + i64::from(lane * size));
            for row in rows {
                to.cast().store(self.staging.cast::<T>().add(row * WARP + lane).load());
                to = to.offset(stride);
            }
        }
    }
}
