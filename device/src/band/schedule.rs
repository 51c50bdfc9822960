//! Which block takes which strip.
//!
//! Long strips waste little on starting, but the last of them would leave most of the device idle.
//! So the strips taper. The rows of all the images are cut into *units*, and dealt out in order:
//!
//! ```text
//!   | 4 units | 4 units | .. | 4 units | 2 | 2 | .. | 2 |1|1|1|..|1|
//! ```

use selvedge_kernel::block::tile::{Tiling, divide};

/// The units of a long strip.
pub const STRIP_UNITS: u64 = 4;

/// How the rows of a batch are dealt out.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// Has a tile for each strip, as if the batch were one image.
    pub tiling: Tiling,
    /// The first strip of two units, and the first of one.
    pub shorter_from: [u64; 2],
    /// The units of an image, a multiple of [`STRIP_UNITS`].
    pub image_units: u64,
    /// The length of the inner batch axis.
    pub inner_images: u64,
    /// The rows of a unit.
    pub unit_rows: u32,
}

/// A block's strip. It may reach past the image's last row, or lie wholly there.
pub(super) struct Strip {
    pub image: [u64; 2],
    /// The strips to its left, and those above it in the whole batch.
    pub across: u64,
    pub down: u64,
    pub top: i64,
    pub rows: u32,
}

impl Schedule {
    #[inline(always)]
    pub(super) fn locate(&self) -> Option<Strip> {
        let (tile, [halves, quarters]) = (self.tiling.locate()?, self.shorter_from);
        let down = tile.down;
        let first_unit = down + down.min(quarters) + 2 * down.min(halves);
        let units = 1 + u32::from(down < quarters) + 2 * u32::from(down < halves);
        let (image, unit) = divide(first_unit, self.image_units);
        let (outer, inner) = divide(image, self.inner_images);
        let top = unit as i64 * i64::from(self.unit_rows);
        Some(Strip {
            image: [outer, inner],
            across: tile.across,
            down,
            top,
            rows: units * self.unit_rows,
        })
    }
}
