//! Which kernel filters a job, and with what grid.

use super::{OPERATION, taps::Order};
use crate::{
    DeviceInfo, ElementType, Error, Result,
    ops::Job,
    runtime::{Geometry, Kernel},
};
use selvedge_device::{
    filter::{Format, Params, RUN, THREADS, direct, kernels::*, separable},
    image::Tiling,
};

/// What each block does, which depends on neither the image's size nor the device.
pub(super) struct Block {
    pub kernel: &'static Kernel<Params>,
    pub piece: u32,
    pub pitch: u32,
    shared_bytes: u32,
    /// The height of the taps, if the block walks down a strip.
    strip_taps: Option<u32>,
}

pub(super) fn format(argument: &'static str, element: ElementType) -> Result<Format> {
    Ok(match element {
        ElementType::U8 => Format::U8,
        ElementType::U16 => Format::U16,
        ElementType::I16 => Format::I16,
        ElementType::F16 => Format::F16,
        ElementType::F32 => Format::F32,
        _ => return Err(Error::argument(OPERATION, argument, element, "u8, u16, i16, f16 or f32")),
    })
}

impl Block {
    /// For taps of `height` by `width` between an input and an output of `formats`.
    pub fn new(
        order: Order,
        [height, width]: [u32; 2],
        formats: [Format; 2],
        channels: u32,
    ) -> Self {
        let element_bytes = formats[0].bytes();
        if order.is_direct() {
            let piece = direct::piece(width, channels * element_bytes);
            let (kernel, shared_bytes) =
                (direct_kernel(formats[0]), direct::shared_bytes(formats, height, piece));
            return Self { kernel, piece, pitch: 0, shared_bytes, strip_taps: None };
        }
        let piece = separable::piece(width, channels * element_bytes);
        let pitch = separable::pitch(element_bytes, channels, piece);
        let (kernel, shared_bytes) = (
            separable_kernel(element_bytes, channels),
            separable::shared_bytes(height, piece, pitch),
        );
        Self { kernel, piece, pitch, shared_bytes, strip_taps: Some(height) }
    }

    /// The blocks that cover a job, and the rows that each makes.
    pub fn cover(&self, job: &Job<'_>, device: &DeviceInfo) -> (Geometry, Tiling, u32) {
        let rows = self.strip_taps.map_or(RUN as u32, |height| {
            let at_once = device.multiprocessors * self.resident(device);
            strip_rows(job.tiling(RUN, THREADS as usize), height, at_once)
        });
        let tiling = job.tiling(rows as usize, THREADS as usize);
        let geometry =
            Geometry { grid: tiling.grid(), threads: THREADS, shared_bytes: self.shared_bytes };
        (geometry, tiling, rows)
    }

    fn resident(&self, device: &DeviceInfo) -> u32 {
        device.multiprocessor.resident_blocks(&self.kernel.entry, THREADS, self.shared_bytes)
    }
}

fn direct_kernel(format: Format) -> &'static Kernel<Params> {
    match format {
        Format::U8 => &filter_direct_u8,
        Format::U16 => &filter_direct_u16,
        Format::I16 => &filter_direct_i16,
        Format::F16 => &filter_direct_f16,
        Format::F32 => &filter_direct_f32,
    }
}

fn separable_kernel(element_bytes: u32, channels: u32) -> &'static Kernel<Params> {
    let kernels = match element_bytes {
        1 => [
            &filter_separable_b8_c1,
            &filter_separable_b8_c2,
            &filter_separable_b8_c3,
            &filter_separable_b8_c4,
        ],
        2 => [
            &filter_separable_b16_c1,
            &filter_separable_b16_c2,
            &filter_separable_b16_c3,
            &filter_separable_b16_c4,
        ],
        _ => [
            &filter_separable_b32_c1,
            &filter_separable_b32_c2,
            &filter_separable_b32_c3,
            &filter_separable_b32_c4,
        ],
    };
    kernels[channels as usize - 1]
}

/// Each strip repeats the row pass on the rows above it, which favours long strips; the last
/// strips leave the device partly idle, which favours short ones. This is the least of the sum.
fn strip_rows(steps: Tiling, height: u32, blocks_at_once: u32) -> u32 {
    let total = steps.across * steps.down * steps.batch[0] * steps.batch[1];
    let rounds = total as f64 / f64::from(blocks_at_once);
    let repeated = f64::from(height - 1) / RUN as f64;
    let useful = (2.0 * (repeated + 0.25) * rounds).sqrt().clamp(0.5, 64.0);
    let steps = (useful + repeated).ceil() as u32;
    steps * RUN as u32 - (height - 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Emulator;

    #[test]
    fn a_block_for_any_taps_fits_every_card() {
        let cards: Vec<_> = Emulator::every_card().map(|card| card.device()).collect();
        // The heights and widths that each kind of launch can be given.
        let ranges = [
            (Order::Matrix, 255, 255),
            (Order::Matrix, 1, 4095),
            (Order::Column, 4095, 1),
            (Order::Factors, separable::MAX_HEIGHT, 4095),
        ];
        for input in [Format::U8, Format::U16, Format::F32] {
            for channels in 1..=4 {
                for (order, heights, widths) in ranges {
                    let sizes = (1..=heights).flat_map(|y| (1..=widths).map(move |x| [y, x]));
                    let blocks = sizes.map(|size| {
                        (Block::new(order, size, [input, Format::F32], channels), size)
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
