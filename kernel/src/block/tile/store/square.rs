//! Writes a warp's 32 rows of 32 elements, of which each lane holds a column.
//!
//! ```text
//!  registers            staging memory         global memory
//!  lane 0 1 .. 31       row 0 ---------        lanes 0 1 | 2 3 | ..   For `u8`: two vectors a row,
//!       | |    |   ->   row 1 ---------   ->   row    0  |  1  | ..   so 16 rows a store.
//! ```
//!
//! Rows that are not aligned, or are cut short by the target, go by the element.

use super::super::image::Target;
use crate::{Global, Plain, Shared, WARP, hint, thread, unroll, warp};

const ROWS: u32 = WARP;

/// A square to be stored.
#[derive(Clone, Copy, Debug)]
pub struct OutputSquare {
    /// The first pixel of its image.
    pub image: Global<u8>,
    /// The image row of its first row.
    pub top: i64,
    /// How many rows at its top hold no results.
    pub skipped_rows: u32,
    /// The elements of an image row that lie to its left.
    pub left: i64,
    /// Shared memory for its elements, aligned to 16.
    pub staging: Shared<u8>,
    /// The bytes from one row of that memory to the next: a multiple of 16 that holds 32 elements.
    pub staging_pitch: u32,
}

impl OutputSquare {
    /// Puts this lane's column into the staging memory. `element` gives its value in a row.
    ///
    /// # Safety
    /// The staging memory holds 32 rows of 32 `T`s, and no other thread is using this lane's column.
    #[inline(always)]
    pub unsafe fn stage<T: Plain>(&self, element: impl Fn(usize) -> T) {
        let column = self.staging.cast::<T>().add(hint::pin(thread::index()) % WARP);
        unroll!(ROWS as usize, |row| self.below(column, row as u32).store(element(row)));
    }

    #[inline(always)]
    fn below<T>(&self, staged: Shared<T>, rows: u32) -> Shared<T> {
        staged.byte_offset((rows * self.staging_pitch) as i32)
    }

    /// Writes the staged elements, as far as they lie in the target. They have at most 4 bytes.
    ///
    /// # Safety
    /// - The whole warp calls it alike, after [`stage`](Self::stage) with elements of this size.
    /// - The target lies in a view of the launch, and no other thread touches this part of it.
    #[inline(always)]
    pub unsafe fn store<T: Plain>(&self, target: &Target) {
        const { assert!(size_of::<T>() <= 4) };
        warp::sync();
        let (size, lane) = (size_of::<T>() as u32, hint::pin(thread::index()) % WARP);
        let (stride, left) = (target.images.row_stride, hint::pin_i64(self.left) * i64::from(size));
        let corner = self.image.offset(self.top * stride + left);
        let full_height = (self.skipped_rows == 0)
            & (self.top >= target.rows[0])
            & (self.top + i64::from(ROWS) <= target.rows[1]);
        let full_width =
            (left >= target.bytes[0]) & (left + i64::from(WARP * size) <= target.bytes[1]);
        let in_vectors = full_width & (corner.address() as u32 | stride as u32).is_multiple_of(16);

        // A row has `across` vectors, so one store of the warp covers `row_step` rows.
        let (across, row_step) = (2 * size, 16 / size);
        let first_row = lane / across;
        let first = corner.offset(i64::from(first_row) * stride + i64::from(lane % across * 16));
        let staged = self.below(self.staging.cast::<[u32; 4]>().add(lane % across), first_row);
        if full_height & in_vectors {
            let mut to = first;
            unroll!(8, |i| if (i as u32) < ROWS / row_step {
                to.cast().store(self.below(staged, i as u32 * row_step).load());
                to = to.offset(i64::from(row_step) * stride);
            });
            return;
        }

        let clip = |row: i64| (row - self.top).max(0).min(ROWS.into()) as u32;
        let rows = clip(target.rows[0]).max(self.skipped_rows)..clip(target.rows[1]);
        let byte = left + i64::from(lane * size);
        if in_vectors {
            let mut row = 0;
            while row < ROWS {
                hint::keep_rolled();
                if rows.contains(&(row + first_row)) {
                    let to = first.offset(i64::from(row) * stride);
                    to.cast().store(self.below(staged, row).load());
                }
                row += row_step;
            }
        } else if (byte >= target.bytes[0]) & (byte < target.bytes[1]) {
            let mut to = corner.offset(i64::from(rows.start) * stride + i64::from(lane * size));
            for row in rows {
                to.cast().store(self.below(self.staging.cast::<T>().add(lane), row).load());
                to = to.offset(stride);
            }
        }
    }
}
