//! Which kernel filters a job, and with what grid.

use super::taps::Order;
use crate::{DeviceInfo, ElementType, Result, ops::image::Job};
use selvedge_device::filter::{
    Params, direct,
    kernels::{DIRECT, SEPARABLE},
    policy::{STRIP_START_TILES, STRIP_TILES, THREADS, TILE_ROWS},
    separable,
};
use selvedge_kernel::{Geometry, Kernel, block::tile::Tiling};

/// What each block does, which depends on neither the image's size nor the device.
pub(super) struct Block {
    pub kernel: &'static Kernel<Params>,
    pub panel_columns: u32,
    pub pitch: u32,
    shared_bytes: u32,
    /// The height of the taps, if the block walks down a strip.
    strip_taps: Option<u32>,
}

impl Block {
    /// For taps of `height` by `width` between an input and an output of `types`.
    pub fn new(
        order: Order,
        [height, width]: [u32; 2],
        types @ [input, output]: [ElementType; 2],
        channels: u32,
    ) -> Result<Self> {
        let element_bytes = input.size() as u32;
        if order.is_direct() {
            let kernel = DIRECT.get((input, output))?;
            let panel_columns = direct::panel_columns(width, channels * element_bytes);
            let shared_bytes = direct::shared_bytes(types, height, panel_columns);
            return Ok(Self { kernel, panel_columns, pitch: 0, shared_bytes, strip_taps: None });
        }
        let kernel = SEPARABLE.get((input, output, channels))?;
        let panel_columns = separable::panel_columns(width, channels * element_bytes);
        let pitch = separable::pitch(element_bytes, channels, panel_columns);
        let shared_bytes = separable::Storage::new(height, panel_columns, pitch).bytes();
        Ok(Self { kernel, panel_columns, pitch, shared_bytes, strip_taps: Some(height) })
    }

    /// The blocks that cover a job, and the rows that each makes.
    pub fn cover(&self, job: &Job<'_>, device: &DeviceInfo) -> (Geometry, Tiling, u32) {
        let rows = self.strip_taps.map_or(TILE_ROWS, |height| {
            let at_once = device.multiprocessors * self.resident(device);
            strip_rows(job.tiling(TILE_ROWS as usize, THREADS as usize), height, at_once)
        });
        let tiling = job.tiling(rows as usize, THREADS as usize);
        let geometry = Geometry::new(tiling.grid(), THREADS).shared(self.shared_bytes);
        (geometry, tiling, rows)
    }

    fn resident(&self, device: &DeviceInfo) -> u32 {
        device.multiprocessor.resident_blocks(&self.kernel.entry, THREADS, self.shared_bytes)
    }
}

/// Each strip repeats the row pass on the rows above it, which favours long strips; the last
/// strips leave the device partly idle, which favours short ones. This is the least of the sum.
fn strip_rows(tiles: Tiling, height: u32, blocks_at_once: u32) -> u32 {
    let total = tiles.across * tiles.down * tiles.batch[0] * tiles.batch[1];
    let waves = total as f64 / f64::from(blocks_at_once);
    // These three count tiles.
    let repeated = f64::from(height - 1) / f64::from(TILE_ROWS);
    let best = (2.0 * (repeated + STRIP_START_TILES) * waves).sqrt();
    let whole = (best.clamp(STRIP_TILES[0], STRIP_TILES[1]) + repeated).ceil() as u32;
    whole * TILE_ROWS - (height - 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Emulator;
    use selvedge_device::filter::policy::MAX_SEPARABLE_HEIGHT;

    #[test]
    fn a_block_for_any_taps_fits_every_card() {
        let cards: Vec<_> = Emulator::every_card().map(|card| card.device()).collect();
        // The heights and widths that each kind of launch can be given.
        let ranges = [
            (Order::Matrix, 255, 255),
            (Order::Matrix, 1, 4095),
            (Order::Column, 4095, 1),
            (Order::Factors, MAX_SEPARABLE_HEIGHT, 4095),
        ];
        for input in [ElementType::U8, ElementType::U16, ElementType::F32] {
            for channels in 1..=4 {
                for (order, heights, widths) in ranges {
                    let sizes = (1..=heights).flat_map(|y| (1..=widths).map(move |x| [y, x]));
                    let blocks = sizes.map(|size| {
                        (
                            Block::new(order, size, [input, ElementType::F32], channels).unwrap(),
                            size,
                        )
                    });
                    let (largest, size) =
                        blocks.max_by_key(|(block, _)| block.shared_bytes).unwrap();
                    for card in cards.iter().map(|card| card.info()) {
                        let fits =
                            largest.shared_bytes <= card.shared_bytes && largest.resident(card) > 0;
                        assert!(fits, "{order:?} of {size:?}, {channels} of {input:?}: {card:?}");
                    }
                }
            }
        }
    }
}
