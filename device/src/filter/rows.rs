//! Thirty-two rows of an image, for a warp whose lanes each read down a column.
//!
//! Elements go one by one, so channels and alignment are mere offsets, and a lane can put them where
//! it likes. The border is resolved once for each column, and once for each row: lane `n` finds
//! row `n`, and passes it to the others.

use super::stepper::Stepper;
use selvedge_kernel::{Global, Plain, WARP, block::tile::Source, hint, shared, unroll, warp};

/// How many there are.
pub(super) const ROWS: usize = WARP as usize;

/// Its methods are for the whole warp to call alike.
pub(super) struct Rows {
    /// Whether none is in the border.
    inside: bool,
    /// The first, if so.
    first: Global<u8>,
    stride: i64,
    /// The address of this lane's, or 0 if it is constant.
    own: u64,
}

impl Rows {
    /// From row `top`, which may lie outside the image.
    #[inline(always)]
    pub fn new(source: &Source, image: Global<u8>, top: i64) -> Self {
        let stride = source.images.row_stride;
        let own = source.border.resolve(top + i64::from(warp::lane()), source.height);
        Self {
            inside: (top >= 0) & (top + ROWS as i64 <= source.height),
            first: image.offset(top * stride),
            stride,
            own: own.map_or(0, |row| image.offset(row * stride).address()),
        }
    }

    /// The start of a row, or `None` if it is constant.
    #[inline(always)]
    pub unsafe fn get(&self, row: u32) -> Option<Global<u8>> {
        let low = warp::shuffle(self.own as u32, row);
        let address = u64::from(warp::shuffle((self.own >> 32) as u32, row)) << 32 | u64::from(low);
        (address != 0).then_some(Global::at(address))
    }

    /// Whether every lane's column lies in the image, from top to bottom.
    #[inline(always)]
    unsafe fn are_plain(&self, column: Option<i64>) -> bool {
        self.inside & (warp::ballot(column.is_none()) == 0)
    }

    /// An element, or `None` if it is constant.
    #[inline(always)]
    unsafe fn element<E>(&self, row: u32, column: Option<i64>) -> Option<Global<E>> {
        let start = self.get(row).filter(|_| column.is_some())?;
        Some(start.cast::<E>().offset(column.unwrap_or(0)))
    }

    /// The elements in `column`, which is `None` if it is constant, each through `widen`.
    #[inline(always)]
    pub unsafe fn load<E: Plain, W: Copy>(
        &self,
        column: Option<i64>,
        constant: E,
        widen: impl Fn(E) -> W,
    ) -> [W; ROWS] {
        let mut elements = [widen(constant); ROWS];
        if self.are_plain(column) {
            let mut at = self.first.cast::<E>().offset(column.unwrap_or(0));
            unroll!(ROWS, |row| {
                elements[row] = widen(at.load_readonly());
                at = at.byte_offset(self.stride);
            });
        } else {
            unroll!(ROWS, |row| if let Some(at) = self.element::<E>(row as u32, column) {
                elements[row] = widen(at.load_readonly());
            });
        }
        elements
    }

    /// Starts to copy the elements in `column` to shared memory, asynchronously.
    #[inline(always)]
    pub unsafe fn start_copy(&self, column: Option<i64>, constant: f32, mut to: Stepper<f32>) {
        if self.are_plain(column) {
            let mut at = self.first.cast::<f32>().offset(column.unwrap_or(0));
            unroll!(ROWS, |_| {
                shared::copy_async(to.next(), at);
                at = at.byte_offset(self.stride);
            });
            return;
        }
        // Unrolled in full, this spills.
        for first in (0..hint::pin(ROWS as u32)).step_by(4) {
            hint::keep_rolled();
            unroll!(4, |row| match self.element(first + row as u32, column) {
                Some(at) => shared::copy_async(to.next(), at),
                None => to.next().store(constant),
            });
        }
    }
}

/// One channel of a constant border, whose elements are `E`s.
#[inline(always)]
pub(super) unsafe fn border_constant<E: Plain>(source: &Source, channel: u32) -> E {
    let byte = channel * size_of::<E>() as u32;
    let half = if byte < 8 { source.constant[0] } else { source.constant[1] };
    core::mem::transmute_copy(&(half >> (byte % 8 * 8)))
}
