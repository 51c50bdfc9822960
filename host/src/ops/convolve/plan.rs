//! Which method a convolution takes, and on what grid.

use super::{
    outline::{Kind, Outline, needs_64_bits},
    taps::Taps,
};
use crate::{DeviceInfo, ops::image::Job};
use selvedge_device::convolve::{
    GROUP, PATCH, Storage, WARP_TILE_WIDTH,
    policy::{
        MIN_TILE_ROWS, NARROW_TILE_ROWS, NARROW_TILES_ACROSS, NARROW_TILES_EACH, THREADS,
        TILE_ROWS, WARP_TILE_ROWS, cycles,
    },
};
use selvedge_kernel::{Geometry, block::tile::Tiling};

/// The blocks that cover a job.
pub(super) struct Cover {
    pub geometry: Geometry,
    pub tiling: Tiling,
    pub tile_rows: u32,
}

/// A way to apply the taps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Direct,
    /// Both factors in one launch.
    Separable,
    TwoPasses,
}

/// A route, and the cycles that it takes for a warp tile.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub route: Route,
    pub cycles: usize,
}

/// The quickest of the routes that are allowed, by rough cycle counts for a warp tile. The tensor
/// cores are so fast that using them for every tap beats separating small matrices.
pub(super) fn route(taps: &Taps, channels: usize, allows: impl Fn(Route) -> bool) -> Choice {
    let ([height, width], is_wide) = (taps.size, needs_64_bits(taps, channels));
    let patches = ((width - 1) * channels + GROUP as usize).div_ceil(PATCH as usize);
    let direct = taps.digits() * patches * ((height / 2 + 1) * cycles::STEP + cycles::PATCH)
        + usize::from(is_wide) * cycles::DIVISION_64;
    let no_choice = Choice { route: Route::Direct, cycles: direct };
    let Some(factors) = taps.factors() else { return no_choice };

    let row_pass = factors.row_digits() * patches.div_ceil(2) * cycles::ROW_TERM;
    let input_rows = height - 1 + WARP_TILE_ROWS;
    let separable = input_rows.div_ceil(WARP_TILE_ROWS) * (row_pass + cycles::COLUMN_PASS);

    let column_pass = factors.column_digits() * factors.column_steps() * cycles::COLUMN_STEP;
    let planes = factors.planes() * (row_pass + cycles::PLANE);
    let two_passes = if height == 1 { row_pass } else { cycles::COLUMNS + column_pass + planes };

    let routes = [
        Some((Route::Direct, direct)),
        (!is_wide).then_some((Route::Separable, separable)),
        Some((Route::TwoPasses, two_passes + cycles::DIVISION_64)),
    ];
    let allowed = routes.into_iter().flatten().filter(|&(route, _)| allows(route));
    let quickest = allowed.min_by_key(|&(_, cycles)| cycles);
    quickest.map_or(no_choice, |(route, cycles)| Choice { route, cycles })
}

/// The cycles at which the tiles of `outline` would do a job as soon as a kernel that spends so many of a scheduler's
/// `clocks` on 128 outputs.
pub(super) fn equal_cycles(clocks: f64, outline: &Outline, job: &Job<'_>) -> usize {
    let elements = job.shape.width * job.shape.channels;
    let used = elements as f64 / elements.next_multiple_of(WARP_TILE_WIDTH as usize) as f64;
    let is_unrolled = matches!(outline.kind, Kind::Unrolled { .. });
    let fixed = if is_unrolled { cycles::UNROLLED_TILE } else { cycles::TILE };
    ((clocks * used * cycles::PER_CLOCK) as usize).saturating_sub(fixed)
}

pub(super) fn cover(outline: &Outline, job: &Job<'_>, device: &DeviceInfo) -> Cover {
    let tiling = |rows: u32| job.tiling(rows as usize, outline.tile_width as usize);
    let Tiling { across, down, batch } = tiling(NARROW_TILE_ROWS);
    let is_narrow = matches!(outline.kind, Kind::Unrolled { .. })
        && across <= NARROW_TILES_ACROSS
        && down < tiling(TILE_ROWS).down
        && across * down * batch[0] * batch[1]
            >= NARROW_TILES_EACH * u64::from(device.multiprocessors);
    let most_rows = if is_narrow { NARROW_TILE_ROWS } else { TILE_ROWS };
    let (tile_rows, shared_bytes) = tile(outline, most_rows, device);
    let tiling = tiling(tile_rows);
    let geometry = Geometry::new(tiling.grid(), THREADS).shared(shared_bytes);
    Cover { geometry, tiling, tile_rows }
}

/// A block's rows and shared memory. A taller tile loads fewer rows twice.
fn tile(outline: &Outline, most_rows: u32, device: &DeviceInfo) -> (u32, u32) {
    let output_row_bytes = outline.tile_width * outline.recipe.output.size() as u32;
    let [least, tall] = [MIN_TILE_ROWS, most_rows].map(|rows| {
        (rows, Storage::new(output_row_bytes, rows + outline.halo_rows, outline.pitch).bytes())
    });
    let may_be_tall = !matches!(outline.kind, Kind::Sums64 | Kind::TwoPasses);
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
                        assert!(
                            tile(&outline, TILE_ROWS, card).1 <= card.shared_bytes,
                            "{size:?} {recipe:?}"
                        );
                    }
                }
            }
        }
    }
}
