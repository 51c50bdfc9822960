//! How long a band kernel's strips are.

use super::plan::knob;
use crate::ops::image::Job;
use selvedge_device::band::{
    STRIP_UNITS, Schedule,
    policy::{FULL_SPEED_BLOCKS, MAX_STRIP_ROWS, STRIP_START_ROWS, TAPER_WAVES},
};
use selvedge_kernel::block::tile::Tiling;

/// What a schedule depends on, besides the job.
#[derive(Clone, Copy)]
pub(super) struct Strips {
    pub width: u32,
    pub lag_rows: u32,
    pub multiprocessors: u32,
    /// The blocks that each of those holds at once.
    pub resident: u32,
}

impl Strips {
    pub fn schedule(self, job: &Job<'_>) -> Schedule {
        let Tiling { across, down: height, batch: [outer, inner] } =
            job.tiling(1, self.width as usize);
        let (images, at_once) = (outer * inner, f64::from(self.multiprocessors * self.resident));
        let overhead = f64::from(self.lag_rows + STRIP_START_ROWS);
        // Each strip takes time to start, which favours long ones. The last leave the device partly
        // idle, which favours short ones. With the taper, this is about the least of the sum.
        let rows_each = (across * images) as f64 * height as f64 / at_once;
        let best = (knob("STRIP").map_or(8.0, f64::from) * overhead * rows_each)
            .sqrt()
            .min(MAX_STRIP_ROWS);
        let tapers = rows_each > 1.5 * best.min(height as f64);
        let strips = if tapers {
            (height as f64 / best).round().max(1.0) as u64
        } else {
            self.strips_of_one_wave(across * images, height)
        };

        // A kernel takes a few rows at a time, so a strip of four units wastes none.
        let unit_rows = height.div_ceil(strips * STRIP_UNITS).next_multiple_of(2);
        let strips = height.div_ceil(unit_rows * STRIP_UNITS);
        // Counted in long strips, those that are cut in two and in four.
        let cut = |waves: f64, parts: u64| {
            let is_worth_it = tapers && (unit_rows * STRIP_UNITS / parts) as f64 > overhead;
            if is_worth_it {
                (knob("TAPER").map_or(1.0, |n| f64::from(n) / 100.0) * waves * at_once
                    / (across * parts) as f64)
                    .round() as u64
            } else {
                0
            }
        };
        let quartered = cut(TAPER_WAVES[1], 4).min(images * strips);
        let halved = cut(TAPER_WAVES[0], 2).min(images * strips - quartered);
        let long = images * strips - halved - quartered;
        Schedule {
            tiling: Tiling { across, down: long + 2 * halved + 4 * quartered, batch: [1, 1] },
            shorter_from: [long, long + 2 * halved],
            image_units: strips * STRIP_UNITS,
            inner_images: inner,
            unit_rows: unit_rows as u32,
        }
    }

    /// For so little work that it ends when the multiprocessor with the most blocks does. `columns`
    /// counts the strips across all the images.
    fn strips_of_one_wave(self, columns: u64, height: u64) -> u64 {
        let multiprocessors = u64::from(self.multiprocessors);
        let time = |&strips: &u64| {
            let blocks = (columns * strips).div_ceil(multiprocessors);
            let rows = height.div_ceil(strips).next_multiple_of(8)
                + u64::from(self.lag_rows + STRIP_START_ROWS);
            // A last wave of few blocks is as slow as a first one.
            let last = (blocks - 1) % u64::from(self.resident) + 1;
            let turns = (blocks - last) as f64
                + (last as f64).max((last as f64 * FULL_SPEED_BLOCKS).sqrt());
            turns * rows as f64
        };
        let least = height.div_ceil(MAX_STRIP_ROWS as u64);
        let filling = |blocks: u64| (blocks * multiprocessors / columns).clamp(least, height);
        (1..=3 * u64::from(self.resident))
            .map(filling)
            .min_by(|a, b| time(a).total_cmp(&time(b)))
            .unwrap_or(least)
    }
}
