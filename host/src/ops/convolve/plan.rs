//! Which method a convolution takes, and on what grid.

use super::{
    outline::{Kind, Outline, needs_64_bits},
    taps::Taps,
};
use crate::{DeviceInfo, ops::image::Job};
use selvedge_device::convolve::{
    GROUP, PATCH, Storage,
    policy::{MIN_TILE_ROWS, THREADS, TILE_ROWS, WARP_TILE_ROWS, cycles},
};
use selvedge_kernel::{Geometry, block::tile::Tiling};

/// The blocks that cover a job.
pub(super) struct Cover {
    pub geometry: Geometry,
    pub tiling: Tiling,
    pub tile_rows: u32,
}

/// Compares rough cycle counts for a warp tile. The tensor cores are so fast that using them for
/// every tap beats separating small matrices.
pub(super) fn prefers_separable(taps: &Taps, channels: usize) -> bool {
    let [height, width] = taps.size;
    let patches = ((width - 1) * channels + GROUP as usize).div_ceil(PATCH as usize);
    let steps = height / 2 + 1;
    let direct = taps.digits() * patches * (steps * cycles::STEP + cycles::PATCH);

    let row_pass = taps.row_digits() * patches.div_ceil(2) * cycles::ROW_TERM;
    let column_pass =
        if needs_64_bits(taps, channels) { cycles::COLUMN_PASS_64 } else { cycles::COLUMN_PASS };
    let input_rows = height - 1 + WARP_TILE_ROWS;
    let separable = input_rows.div_ceil(WARP_TILE_ROWS) * (row_pass + column_pass);
    taps.factors().is_some() && separable < direct
}

pub(super) fn cover(outline: &Outline, job: &Job<'_>, device: &DeviceInfo) -> Cover {
    let (tile_rows, shared_bytes) = tile(outline, device);
    let tiling = job.tiling(tile_rows as usize, outline.tile_width as usize);
    let geometry = Geometry::new(tiling.grid(), THREADS).shared(shared_bytes);
    Cover { geometry, tiling, tile_rows }
}

/// A block's rows and shared memory. A taller tile loads fewer rows twice.
fn tile(outline: &Outline, device: &DeviceInfo) -> (u32, u32) {
    let output_row_bytes = outline.tile_width * outline.recipe.output.size() as u32;
    let [least, tall] = [MIN_TILE_ROWS, TILE_ROWS].map(|rows| {
        (rows, Storage::new(output_row_bytes, rows + outline.halo_rows, outline.pitch).bytes())
    });
    let may_be_tall = !matches!(outline.kind, Kind::Sums64);
    if may_be_tall && tall.1 <= device.shared_bytes { tall } else { least }
}

#[cfg(test)]
mod tests {
    use super::{
        super::outline::{ConvolutionVariant, Recipe},
        *,
    };
    use crate::{ElementType, Emulator};

    /// Past 130 rows or 1000 columns, taps go in panels, and every panel has one size.
    fn sizes() -> impl Iterator<Item = [usize; 2]> {
        let up_to = |most: usize| (1..=most).chain([255, 2048, 4095]);
        up_to(130).flat_map(move |height| up_to(1000).map(move |width| [height, width]))
    }

    #[test]
    fn a_block_for_any_taps_fits_every_card() {
        let mut cards: Vec<_> = Emulator::every_card().map(|card| card.device()).collect();
        cards.dedup_by_key(|card| card.info().compute_capability);
        for size in sizes() {
            // Taps with small sums, since large ones take the kernel with the smallest tile.
            let taps = Taps::zeros(size);
            for (channels, separable) in (1..=4).flat_map(|count| [(count, false), (count, true)]) {
                for (output, from) in [
                    (ElementType::U8, ConvolutionVariant::Unrolled),
                    (ElementType::I16, ConvolutionVariant::Sums32),
                ] {
                    let recipe =
                        Recipe { channels, reach: [0; 2], flipped: false, separable, output, from };
                    let outline = Outline::new(&taps, recipe);
                    for card in cards.iter().map(|card| card.info()) {
                        assert!(tile(&outline, card).1 <= card.shared_bytes, "{size:?} {recipe:?}");
                    }
                }
            }
        }
    }
}
