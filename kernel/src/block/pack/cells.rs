//! The *cell* of outputs that a thread sums, and how it is stored.

use super::{
    gather::{Column, QUAD},
    policy::THREADS,
    staging::Staged,
};
use crate::{Plain, Shared, WARP, hint, offsets::Divisor, thread, unroll, warp};

/// The rows of a cell.
pub const CELL_ROWS: usize = 2 * QUAD;

/// Deals out the cells of a pack. A thread takes a *strip* of them, one below the other.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Cells {
    /// The channels of a pixel, the cells across an image, and the images of a full pack.
    pub columns: [Divisor; 3],
    /// The rows of a strip, a multiple of a cell's.
    pub strip_rows: u32,
    /// The strips of a full pack.
    pub strips: u32,
}

/// Two neighbouring pixels of [`CELL_ROWS`] rows, in one channel.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// The first column of its window, and the first quad of that.
    pub(super) left: Column,
    pub(super) quad: u32,
    /// The rows from its first to the end of the pack: 0 or less if it is only there to fill a warp.
    rows: i32,
    /// Where its left and its right column go.
    output: [Shared<u8>; 2],
    row_pitch: u32,
    is_paired: bool,
}

/// Where cells go.
pub trait Destination {
    /// The element at a row of a column.
    fn element(&self, column: Column, row: u32) -> Shared<u8>;
    /// The bytes from one row to the next.
    fn row_pitch(&self) -> u32;
    /// Whether one store can write a row of a cell.
    fn is_paired(&self) -> bool;
}

impl Destination for Staged<'_> {
    #[inline(always)]
    fn element(&self, Column { image, pixel, channel }: Column, row: u32) -> Shared<u8> {
        self.pixel(image, row, pixel).add(channel * self.staging.element_bytes)
    }

    #[inline(always)]
    fn row_pitch(&self) -> u32 {
        self.staging.pitches[1]
    }

    #[inline(always)]
    fn is_paired(&self) -> bool {
        self.staging.is_paired
    }
}

impl Cells {
    /// Calls `sum` for the cells of a box of images, rows and pixels.
    /// The lanes of a warp call it together, so that what they share stays on the uniform data path.
    ///
    /// # Safety
    /// See the [module](super).
    #[inline(always)]
    pub unsafe fn for_each(
        &self,
        [count, rows, pixels]: [u32; 3],
        to: &impl Destination,
        mut sum: impl FnMut(&Cell),
    ) {
        let Self { columns: [channels, across, images], strip_rows, strips } = *self;
        let mut first = warp::shuffle(thread::index(), 0);
        while first < strips {
            hint::keep_rolled();
            let index = first + thread::index() % WARP;
            let (rest, element) = across.split(index.min(strips - 1));
            let (part, image) = images.split(rest);
            let (pair, channel) = channels.split(element);
            let (top, left) = (part * strip_rows, Column { image, pixel: 2 * pair, channel });
            // A right column past the edge goes where the left one then overwrites it.
            let right = Column { pixel: (pixels - 1).min(left.pixel + 1), ..left };
            let is_inside = (index < strips) & (image < count) & (left.pixel < pixels);
            let rows = rows as i32 - top as i32;
            let mut cell = Cell {
                left,
                quad: top / QUAD as u32,
                rows: if is_inside { rows } else { 0 },
                output: [to.element(left, top), to.element(right, top)],
                row_pitch: to.row_pitch(),
                is_paired: to.is_paired(),
            };
            // The first lane has the warp's longest strip.
            let mut rows_left = warp::shuffle(rows.min(strip_rows as i32) as u32, 0) as i32;
            loop {
                hint::keep_rolled();
                sum(&cell);
                rows_left -= CELL_ROWS as i32;
                if rows_left <= 0 {
                    break;
                }
                cell.move_down();
            }
            first += THREADS;
        }
    }
}

impl Cell {
    /// A cell below the pack keeps its input, so that it reads nothing beyond the planes.
    #[inline(always)]
    fn move_down(&mut self) {
        self.rows -= CELL_ROWS as i32;
        self.quad += if self.rows > 0 { (CELL_ROWS / QUAD) as u32 } else { 0 };
        self.output = self.output.map(|top| top.add(CELL_ROWS as u32 * self.row_pitch));
    }

    /// Writes the part of the cell that lies in the pack. `pair` gives both elements of a row.
    ///
    /// # Safety
    /// The destination is a staging of `E`.
    #[inline(always)]
    pub unsafe fn store<E: Plain>(&self, pair: impl Fn(usize) -> [E; 2]) {
        if self.is_paired {
            // By address, so that this arm shares no comparison with the other.
            let end = self.output[0].address() as i32 + self.pinned_rows() * self.row_pitch as i32;
            unroll!(CELL_ROWS, |row| {
                let (values, to) = (pair(row), self.output[0].add(row as u32 * self.row_pitch));
                if (to.address() as i32) < end {
                    to.cast().store(values);
                }
            });
        } else {
            self.store_apart::<E, 1>(pair);
        }
    }

    /// The same for every `STEP`th row, with a store for each column.
    ///
    /// # Safety
    /// `T` is `STEP` rows of the destination: an element of a staging, or a quad of planes.
    #[inline(always)]
    pub unsafe fn store_apart<T: Plain, const STEP: usize>(&self, pair: impl Fn(usize) -> [T; 2]) {
        let rows = self.pinned_rows();
        unroll!(CELL_ROWS, |row| if row.is_multiple_of(STEP) {
            let ([left, right], down) = (pair(row), row as u32 * self.row_pitch);
            if (row as i32) < rows {
                self.output[1].add(down).cast().store(right);
                self.output[0].add(down).cast().store(left);
            }
        });
    }

    /// If every way to store shared its comparisons, they would outnumber the predicate registers.
    #[inline(always)]
    fn pinned_rows(&self) -> i32 {
        hint::pin(self.rows as u32) as i32
    }
}
