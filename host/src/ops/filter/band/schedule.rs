//! How long a band kernel's strips are.

use super::super::strips::{best_len, count};
use crate::ops::image::Job;
use selvedge_device::band::{
    GROUP_ROWS, Schedule,
    policy::{FEWER_BLOCKS_COST, MAX_STRIP_ROWS, STRIP_BALANCE, STRIP_START_ROWS, TAPER_WAVES},
};
use selvedge_kernel::block::tile::{Taper, Tiling};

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
    /// `None` if the batch has too many units.
    pub fn schedule(self, job: &Job<'_>) -> Option<Schedule> {
        let Tiling { across, down: height, batch: [outer, inner] } =
            job.tiling(1, self.width as usize);
        let (images, at_once) = (outer * inner, f64::from(self.multiprocessors * self.resident));
        let overhead = f64::from(self.lag_rows + STRIP_START_ROWS);
        // Each strip takes time to start, which favours long ones. The last leave the device partly
        // idle, which favours short ones. With the taper, this is about the least of the sum.
        let rows_each = (across * images) as f64 * height as f64 / at_once;
        let best = (STRIP_BALANCE * overhead * rows_each).sqrt().min(MAX_STRIP_ROWS);
        let tapers = rows_each > 1.5 * best.min(height as f64);
        let strips = if tapers {
            (height as f64 / best).round().max(1.0) as u64
        } else {
            self.strips_of_one_wave(job)
        };

        let units = u64::from(Taper::UNITS);
        // A kernel takes a few rows at a time, so a strip of four units wastes none.
        let unit_rows = height.div_ceil(strips * units).next_multiple_of(2);
        let strips = height.div_ceil(unit_rows * units);
        // Counted in long strips, those that are cut in two and in four.
        let cut = |waves: f64, parts: u64| {
            let is_worth_it = tapers && (unit_rows * units / parts) as f64 > overhead;
            if is_worth_it { (waves * at_once / (across * parts) as f64).round() as u64 } else { 0 }
        };
        let quartered = cut(TAPER_WAVES[1], 4).min(images * strips);
        let halved = cut(TAPER_WAVES[0], 2).min(images * strips - quartered);
        let long = images * strips - halved - quartered;
        (across.max(images * strips * units) < 1 << 30).then_some(Schedule {
            across: across as u32,
            down: (long + 2 * halved + 4 * quartered) as u32,
            taper: Taper([long as u32, (long + 2 * halved) as u32]),
            image_units: (strips * units) as u32,
            inner_images: inner as u32,
            unit_rows: unit_rows as u32,
        })
    }

    /// For so little work that the blocks all start together. One block fewer on each multiprocessor
    /// keeps it a little less busy, but makes for longer strips.
    fn strips_of_one_wave(self, job: &Job<'_>) -> u64 {
        let groups = job.tiling(GROUP_ROWS as usize, self.width as usize);
        let overhead = (self.lag_rows + STRIP_START_ROWS).div_ceil(GROUP_ROWS).into();
        let most = MAX_STRIP_ROWS as u64 / u64::from(GROUP_ROWS);
        let with = |resident: u32, cost: f64| {
            let len =
                best_len(groups, self.multiprocessors * resident, overhead, |len| len.min(most));
            let down = groups.down.div_ceil(len);
            let blocks = count(Tiling { down, ..groups }).div_ceil(self.multiprocessors.into());
            (down, cost * (blocks.max(resident.into()) * (len + overhead)) as f64)
        };
        let (full, fewer) =
            (with(self.resident, 1.0), with((self.resident - 1).max(1), FEWER_BLOCKS_COST));
        if self.resident > 2 && fewer.1 < full.1 { fewer.0 } else { full.0 }
    }
}
