//! Which block takes which strip. The rows of all the images are cut into units, and the strips taper.

use selvedge_kernel::{block::tile::Taper, thread};

/// The strips in a layer of the grid.
const LAYER: u32 = 1 << 15;

/// How the rows of a batch are dealt out. It has fewer than 2^30 units.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// The strips across an image, and down the whole batch.
    pub across: u32,
    /// See `across`.
    pub down: u32,
    /// The units of each.
    pub taper: Taper,
    /// The units of an image, a multiple of [`Taper::UNITS`].
    pub image_units: u32,
    /// The length of the inner batch axis.
    pub inner_images: u32,
    /// The rows of a unit.
    pub unit_rows: u32,
}

/// A block's strip. It may reach past the image's last row, or lie wholly there.
pub(super) struct Strip {
    pub image: [u64; 2],
    /// The strips to its left, and those above it in the whole batch.
    pub across: u32,
    pub down: u32,
    pub top: i64,
    pub rows: u32,
}

impl Schedule {
    /// A grid with a block for each strip, and perhaps a few to spare.
    pub fn grid(&self) -> [u32; 3] {
        let layers = self.down.div_ceil(LAYER);
        [self.across, self.down.div_ceil(layers), layers]
    }

    /// This block's strip, or `None` for a spare block.
    #[inline(always)]
    pub(super) fn locate(&self) -> Option<Strip> {
        let down = thread::block_z() * thread::grid_y() + thread::block_y();
        let units = self.taper.units(down);
        let (first_unit, units) = (units.start, units.end - units.start);
        let image = first_unit / self.image_units.max(1);
        let outer = image / self.inner_images.max(1);
        (down < self.down).then_some(Strip {
            image: [outer.into(), (image - outer * self.inner_images).into()],
            across: thread::block_x(),
            down,
            top: i64::from(first_unit - image * self.image_units) * i64::from(self.unit_rows),
            rows: units * self.unit_rows,
        })
    }
}
