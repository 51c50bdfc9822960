//! Which kernel runs, and on what grid.

use super::{
    program::{self, Form, Outline, Resident},
    taps::Taps,
};
use crate::{
    DeviceInfo,
    ops::Job,
    runtime::{Geometry, Kernel},
};
use selvedge_device::{
    convolve::{PATCH_ROWS, Params, THREADS, WARPS, kernels::*},
    image::Tiling,
};

pub(super) struct Launch {
    pub kernel: &'static Kernel<Params>,
    pub geometry: Geometry,
    pub tiling: Tiling,
    pub tile_rows: u32,
}

/// Compares rough cycle counts for a patch. The tensor cores are so fast that using them for every
/// tap beats separating small matrices.
pub(super) fn prefers_separable(taps: &Taps, channels: usize) -> bool {
    let [height, width] = taps.size;
    let window_bytes = (width - 1) * channels + 8;
    let direct = taps.bytes() * window_bytes.div_ceil(16) * (15 * (height / 2 + 1) + 12);
    let row_cycles = 32 * taps.row_bytes() * window_bytes.div_ceil(32);
    let column_cycles = if program::needs_long(taps, channels) { 320 } else { 128 };
    let separable = (height - 1 + PATCH_ROWS).div_ceil(PATCH_ROWS) * (row_cycles + column_cycles);
    taps.factors().is_some() && separable < direct
}

pub(super) fn launch(outline: &Outline, job: &Job<'_>, device: &DeviceInfo) -> Launch {
    let (tile_rows, shared_bytes) = tile(outline, device);
    let tiling = job.tiling(tile_rows as usize, outline.tile_width as usize);
    let geometry = Geometry { grid: tiling.grid(), threads: THREADS, shared_bytes };
    Launch { kernel: kernel(outline), geometry, tiling, tile_rows }
}

/// A block's rows and shared memory. Two rounds of patches share their halo, where they fit.
fn tile(outline: &Outline, device: &DeviceInfo) -> (u32, u32) {
    let round_rows = WARPS * PATCH_ROWS as u32;
    let staging_bytes =
        round_rows * outline.tile_width * if outline.recipe.signed_output { 2 } else { 1 };
    let [one, two] = [round_rows, 2 * round_rows]
        .map(|rows| (rows, staging_bytes + (rows + outline.extra_rows) * outline.pitch));
    if outline.form != Form::Long && two.1 <= device.shared_bytes { two } else { one }
}

fn kernel(outline: &Outline) -> &'static Kernel<Params> {
    let signed = outline.recipe.signed_output;
    let by_output =
        |unsigned_kernel, signed_kernel| if signed { signed_kernel } else { unsigned_kernel };
    match (outline.form, outline.recipe.separable) {
        (Form::Short, false) => by_output(&convolve_direct_u8, &convolve_direct_i16),
        (Form::Short, true) => by_output(&convolve_separable_u8, &convolve_separable_i16),
        (Form::Long, false) => by_output(&convolve_direct_long_u8, &convolve_direct_long_i16),
        (Form::Long, true) => by_output(&convolve_separable_long_u8, &convolve_separable_long_i16),
        (Form::Resident(Resident { steps, windows, bytes }), _) => {
            let by_steps = match (signed, windows, bytes) {
                (true, ..) => [
                    &convolve_small3_i16,
                    &convolve_small5_i16,
                    &convolve_small7_i16,
                    &convolve_small9_i16,
                ],
                (_, 1, 1) => [
                    &convolve_small3_u8,
                    &convolve_small5_u8,
                    &convolve_small7_u8,
                    &convolve_small9_u8,
                ],
                (_, 1, _) => {
                    [&convolve_deep3_u8, &convolve_deep5_u8, &convolve_deep7_u8, &convolve_deep9_u8]
                }
                _ => [
                    &convolve_broad3_u8,
                    &convolve_broad5_u8,
                    &convolve_broad7_u8,
                    &convolve_broad9_u8,
                ],
            };
            by_steps[steps - 2]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{super::program::Recipe, *};
    use crate::{Emulator, ops::Generality};

    /// Past 130 rows or 1000 columns, taps go in stages, and every stage has one size.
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
                for (signed_output, from) in
                    [(false, Generality::Resident), (true, Generality::Short)]
                {
                    let recipe = Recipe {
                        channels,
                        reach: [0; 2],
                        flipped: false,
                        separable,
                        signed_output,
                        from,
                    };
                    let outline = Outline::new(&taps, recipe);
                    for card in cards.iter().map(|card| card.info()) {
                        assert!(tile(&outline, card).1 <= card.shared_bytes, "{size:?} {recipe:?}");
                    }
                }
            }
        }
    }
}
