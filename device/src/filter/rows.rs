//! Thirty-two rows of an image, for a warp whose lanes each read down a column.
//!
//! Elements go one by one, so channels and alignment are mere offsets, and a lane can put them where
//! it likes. The border is resolved once for each column, and once for each row: lane `n` finds
//! row `n`, and passes it to the others.

use super::stepper::Stepper;
use selvedge_kernel::{Global, Plain, WARP, block::tile::Source, hint, shared, unroll, warp};

/// How many there are.
pub(super) const ROWS: usize = WARP as usize;

/// Rows with their border resolved: this lane's address, or 0 if its row is constant.
#[derive(Clone, Copy)]
pub(super) struct Resolved(u64);

impl Resolved {
    /// The start of a row, or `None` if it is constant. The whole warp calls it alike.
    #[inline(always)]
    pub unsafe fn get(self, row: u32) -> Option<Global<u8>> {
        let low = warp::shuffle(self.0 as u32, row);
        let address = u64::from(warp::shuffle((self.0 >> 32) as u32, row)) << 32 | u64::from(low);
        (address != 0).then_some(Global::at(address))
    }

    /// An element, or `None` if it is constant.
    #[inline(always)]
    unsafe fn element<E>(self, row: u32, column: Option<i64>) -> Option<Global<E>> {
        let start = self.get(row).filter(|_| column.is_some())?;
        Some(start.cast::<E>().offset(column.unwrap_or(0)))
    }
}

/// Its methods are for the whole warp to call alike.
pub(super) struct Rows<'a> {
    pub source: &'a Source,
    /// The first pixel of one of its images.
    pub image: Global<u8>,
    /// The first row, which may lie outside the image.
    pub top: i64,
}

impl Rows<'_> {
    #[inline(always)]
    pub fn resolve(&self) -> Resolved {
        let Source { border, height, .. } = *self.source;
        // Pinned, so that the border's set-up does not hold registers throughout the caller's loop.
        let own = border.resolve(self.top + i64::from(warp::lane()), hint::pin_i64(height));
        Resolved(own.map_or(0, |row| self.image.offset(row * self.stride()).address()))
    }

    /// Whether none is in the border.
    #[inline(always)]
    pub fn are_inside(&self) -> bool {
        (self.top >= 0) & (self.top + ROWS as i64 <= self.source.height)
    }

    #[inline(always)]
    pub fn stride(&self) -> i64 {
        self.source.images.row_stride
    }

    /// An element of the first row, as if there were no border.
    #[inline(always)]
    pub fn first<E>(&self, column: i64) -> Global<E> {
        self.image.offset(self.top * self.stride()).cast::<E>().offset(column)
    }

    /// Whether every lane's column lies in the image, from top to bottom.
    #[inline(always)]
    unsafe fn are_plain(&self, column: Option<i64>) -> bool {
        self.are_inside() & (warp::ballot(column.is_none()) == 0)
    }

    /// The elements in `column`, which is `None` if it is constant, each through `widen`.
    #[inline(always)]
    pub unsafe fn load<E: Plain, W: Copy + Default>(
        &self,
        column: Option<i64>,
        constant: impl Fn() -> E,
        widen: impl Fn(E) -> W,
    ) -> [W; ROWS] {
        let mut elements = [W::default(); ROWS];
        if self.are_plain(column) {
            let mut at = self.first::<E>(column.unwrap_or(0));
            unroll!(ROWS, |row| {
                elements[row] = widen(at.load_readonly());
                at = at.byte_offset(self.stride());
            });
        } else {
            let rows = self.resolve();
            elements = [widen(constant()); ROWS];
            unroll!(ROWS, |row| if let Some(at) = rows.element::<E>(row as u32, column) {
                elements[row] = widen(at.load_readonly());
            });
        }
        elements
    }

    /// Starts to copy the elements in `column` to shared memory, asynchronously.
    #[inline(always)]
    pub unsafe fn start_copy(&self, column: Option<i64>, constant: f32, mut to: Stepper<f32>) {
        if self.are_plain(column) {
            let mut at = self.first::<f32>(column.unwrap_or(0));
            unroll!(ROWS, |_| {
                shared::copy_async(to.next(), at);
                at = at.byte_offset(self.stride());
            });
            return;
        }
        let rows = self.resolve();
        // Unrolled in full, this spills.
        for first in (0..hint::pin(ROWS as u32)).step_by(4) {
            hint::keep_rolled();
            unroll!(4, |row| match rows.element(first + row as u32, column) {
                Some(at) => shared::copy_async(to.next(), at),
                None => to.next().store(constant),
            });
        }
    }
}
