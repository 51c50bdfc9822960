//! How the threads of a block share a pack, and what that costs.

use super::problem::{Problem, Work};
use selvedge_kernel::{
    WARP,
    block::pack::{
        CELL_ROWS, QUAD,
        policy::{THREADS, slots},
    },
};

/// One phase: some columns, each cut into parts that one thread walks down.
#[derive(Clone, Copy)]
pub(super) struct Phase {
    /// The images in a group. The threads take the groups of a pack in turn.
    pub images: u32,
    /// In all the columns of a group.
    pub parts: u32,
    pub part_rows: u32,
    slots: f64,
}

impl Phase {
    /// The cheapest way through `groups` of `images` with `columns` of `rows` each, which go `step` at
    /// a time and take `row_slots`.
    fn new([groups, images, columns, rows]: [u32; 4], step: usize, row_slots: f64) -> Self {
        let columns = images * columns;
        let (steps, fewest) = (rows.div_ceil(step as u32), (THREADS / columns).max(1));
        let cut = |parts: u32| {
            let part_rows = steps.div_ceil(parts) * step as u32;
            let parts = columns * rows.div_ceil(part_rows);
            let [busy, all] = [WARP, THREADS].map(|unit| f64::from(parts.next_multiple_of(unit)));
            let part_slots = slots::COLUMN
                + f64::from(groups - 1) * slots::NEXT_IMAGE
                + f64::from(groups * part_rows) * row_slots;
            let slots = (busy + slots::IDLE * (all - busy)) * part_slots;
            Self { images, parts, part_rows, slots }
        };
        [fewest + 1, 2 * fewest, 3 * fewest].map(cut).into_iter().fold(cut(fewest), Self::cheaper)
    }

    fn cheaper(self, other: Self) -> Self {
        if other.slots < self.slots { other } else { self }
    }
}

/// A phase that the kernel lacks is never read.
pub(super) struct Schedule {
    pub gather: Phase,
    pub row_sums: Phase,
    pub sums: Phase,
    /// Those of the phases that the kernel has, and of its threads' start and end.
    pub slots: f64,
}

impl Schedule {
    pub fn new(problem: &Problem, work: Work, [images, rows, pixels]: [u32; 3]) -> Self {
        let ([halo_rows, halo_pixels], channels) =
            (problem.halo.map(|len| len as u32), problem.channels as u32);
        let gather_slots = slots::GATHER + if work.plane_bytes == 0 { work.slots } else { 0.0 };
        let columns = channels * (pixels + halo_pixels);
        let gather = |group: u32| {
            let size = [images.div_ceil(group), group, columns, rows + halo_rows];
            Phase::new(size, QUAD, gather_slots)
        };
        // All the images at once, or as many as give each thread one column.
        let gather = work
            .gathers
            .then(|| gather(images).cheaper(gather((THREADS / columns).clamp(1, images))));
        let cells = |rows, slots| {
            Phase::new([1, images, channels * pixels.div_ceil(2), rows], CELL_ROWS, 2.0 * slots)
        };
        let slots = match work.gathers {
            true => work.slots,
            false => with_reads(problem, [images, rows, pixels], work.slots),
        };
        let sums = cells(rows, slots);
        let row_sums = work.row_slots.map(|slots| cells(rows + halo_rows, slots));
        let slots = f64::from(THREADS) * slots::THREAD
            + gather.map_or(0.0, |phase| phase.slots)
            + row_sums.map_or(0.0, |phase| phase.slots)
            + if work.gathers && work.plane_bytes == 0 { 0.0 } else { sums.slots };
        Self { gather: gather.unwrap_or(sums), row_sums: row_sums.unwrap_or(sums), sums, slots }
    }
}

/// The slots for an output whose cell reads the staging. Dense images may start in nearly the same
/// bank, and then the lanes of a warp take turns. This counts the first warp's, as if the staging were
/// dense and the size of the output.
fn with_reads(problem: &Problem, [images, rows, pixels]: [u32; 3], sum_slots: f64) -> f64 {
    let (channels, bytes) = (problem.channels as u32, problem.element_bytes[0] as u32);
    let (across, mut banks, mut last) = (channels * pixels.div_ceil(2), [0u32; 32], u32::MAX);
    for lane in 0..WARP {
        let (strip, cell) = (lane / across, lane % across);
        let row = strip % images * rows + strip / images * CELL_ROWS as u32;
        let word = ((row * pixels + cell / channels * 2) * channels + cell % channels) * bytes / 4;
        banks[word as usize % 32] += u32::from(word != last);
        last = word;
    }
    let turns = f64::from(banks.into_iter().fold(1, u32::max));
    let reads =
        ((problem.halo[0] + CELL_ROWS) * (problem.halo[1] + 2)) as f64 / (2 * CELL_ROWS) as f64;
    (sum_slots + reads * slots::READ).max((reads + 1.0) * turns * slots::BANK)
}
